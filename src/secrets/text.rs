//! Small steps through text, shared by the scanners.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// A search for a scanner's own literals, preferring the longest.
pub(super) fn searcher(literals: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(literals)
        .expect("a few short literals fit an automaton")
}

/// The longest start of `text` whose characters are all allowed.
pub(super) fn leading(text: &str, allowed: impl Fn(char) -> bool) -> &str {
    &text[..text.len() - text.trim_start_matches(allowed).len()]
}

/// The longest end of `text` whose characters are all allowed.
pub(super) fn trailing(text: &str, allowed: impl Fn(char) -> bool) -> &str {
    &text[text.trim_end_matches(allowed).len()..]
}

/// At most the first `limit` bytes. Looking no further keeps the scanners linear.
pub(super) fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// What stands before `at` on its line, as far back as anything can matter.
pub(super) fn line_before(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(160))..at];
    memchr::memrchr(b'\n', near.as_bytes()).map_or(near, |newline| &near[newline + 1..])
}

/// What stands after `at` on its line, as far as anything can matter.
pub(super) fn line_after(text: &str, at: usize) -> &str {
    let near = head(&text[at..], 240);
    memchr::memchr(b'\n', near.as_bytes()).map_or(near, |newline| &near[..newline])
}

/// The names within a part of `text`, each with its start.
pub(super) fn names(text: &str, within: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text.get(within.clone()).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c| !is_name_char(c));
        let (start, name) = (within.end - rest.len(), leading(rest, is_name_char));
        rest = &rest[name.len()..];
        (!name.is_empty()).then_some((start, name))
    })
}

/// Whether a word can begin at `at`. It can after an escape such as `\n` or `%20`.
pub(super) fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'3', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A character of a variable's, a setting's or a header's name.
pub(super) fn is_name_char(c: char) -> bool {
    is_word_char(c) || c == '-' || c == '.'
}

pub(super) fn is_base64_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// The words of `dbPassword`, `DB_PASSWORD` or `APIKey2`. A number is a word too.
pub(super) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let capitals = leading(text, |c| c.is_ascii_uppercase()).len();
        let small = leading(&text[capitals..], |c| c.is_ascii_lowercase()).len();
        let length = match (capitals, small) {
            (0, 0) => leading(text, |c| c.is_ascii_digit()).len(),
            (2.., 1..) => capitals - 1,
            _ => capitals + small,
        };
        let (word, rest) = text.split_at(length);
        text = rest;
        (length > 0).then_some(word)
    })
}

/// Words with a space between them, compared without regard to case.
pub(super) struct Vocabulary(pub &'static str);

impl Vocabulary {
    pub fn has(&self, word: &str) -> bool {
        self.0
            .as_bytes()
            .split(|byte| *byte == b' ')
            .any(|own| own.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub fn has_word_of(&self, text: &str) -> bool {
        words(text).any(|word| self.has(word))
    }

    /// Also as part of a longer word.
    pub fn occurs_in(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        self.0.split(' ').any(|own| text.contains(own))
    }
}
