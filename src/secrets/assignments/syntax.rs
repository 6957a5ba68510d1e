//! Reads the value that follows a name, in whatever language the line is written.

use crate::secrets::text::{BLANKS, QUOTES, head, is_word_char, leading};

/// Values without quotes end by here, which keeps a line of `a=a=a=…` from being read over and over.
const LONGEST_BARE_VALUE: usize = 200;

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
    /// `name(value)`, `"name", value`, `name || value`, `name value`: often no assignment at all.
    Loose,
}

pub(super) struct Value<'a> {
    pub link: Link,
    pub is_quoted: bool,
    pub text: &'a str,
    /// All that follows `text`.
    pub rest: &'a str,
}

/// `rest` is all that follows the name. In a list such as `a=1;b=2`, the next separator ends a value.
pub(super) fn value_after(rest: &str, in_list: bool) -> Option<Value<'_>> {
    let (link, rest) = link(rest)?;
    let rest = rest.trim_start_matches(BLANKS);
    let (is_quoted, (text, rest)) = match (link, quoted(rest)) {
        (Link::Element, _) => {
            let (text, rest) =
                rest.split_at(leading(rest, |c| !matches!(c, '<' | '>' | '\n')).len());
            (true, rest.starts_with("</").then_some((text, rest))?)
        }
        (_, Some(literal)) => (true, literal),
        (_, None) => (false, bare(rest, in_list)),
    };
    (!text.is_empty()).then_some(Value { link, is_quoted, text, rest })
}

fn link(after_name: &str) -> Option<(Link, &str)> {
    if let Some(rest) = after_name.strip_prefix('>') {
        return Some((Link::Element, rest));
    }
    let closed = after_name.trim_start_matches(|c| QUOTES.contains(&c) || c == '\\' || c == ']');
    let rest = closed.trim_start_matches(BLANKS);
    let (was_quoted, is_spaced) = (closed.len() < after_name.len(), rest.len() < closed.len());
    let after = |marks: &[&str]| marks.iter().find_map(|mark| rest.strip_prefix(mark));

    if let Some(rest) =
        after(&["===", "!==", "==", "!=", "||", "??", "or ", ":-", "(", ") || ", ") ?? "])
    {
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
    let value = declared[kind.len()..].strip_prefix("= ")?;
    let is_type = declared.len() < rest.len() || !kind.trim().contains(' ');
    (is_type && quoted(value).is_some()).then_some(value)
}

/// The inside of the string literal that `text` begins with, and all that follows that.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let marker = leading(head(text, 2), |c| "bfruBLNR@".contains(c));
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
