//! Private key blocks, however they are quoted, indented or folded into one line.
//!
//! Only encoded text is hidden, never all that stands between two headers:
//! code that parses keys mentions those too, and must stay open to review.

use std::ops::Range;

use super::text::{QUOTES, head, is_base64_char, leading, line_before};
use super::{Alarm, Secret, looks};

pub(super) const KIND: &str = "private key";
const TITLE: &str = "PRIVATE KEY";
/// Room between encoded lines for indentation, quotes and headers such as `DEK-Info`.
const LONGEST_GAP: usize = 240;
/// An Ed25519 key takes one line of 64 characters.
const SHORTEST_KEY: usize = 60;

pub(super) struct Block {
    /// From the header to the footer, or to the last encoded line if there is none.
    range: Range<usize>,
    encoded: Vec<Range<usize>>,
}

impl Block {
    pub fn lines(self) -> impl Iterator<Item = Secret> {
        self.encoded.into_iter().map(|range| Secret { range, kind: KIND, alarm: Alarm::Certain })
    }

    pub fn whole(self, text: &str) -> Secret {
        let encoded: String = self.encoded.into_iter().map(|range| &text[range]).collect();
        // A sample that is cut short ends in dots.
        let is_real = encoded.len() >= SHORTEST_KEY
            && !looks::is_predictable(&encoded)
            && !text[self.range.clone()].contains("...");
        Secret { range: self.range, kind: KIND, alarm: Alarm::Certain.only_if(is_real) }
    }
}

pub(super) fn blocks(text: &str) -> impl Iterator<Item = Block> {
    let mut read = 0;
    memchr::memmem::find_iter(text.as_bytes(), TITLE).filter_map(move |title| {
        if title < read {
            return None;
        }
        let before = line_before(text, title);
        let (before, _) =
            before.rsplit_once("BEGIN ").filter(|(_, algorithm)| algorithm.len() <= 20)?;
        let block = read_block(text, title, has_margin(before));
        read = block.range.end;
        (!block.encoded.is_empty()).then_some(block)
    })
}

/// Walks over the runs of Base64 characters after a header. With `has_margin`, lines may begin as in a diff.
fn read_block(text: &str, title: usize, has_margin: bool) -> Block {
    let mut at = title + TITLE.len();
    let mut block = Block { range: title..at, encoded: Vec::new() };
    // A key's last line can be as short as a word, so it counts only once the footer confirms it.
    let mut short_lines = Vec::new();
    while at - block.range.end <= LONGEST_GAP {
        let rest = &text[at..];
        let run = leading(rest, is_base64_char);
        if run.is_empty() {
            let Some(length) = filler(rest, has_margin) else {
                break;
            };
            at += length;
            continue;
        }
        let (range, after) = (at..at + run.len(), &rest[run.len()..]);
        at = range.end;
        let has_begun = !block.encoded.is_empty();
        if run == "BEGIN" && after.starts_with(' ') {
            break;
        } else if run == "END" && after.starts_with(' ') {
            block.encoded.append(&mut short_lines);
            block.range.end = at;
            break;
        } else if is_encoded(run, has_begun) {
            block.encoded.append(&mut short_lines);
            block.encoded.push(range);
            block.range.end = at;
        } else if ends_line(after) && run.len() > 1 && (has_begun || run.starts_with("MII")) {
            short_lines.push(range);
        }
    }
    block
}

fn is_encoded(run: &str, has_begun: bool) -> bool {
    if has_begun {
        let is_padded = run.len().is_multiple_of(4) && run.ends_with('=') && looks::has_digit(run);
        run.len() >= 40 || is_padded || looks::is_random(run)
    } else {
        (run.len() >= SHORTEST_KEY || run.len() >= 20 && looks::is_random(run))
            && !(looks::is_hex(run) && looks::has_digit(run))
    }
}

fn ends_line(after: &str) -> bool {
    after.starts_with(['\n', '\r', '\\'])
        || after.starts_with(QUOTES)
        || after.starts_with("--")
        || after.starts_with(" --")
}

/// The length of the next thing that is no part of a key: an escape, a line break with its margin, any other character.
fn filler(rest: &str, has_margin: bool) -> Option<usize> {
    Some(match rest.as_bytes() {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'\n', ..] if has_margin => 1 + margin(&rest[1..]),
        _ => rest.chars().next()?.len_utf8(),
    })
}

/// Whether a header's line is one of a diff, given what stands before `BEGIN`.
fn has_margin(line: &str) -> bool {
    let line = line.strip_suffix("-----").unwrap_or(line);
    let margin = &line[..margin(line)];
    margin == " " || !margin.trim().is_empty()
}

/// The length of a line's number and sign, such as `12+`.
fn margin(line: &str) -> usize {
    let number = leading(head(line, 12), |c| c.is_ascii_digit() || c == ' ');
    match line.as_bytes().get(number.len()) {
        Some(b'+' | b'-') => number.len() + 1,
        _ => number.rfind(' ').map_or(0, |space| space + 1),
    }
}
