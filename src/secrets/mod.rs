//! Finds credentials in text and hides them.

mod formats;
mod known;
mod paths;
mod placeholder;

use std::fmt;
use std::ops::{Deref, Range};

use serde::Serialize;

use known::Known;
pub use paths::is_secret_file;
pub use placeholder::has_placeholder;

/// Text that has been through the masker. Only this module can make one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Masked(String);

impl Masked {
    pub fn into_string(self) -> String {
        self.0
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Replaces credentials by placeholders such as `[masked:github-token]`.
/// The default one knows no secret by value, only what credentials look like.
#[derive(Default)]
pub struct Masker {
    known: Known,
}

impl Masker {
    /// `values` are exact secrets to hide anywhere; those too short to be a key are ignored.
    /// `secret_files` are the texts of the repository's `.env` and key files.
    pub fn new<'a>(
        values: impl IntoIterator<Item = &'a str>,
        secret_files: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self {
            known: Known::new(values, secret_files),
        }
    }

    /// Every line stays on its line, and masking the result again changes nothing.
    pub fn mask(&self, text: &str) -> Masked {
        let mut secrets = scan(text);
        self.known.scan(text, &mut secrets);
        Masked(placeholder::replace(text, secrets).unwrap_or_else(|| text.to_owned()))
    }
}

/// Shows nothing of the secrets that it holds.
impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

/// A credential worth an alarm.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    /// From 1.
    pub line: u32,
    pub end_line: u32,
    /// Such as "GitHub token".
    pub kind: &'static str,
    /// An issuer's format or a private key, rather than a password in an assignment or a URL.
    pub certain: bool,
}

/// The credentials in raw text, in order. Examples and dummies are left out.
pub fn find(text: &str) -> Vec<Credential> {
    let newlines = |range: Range<usize>| {
        let count = memchr::memchr_iter(b'\n', &text.as_bytes()[range]).count();
        u32::try_from(count).unwrap_or(u32::MAX)
    };
    let (mut line, mut counted) = (1_u32, 0);
    let mut credentials = Vec::new();
    for secret in without_overlaps(scan(text)) {
        if secret.alarm == Alarm::Silent {
            continue;
        }
        line = line.saturating_add(newlines(counted..secret.range.start));
        counted = secret.range.start;
        credentials.push(Credential {
            line,
            end_line: line.saturating_add(newlines(secret.range)),
            kind: secret.kind,
            certain: secret.alarm == Alarm::Certain,
        });
    }
    credentials.dedup();
    credentials
}

/// A stretch of text to hide.
struct Secret {
    range: Range<usize>,
    kind: &'static str,
    alarm: Alarm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alarm {
    /// Hidden to be safe, but no reason to stop a change.
    Silent,
    Certain,
}

/// What can be told from the text alone, the most telling kinds first.
fn scan(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    formats::scan(text, &mut secrets);
    secrets
}

/// Sorts by position and joins what overlaps.
fn without_overlaps(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    secrets
}
