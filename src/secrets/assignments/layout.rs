//! Which lines belong together, by indentation and brackets. That serves YAML, JSON, TOML, HCL and code alike,
//! also in a template or a fragment, which their parsers would refuse.

use std::ops::Range;

use crate::secrets::text::{BLANKS, is_name_char, leading, line_after, line_before};

/// Lines that are commented out, or that a patch adds, keep their shape.
fn indent(line: &str) -> usize {
    leading(line, |c| " \t+#".contains(c)).len()
}

/// Where a line's own text begins, after a list's dash.
pub(super) fn column(line: &str) -> usize {
    let rest = &line[indent(line)..];
    line.len() - rest.strip_prefix("- ").map_or(rest, str::trim_start).len()
}

/// Blank lines, comments and a template's directives end nothing.
fn is_aside(line: &str, own: &str) -> bool {
    let line = line.trim();
    line.is_empty()
        || ["{{", "{%", "//"].iter().any(|mark| line.starts_with(mark))
        || line.starts_with('#') && !own.trim_start().starts_with('#')
}

/// Each line after the one that holds `at`, with its start.
pub(super) fn lines_below(text: &str, at: usize) -> impl Iterator<Item = (usize, &str)> {
    text[at..]
        .split_inclusive('\n')
        .scan(at, |start, line| {
            *start += line.len();
            Some((*start - line.len(), line.trim_end()))
        })
        .skip(1)
}

/// The lines that are indented beneath the one that holds `at`.
pub(super) fn children(text: &str, at: usize) -> impl Iterator<Item = (usize, &str)> {
    let own = line_before(text, at);
    lines_below(text, at)
        .take_while(move |(_, line)| indent(line) > column(own) || is_aside(line, own))
}

/// The innermost mapping, object or block around `field`. Of a field that opens one, pass its end.
pub(super) fn record(text: &str, field: Range<usize>) -> Range<usize> {
    let own = line_before(text, field.start);
    let bytes = text.as_bytes();
    let start = field.start - level_run(bytes[..field.start].iter().rev(), b")]}", b"([{");
    let end = field.end + level_run(bytes[field.end..].iter(), b"([{", b")]}");
    let is_opened_here = start > 0 && bytes[start - 1] != b'\n';
    // A line that begins with its number is from a diff or a look-up, whose file was masked whole.
    let is_fragment = own.starts_with(|c: char| c.is_ascii_digit());
    let least = if is_opened_here { indent(own) + 1 } else { column(own) };
    let belongs = |line: &str| {
        let is_field = line.contains([':', '=']) && !line.starts_with(|c: char| c.is_ascii_digit());
        is_aside(line, own)
            || indent(line) > least
            || indent(line) == least
                && (is_field
                    || line.trim_start().starts_with(['}', ']', '-']) && !line.starts_with("--"))
    };
    let mut record = start..end;
    if !is_fragment && bytes.get(end) == Some(&b'\n') {
        let below = lines_below(text, end).take_while(|(_, line)| belongs(line));
        record.end = below.last().map_or(end, |(start, line)| start + line.len());
    }
    if !is_fragment && !is_opened_here && indent(own) == least {
        for line in text[..start].split_inclusive('\n').rev() {
            if belongs(line) || column(line) == least && indent(line) < least {
                record.start -= line.len();
            }
            if !belongs(line) {
                break;
            }
        }
    }
    record
}

/// How many bytes come before the end of the line, or before a bracket that closes what they did not open.
fn level_run<'a>(bytes: impl Iterator<Item = &'a u8>, opening: &[u8], closing: &[u8]) -> usize {
    let (mut depth, mut in_string) = (0, false);
    let goes_on = |byte: &&u8| {
        in_string ^= **byte == b'"';
        if !in_string {
            depth += i32::from(opening.contains(byte)) - i32::from(closing.contains(byte));
        }
        depth >= 0 && **byte != b'\n'
    };
    bytes.take_while(goes_on).count()
}

/// Whether the name at `at` is a key of a YAML, INI or properties file, where a bare word is no variable.
pub(super) fn is_in_settings(text: &str, at: usize, is_yaml: bool) -> bool {
    let own = line_before(text, at);
    if column(own) < own.len() {
        return false;
    }
    let near = &text[text.ceil_char_boundary(at.saturating_sub(2_000))..at - own.len()];
    let mut above = near.lines().rev().filter(|line| !is_aside(line, own));
    if !is_yaml {
        let is_code = |line: &str| line.contains(['(', '"', '\'']) || line.starts_with("import ");
        let is_section = |line: &str| line.starts_with('[') && line.trim_end().ends_with(']');
        let is_ini = above.clone().any(is_section);
        return own.is_empty()
            && (is_ini || !above.take(5).chain([line_after(text, at)]).any(is_code));
    }
    let is_key = |line: &str| {
        let name = line.trim_matches(BLANKS).strip_suffix(':');
        column(line) > indent(line) || name.is_some_and(|name| name.chars().all(is_name_char))
    };
    own.is_empty() || is_key(own) || above.find(|line| indent(line) < own.len()).is_some_and(is_key)
}
