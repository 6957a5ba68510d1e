//! Pictures and other long encoded data in a text file. A model cannot read them, so it gets a placeholder.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::{counted, digest};

const OPENING: &str = "[encoded data left out: ";
const SHORTEST_BLOCK: usize = 1_000;
/// Encoders wrap their lines at 60, 64 or 76 characters.
const SHORTEST_RUN: usize = 60;
/// How much code may stand between two lines of a block, as in `";` and `data += "`.
const LONGEST_GAP: usize = 16;

/// The text with a placeholder for each line's part of a block, so that every line keeps its number.
/// The placeholder holds the block's digest: an edit to the data is an edit to the placeholder.
pub(super) fn leave_out(text: &str) -> Cow<'_, str> {
    let runs = runs(text);
    let (mut shown, mut copied) = (String::new(), 0);
    for block in runs.chunk_by(|a, b| is_line_break(&text[a.end..b.start])) {
        let parts = || block.iter().map(|run| &text[run.clone()]);
        let length: usize = parts().map(str::len).sum();
        if length < SHORTEST_BLOCK || parts().map(readable).sum::<usize>() * 5 > length * 2 {
            continue;
        }
        let placeholder =
            format!("{OPENING}{}, id {:.8}]", counted(length, "character"), digest(parts()));
        // A line of code may stand among the data.
        for run in
            block.iter().filter(|run| readable(&text[run.start..run.end]) * 5 < run.len() * 3)
        {
            shown.extend([&text[copied..run.start], &placeholder]);
            copied = run.end;
        }
    }
    if copied == 0 { text.into() } else { (shown + &text[copied..]).into() }
}

pub fn has_left_out_data(text: &str) -> bool {
    text.contains(OPENING.trim_end_matches([':', ' ']))
}

/// Whether the line is a placeholder with no more than quotes and the like around it.
pub(super) fn is_only_data(line: &str) -> bool {
    let bare = line.trim_matches(|c: char| c.is_whitespace() || "\"'`+.,\\#*/b".contains(c));
    let inside = bare.strip_prefix(OPENING).and_then(|rest| rest.split_once(']'));
    inside.is_some_and(|(_, after)| after.is_empty())
}

/// Of lines in a row that `repeat` one another, the first and the last.
pub(super) fn folded<T: Clone>(lines: &[T], repeat: impl FnMut(&T, &T) -> bool) -> Vec<T> {
    let ends = |row: &[T]| [row.first().cloned(), row[1..].last().cloned()];
    lines.chunk_by(repeat).flat_map(ends).flatten().collect()
}

/// These numbered lines, but of a block of data only the first and the last.
pub fn without_data_blocks<'a>(lines: &[(u32, &'a str)]) -> Vec<(u32, &'a str)> {
    folded(lines, |a, b| a.1 == b.1 && is_only_data(a.1))
}

/// The long stretches of Base64 or hexadecimal characters, with the escapes that a string gives them.
fn runs(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut runs, mut start) = (text.as_bytes(), Vec::new(), 0);
    let is_encoded = |at: &usize| match bytes[*at..] {
        [b'\\', b'n' | b'r' | b'/', ..] | [b'+' | b'/' | b'-' | b'_', ..] => true,
        _ => bytes[*at].is_ascii_alphanumeric(),
    };
    while start < bytes.len() {
        let end = (start..bytes.len()).find(|at| !is_encoded(at)).unwrap_or(bytes.len());
        if end - start >= SHORTEST_RUN && !is_checksum(&bytes[start..end]) {
            runs.push(start..end);
        }
        start = end + 1;
    }
    runs
}

/// A list of these is no block: each line says something of its own.
fn is_checksum(run: &[u8]) -> bool {
    [64, 96, 128].contains(&run.len()) && run.iter().all(u8::is_ascii_hexdigit)
}

/// Whether a block can go on after this. Padding ends it.
fn is_line_break(gap: &str) -> bool {
    !gap.starts_with('=')
        && gap.matches('\n').count() == 1
        && gap.split_whitespace().map(str::len).sum::<usize>() <= LONGEST_GAP
}

/// How many of its characters look like code: words, and signs with their operands.
/// In random Base64 that is about a fifth.
fn readable(run: &str) -> usize {
    // The words of `getUserById` are too short to count below, but Base64 has as many capitals as small letters.
    if run.bytes().filter(u8::is_ascii_lowercase).count() * 5 > run.len() * 3 {
        return run.len();
    }
    let same_kind = |a: &u8, b: &u8| {
        let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
        kinds.iter().all(|is| is(a) == is(b))
    };
    let weight = |part: &[u8]| match part {
        // Zeros are `AAAA`, and ones `////`.
        _ if part.windows(3).any(|three| three == b"AAA" || three == b"///") => 0,
        [first, _, _, _, ..] if first.is_ascii_alphabetic() => part.len(),
        [first, ..] if !first.is_ascii_alphanumeric() => part.len() + 2,
        _ => 0,
    };
    run.as_bytes().chunk_by(same_kind).map(weight).sum()
}
