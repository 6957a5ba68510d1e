//! Edits after which a line looks as it did, so that a reviewer has to be told of them.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hasher};

use crate::secrets::has_placeholder;

/// A line as the file has it, before decoding and masking.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stored {
    hash: u64,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    None,
    Lf,
    CrLf,
}

impl Stored {
    pub fn of(line: &[u8]) -> Self {
        let (content, ending) = match line {
            [content @ .., b'\r', b'\n'] => (content, Ending::CrLf),
            [content @ .., b'\n'] => (content, Ending::Lf),
            content => (content, Ending::None),
        };
        let mut hasher = DefaultHasher::new();
        hasher.write(content);
        Self { hash: hasher.finish(), ending }
    }
}

/// The lines that one run of edits removes, by how they look.
#[derive(Default)]
pub(super) struct Removed<'a>(HashMap<&'a str, VecDeque<(&'a str, Stored)>>);

impl<'a> Removed<'a> {
    pub fn add(&mut self, shown: &'a str, stored: Stored) {
        self.0.entry(shown.trim_end()).or_default().push_back((shown, stored));
    }

    /// What sets an added line apart from a removed one that looks the same.
    pub fn unseen_edit(&mut self, shown: &str, new: Stored) -> Option<&'static str> {
        let (old_shown, old) = self.0.get_mut(shown.trim_end())?.pop_front()?;
        Some(match (old.ending, new.ending) {
            _ if old == new => return None,
            _ if old_shown != shown => "white space at the end of this line changed",
            _ if old.hash != new.hash && has_placeholder(shown) => {
                "the masked text in this line changed"
            }
            _ if old.hash != new.hash => "this line is stored in other bytes than before",
            (Ending::None, _) => "this line gained a newline",
            (_, Ending::None) => "this line lost its newline",
            (_, Ending::CrLf) => "now ends in CRLF",
            (_, Ending::Lf) => "now ends in LF",
        })
    }
}
