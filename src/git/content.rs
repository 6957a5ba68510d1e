//! What a file holds, and whether that is text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use git2::Oid;

use super::repo::Repo;
use crate::text::decode;

/// A larger file is never loaded.
pub const LARGEST_FILE: usize = 64 << 20;

pub enum Content {
    Bytes(Vec<u8>),
    TooLarge { size: usize },
}

impl Repo {
    /// It is loaded if it has at most `limit` bytes.
    pub fn content(&self, id: Oid, limit: usize) -> Result<Content, git2::Error> {
        self.with(|repository| {
            let objects = repository.odb()?;
            Ok(match objects.read_header(id)? {
                (size, _) if size > limit => Content::TooLarge { size },
                _ => Content::Bytes(objects.read(id)?.data().to_vec()),
            })
        })
    }

    /// `None` if the blob is missing or too large.
    pub fn bytes(&self, id: Oid) -> Option<Vec<u8>> {
        match self.content(id, LARGEST_FILE) {
            Ok(Content::Bytes(bytes)) => Some(bytes),
            _ => None,
        }
    }

    /// The same as text, not masked.
    pub fn raw_text(&self, id: Oid) -> Option<String> {
        self.bytes(id).map(|bytes| decode(&bytes).into_owned())
    }
}

impl Content {
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::TooLarge { size } => *size,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::TooLarge { .. } => &[],
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        decode(self.bytes())
    }

    /// Raw bytes, so that an edit between two Latin-1 letters shows. UTF-16 has no lines until it is decoded.
    pub fn comparable(&self) -> Cow<'_, [u8]> {
        match self.is_utf16() {
            true => self.text().into_owned().into_bytes().into(),
            false => self.bytes().into(),
        }
    }

    /// git's own test, except that UTF-16 with a byte-order mark is text.
    pub fn is_binary(&self) -> bool {
        let Self::Bytes(bytes) = self else { return true };
        !self.is_utf16() && bytes[..bytes.len().min(8_000)].contains(&0)
    }

    /// Source with a stray NUL byte can still be read. This cannot, nor can what only claims to be UTF-16.
    pub fn is_garbled(&self) -> bool {
        let Self::Bytes(bytes) = self else { return true };
        if self.is_utf16() {
            let mut runs = bytes.split(|byte| !(b' '..=b'~').contains(byte));
            return bytes.len() > 2 && !bytes.contains(&0)
                || runs.any(|run| run.len() > 12 && run.contains(&b' '));
        }
        let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        self.is_binary() && bytes.iter().filter(is_control).count() > 2 + bytes.len() / 50
    }

    /// UTF-16 or UTF-32 that no byte-order mark announces. It is not read, but it is no binary either.
    pub fn is_unmarked_wide_text(&self) -> bool {
        let start = &self.bytes()[..self.bytes().len().min(8_000)];
        let is_text = |width: usize, low_byte: usize| {
            let is_ascii = |unit: &&[u8]| {
                unit.iter()
                    .enumerate()
                    .all(|(at, byte)| *byte == 0 || at == low_byte && *byte < 128)
            };
            let ascii: Vec<u8> =
                start.chunks_exact(width).filter(is_ascii).map(|unit| unit[low_byte]).collect();
            ascii.len() > start.len() / width / 4
                && ascii.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        };
        is_text(2, 0) || is_text(2, 1) || is_text(4, 0) || is_text(4, 3)
    }

    /// The encoding that its byte-order mark names.
    pub fn marked_encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_bom(self.bytes()).map(|(encoding, _)| encoding)
    }

    fn is_utf16(&self) -> bool {
        self.marked_encoding().is_some_and(|encoding| encoding != UTF_8)
    }
}
