//! One changed file, and whether it can be reviewed.

use std::borrow::Cow;

use git2::FileMode;

use super::delta::{Delta, Version};
use super::diff::{Edits, FileDiff, Mark};
use super::noise::{Content, Noise, is_garbled, is_utf16};
use super::repo::Repo;
use crate::secrets::Masker;
use crate::settings::decode;

/// A larger file is never loaded.
pub const LARGEST_FILE: usize = 64 << 20;

#[derive(Debug)]
pub struct ChangedFile {
    pub delta: Delta,
    /// The numbers of the lines that it adds, in order.
    pub added: Vec<u32>,
    pub removed: usize,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// Masked.
    Diff(FileDiff),
    Skipped(&'static str),
    /// It should be reviewed and cannot be.
    Unreadable(String),
}

impl ChangedFile {
    pub fn path(&self) -> &str {
        self.delta.path()
    }

    pub fn diff(&self) -> Option<&FileDiff> {
        match &self.body {
            Body::Diff(diff) => Some(diff),
            _ => None,
        }
    }

    /// `withheld` is the reason why no model may see it.
    pub(super) fn read(
        delta: Delta,
        withheld: Option<&'static str>,
        noise: &Noise,
        masker: &Masker,
    ) -> Self {
        let mut file = Self { delta, added: Vec::new(), removed: 0, body: Body::Skipped("") };
        file.body = file.load(withheld, noise, masker).unwrap_or_else(|why| {
            Body::Unreadable(format!(
                "git cannot read it ({}); fetch the missing objects",
                why.message()
            ))
        });
        file
    }

    fn load(
        &mut self,
        withheld: Option<&'static str>,
        noise: &Noise,
        masker: &Masker,
    ) -> Result<Body, git2::Error> {
        let old = Loaded::of(noise.repo, self.delta.old_side())?;
        let new = Loaded::of(noise.repo, self.delta.new_side())?;
        // A link or a submodule can point anywhere, whatever it is called.
        let is_pointer =
            self.delta.sides().any(|side| matches!(side.mode, FileMode::Link | FileMode::Commit));
        let skip =
            withheld.or_else(|| noise.reason(old.content(), new.content()).filter(|_| !is_pointer));
        if old.size.max(new.size) > LARGEST_FILE {
            let too_large = format!(
                "it is over the limit of {} MiB; add it to `ignore` if it needs no review",
                LARGEST_FILE >> 20
            );
            return Ok(skip.map_or(Body::Unreadable(too_large), Body::Skipped));
        }
        if is_garbled(&new.bytes) {
            let garbled = "it holds binary data where source is expected; save it as UTF-8, or add it to `ignore`";
            return Ok(skip.map_or(Body::Unreadable(garbled.into()), Body::Skipped));
        }
        if let (Some(reason), true) = (skip, is_garbled(&old.bytes)) {
            return Ok(Body::Skipped(reason));
        }
        let old_bytes =
            if is_garbled(&old.bytes) { Cow::default() } else { comparable(&old.bytes) };
        let edits = Edits::between(&old_bytes, &comparable(&new.bytes))?;
        self.added = edits.numbers(Mark::Added).collect();
        self.removed = edits.numbers(Mark::Removed).count();
        if let Some(reason) = skip {
            return Ok(Body::Skipped(reason));
        }
        let old_text = if self.removed > 0 { decode(&old_bytes) } else { Cow::default() };
        let new_text = decode(&new.bytes);
        let mut notes = self.delta.notes();
        if self.removed > 0
            && !new_text.is_empty()
            && old_text.contains("\r\n") != new_text.contains("\r\n")
        {
            notes.push("line endings changed".into());
        }
        Ok(Body::Diff(FileDiff {
            path: self.delta.path().to_owned(),
            notes,
            hunks: edits.hunks(&masker.mask(&old_text), &masker.mask(&new_text)),
        }))
    }
}

/// Raw bytes, so that an edit between two Latin-1 letters shows. UTF-16 has no lines until it is decoded.
fn comparable(bytes: &[u8]) -> Cow<'_, [u8]> {
    match is_utf16(bytes) {
        true => decode(bytes).into_owned().into_bytes().into(),
        false => bytes.into(),
    }
}

#[derive(Default)]
struct Loaded<'a> {
    path: Option<&'a str>,
    bytes: Vec<u8>,
    size: usize,
}

impl<'a> Loaded<'a> {
    fn of(repo: &Repo, version: Option<&'a Version>) -> Result<Self, git2::Error> {
        let Some(version) = version else {
            return Ok(Self::default());
        };
        let path = Some(version.path.as_str());
        if version.mode == FileMode::Commit {
            let bytes = format!("Subproject commit {}\n", version.id).into_bytes();
            return Ok(Self { path, size: bytes.len(), bytes });
        }
        let size = repo.blob_size(version.id)?;
        // What is too large to load passes for binary, which is noise unless it is named like source.
        let bytes =
            if size > LARGEST_FILE { vec![0; 8] } else { repo.blob(version.id, <[u8]>::to_vec)? };
        Ok(Self { path, bytes, size })
    }

    fn content(&self) -> Option<Content<'_>> {
        Some(Content { path: self.path?, bytes: &self.bytes, size: self.size })
    }
}
