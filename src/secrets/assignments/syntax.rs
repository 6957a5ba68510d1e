//! Reads the value that follows a name, in whatever language the line is written.

use std::ops::Range;

use super::layout;
use crate::secrets::text::{BLANKS, QUOTES, head, is_word_char, leading, line_after, line_before};

/// Values without quotes end by here, which keeps a line of `a=a=a=…` from being read over and over.
const LONGEST_BARE_VALUE: usize = 200;

const MOST_BLOCK_LINES: usize = 64;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// `NAME=value`, as in shell, properties and query strings.
    Tight,
    /// `name = value`, `:=`, `=>`, `==`, also with a type between.
    Equals,
    /// `name: value`
    Colon,
    /// `<name>value</name>`
    Element,
    /// `name(value)`, `"name", value`, `name value`: often no assignment at all.
    Loose,
    /// None is needed: the value stands where an option, a call or a default takes it.
    Placed,
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub link: Link,
    /// In quotes, or where no code can stand.
    pub is_literal: bool,
    pub text: &'a str,
    /// All that follows `text`.
    pub rest: &'a str,
}

impl<'a> Value<'a> {
    pub fn placed((text, rest): (&'a str, &'a str)) -> Self {
        Self { link: Link::Placed, is_literal: true, text, rest }
    }

    /// Where it stands in the text that it was read from.
    pub fn range(&self, whole: &str) -> Range<usize> {
        let end = whole.len() - self.rest.len();
        end - self.text.len()..end
    }

    pub fn without_start(self, length: usize) -> Self {
        Self { text: &self.text[length..], ..self }
    }

    /// A bare value as YAML reads it, which may be the last of `{a: b}`.
    pub fn as_yaml(&self, whole: &'a str) -> Self {
        let length = self.text.trim_end_matches(['}', ']']).len();
        let is_closed_within = self.text.contains(['{', '[']);
        let length = if is_closed_within { self.text.len() } else { length };
        Self::placed(whole[self.range(whole).start..].split_at(length))
    }
}

/// `rest` is all that follows the name. In a list such as `a=1;b=2`, the next separator ends a value.
pub(super) fn value_after(rest: &str, in_list: bool) -> Option<Value<'_>> {
    let (link, rest) = link(rest)?;
    if link == Link::Element {
        return element_text(rest);
    }
    // YAML's anchors and tags stand before the value.
    let marked = rest
        .strip_prefix(" !!")
        .or(rest.strip_prefix(" &"))
        .filter(|it| link == Link::Colon && !it.starts_with("mut "));
    let rest = marked
        .map(|it| it.trim_start_matches(is_word_char))
        .filter(|it| it.starts_with(' '))
        .unwrap_or(rest);
    // A literal with a colon after it is the next key.
    let literal = quoted(unwrapped(rest))
        .filter(|(_, after)| !after.get(1..).is_some_and(|it| it.starts_with(':')));
    let rest = rest.trim_start_matches(BLANKS);
    let literal =
        quoted(rest).or(literal.filter(|_| link != Link::Tight || rest.starts_with(['\\', '('])));
    let continued = rest.strip_prefix('\\').filter(|it| it.starts_with(['\n', '\r']));
    let (text, rest) =
        literal.unwrap_or_else(|| bare(continued.map_or(rest, str::trim_start), in_list));
    (!text.is_empty()).then_some(Value { link, is_literal: literal.is_some(), text, rest })
}

/// Without what a formatter puts before a long literal.
fn unwrapped(rest: &str) -> &str {
    let gap = leading(head(rest, 120), |c| c.is_whitespace() || "(\\".contains(c));
    if gap.matches('\n').count() == 1 {
        &rest[gap.len()..]
    } else {
        rest.trim_start_matches(BLANKS)
    }
}

/// The text of the XML element whose opening tag `rest` follows.
pub(super) fn element_text(rest: &str) -> Option<Value<'_>> {
    let rest = rest.trim_start();
    let (rest, close) = rest.strip_prefix("<![CDATA[").map_or((rest, "</"), |rest| (rest, "]]>"));
    let line = leading(rest, |c| !matches!(c, '<' | '>' | '\n'));
    let (text, rest) = rest.split_at(line.strip_suffix("]]").unwrap_or(line).trim_end().len());
    let value = Value { link: Link::Element, is_literal: true, text, rest };
    (!text.is_empty() && rest.trim_start().starts_with(close)).then_some(value)
}

/// The literals that continue `value` on the following lines.
pub(super) fn continuations<'a>(value: Value<'a>) -> impl Iterator<Item = Value<'a>> {
    let next = |last: &Value<'a>| {
        let rest = last.rest.strip_prefix(QUOTES)?;
        let gap = leading(head(rest, 120), |c| c.is_whitespace() || "+.\\".contains(c));
        let (text, rest) = quoted(&rest[gap.len()..]).filter(|_| gap.contains('\n'))?;
        let ends_line = line_after(rest, 1).chars().all(|c| " \r+.\\),;".contains(c));
        ends_line.then_some(Value::placed((text, rest)))
    };
    std::iter::successors(next(&value), next)
}

/// The lines of a YAML block, a here-document or a string in triple quotes, after the name that ends at `end`.
pub(super) fn block_after(text: &str, end: usize) -> Vec<Value<'_>> {
    let ends_line = |rest: &str| rest[line_after(rest, 0).len()..].starts_with('\n');
    let Some((link, rest)) = link(&text[end..]).filter(|it| it.0 != Link::Loose && ends_line(it.1))
    else {
        return Vec::new();
    };
    let opening = line_after(rest, 0).split(" #").next().unwrap_or_default().trim();
    let tag = opening.strip_prefix("<<").map(|tag| tag.trim_matches(|c| !is_word_char(c)));
    let closing = tag.or(["\"\"\"", "'''"].contains(&opening).then_some(opening));
    let is_yaml = link == Link::Colon && opening.chars().all(|c| "|>+-123456789".contains(c));
    let lines: Vec<_> = match closing {
        Some(closing) => {
            let lines = layout::lines_below(text, end).take(MOST_BLOCK_LINES);
            lines.take_while(|(_, line)| !line.trim_start().starts_with(closing)).collect()
        }
        None if !is_yaml || !opening.is_empty() && !opening.starts_with(['|', '>']) => Vec::new(),
        None if !opening.is_empty() => layout::children(text, end).take(MOST_BLOCK_LINES).collect(),
        // Without an indicator, one word alone is a value, and anything else a mapping or code.
        None if line_before(text, end).trim_start_matches([' ', '-']).contains(' ') => Vec::new(),
        None => {
            let lines = layout::children(text, end).take(1);
            lines.filter(|(_, line)| !line.contains(['(', ':', ',', ';', '[', '.'])).collect()
        }
    };
    let value = |(start, line): (usize, &str)| {
        let content = line.strip_prefix('+').unwrap_or(line).trim_start();
        Value::placed(text[start + line.len() - content.len()..].split_at(content.len()))
    };
    lines.into_iter().map(value).collect()
}

fn link(after_name: &str) -> Option<(Link, &str)> {
    if let Some(rest) = after_name.strip_prefix('>') {
        return Some((Link::Element, rest));
    }
    let closed = after_name.trim_start_matches(|c| QUOTES.contains(&c) || c == '\\' || c == ']');
    let wrapped = closed.trim_start();
    let rest = if wrapped.starts_with("= ") { wrapped } else { closed.trim_start_matches(BLANKS) };
    let (was_quoted, is_spaced) =
        (closed.len() < after_name.len(), closed.starts_with(char::is_whitespace));
    let after = |marks: &[&str]| marks.iter().find_map(|mark| rest.strip_prefix(mark));

    if let Some(rest) = after(&["===", "!==", "==", "!=", "("]) {
        Some((Link::Loose, rest))
    } else if let Some(rest) = after(&[":=", "=>", "?=", "value="]) {
        Some((Link::Equals, rest))
    } else if let Some(rest) = after(&["="]) {
        Some((if is_spaced || rest.starts_with(BLANKS) { Link::Equals } else { Link::Tight }, rest))
    } else if let Some(rest) = after_type(rest).filter(|_| !was_quoted) {
        Some((Link::Equals, rest))
    } else if let Some(rest) = after(&[":"]).filter(|rest| !rest.starts_with(':')) {
        // With a space before it, the colon is that of `a ? b : c`, except in JSON.
        Some((if is_spaced && !was_quoted { Link::Loose } else { Link::Colon }, rest))
    } else if let Some(rest) = after(&[","]).filter(|_| was_quoted) {
        Some((Link::Loose, rest))
    } else {
        (is_spaced && !was_quoted).then_some((Link::Loose, rest))
    }
}

/// What follows the `=` of `name: &str = "…"`, `name string = "…"` or `name[] = "…"`.
fn after_type(rest: &str) -> Option<&str> {
    let declared = rest.strip_prefix(':').unwrap_or(rest);
    let kind = leading(head(declared, 40), |c| is_word_char(c) || " &'[]<>?|.".contains(c));
    let value = declared[kind.len()..].strip_prefix('=')?;
    let is_type = declared.len() < rest.len() || !kind.trim().contains(' ');
    (is_type && quoted(unwrapped(value)).is_some()).then_some(value)
}

/// The inside of the string literal that `text` begins with, and all that follows that.
pub(super) fn quoted(text: &str) -> Option<(&str, &str)> {
    let marker = leading(head(text, 2), |c| "bfruBELNR@".contains(c));
    let text = &text[marker.len()..];
    // The escaped quote is that of JSON inside a string.
    let quote =
        ["\"\"\"", "\\\"", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = &text[quote.len()..];
    let mut bytes = inside.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            _ if inside.as_bytes()[at..].starts_with(quote.as_bytes()) => {
                return Some(inside.split_at(at));
            }
            b'\n' => break,
            b'\\' if bytes.next()?.1 == b'\n' => break,
            _ => {}
        }
    }
    None
}

fn bare(text: &str, in_list: bool) -> (&str, &str) {
    let allowed = |c: char| {
        !(c.is_whitespace()
            || QUOTES.contains(&c)
            || c == '\\'
            || in_list && matches!(c, ';' | '&'))
    };
    let value = leading(head(text, LONGEST_BARE_VALUE), allowed);
    // A long generated value is taken whole. It has no `=` within, so no other name can read it again.
    let more = leading(&text[value.len()..], |c| is_word_char(c) || "+/.-".contains(c));
    let length = value.trim_end_matches([',', ';']).len();
    text.split_at(if more.is_empty() { length } else { value.len() + more.len() })
}
