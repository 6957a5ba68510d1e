//! The value that stands in when the environment has none: `${PASSWORD:-…}`, `env("PASSWORD") || "…"`.

use super::syntax::{Value, quoted};
use crate::secrets::text::{
    QUOTES, Vocabulary, head, is_name_char, is_word_char, leading, line_after, line_before,
    trailing, words,
};

/// What comes before a default, or before a password that is hashed or wrapped at once.
const MARKS: &[&str] = &[
    "||",
    "??",
    "?:",
    "or ",
    "default",
    "Default",
    "fallback",
    "unwrap_or",
    "orElse",
    "OrElse",
    ") {",
    "crypt(",
    "hash(",
    "SecretStr(",
];
/// Functions that take a name and then a value for it.
const ACCESSORS: Vocabulary = Vocabulary(
    "env getenv setenv putenv get fetch config define set setdefault put property string str var value default or",
);

/// The default in the expansion whose `${` ends at `at`, and the names that could make it a secret.
pub(super) fn in_expansion(text: &str, at: usize) -> Option<([&str; 2], Value<'_>)> {
    let inside = leading(line_after(text, at), |c| c != '}');
    let is_property = inside.starts_with(|c: char| c.is_ascii_lowercase()) && inside.contains(':');
    let name = leading(inside, |c| is_word_char(c) || is_property && is_name_char(c));
    let link = [":-", ":=", ":", "-", "="]
        .into_iter()
        .find(|link| inside[name.len()..].starts_with(link))?;
    let start = at + name.len() + link.len();
    let default = &inside[name.len() + link.len()..];
    // `${name:0:8}`, `${name:?message}` and `${env:NAME}` have no default.
    let is_other = default.starts_with(['?', '+', ' '])
        || default.chars().all(|c| c.is_ascii_digit() || ":-".contains(c)) && default.contains(':')
        || name.chars().all(|c| c.is_ascii_lowercase()) && !name.contains("pass");
    if name.is_empty() || link == ":" && is_other || !text[at + inside.len()..].starts_with('}') {
        return None;
    }
    let before = line_before(text, at - 2);
    let is_in_url = before.ends_with(':') && text[at + inside.len()..].starts_with("}@");
    let outer = trailing(
        before.trim_end_matches(|c| " :=-(".contains(c) || QUOTES.contains(&c)),
        is_name_char,
    );
    let rest = &text[start..];
    let value = quoted(rest).unwrap_or(rest.split_at(default.len()));
    Some(([name, if is_in_url { "password" } else { outer }], Value::placed(value)))
}

/// The literal that the expression after a name falls back on. The name ends at `end`.
pub(super) fn in_expression(text: &str, end: usize) -> Option<Value<'_>> {
    let statement = head(&text[end..], 240);
    let is_argument = statement.starts_with(QUOTES) && statement[1..].starts_with(',');
    let last_quote = memchr::memrchr2(b'"', b'\'', statement.as_bytes())?;
    let mut depth = 0;
    for (at, c) in statement[..last_quote].char_indices() {
        let (earlier, rest) = text.split_at(end + at);
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        let after_mark = match c {
            ',' if follows_accessor(earlier, at == 1) => Some(&rest[1..]),
            ',' | ';' if c == ';' || depth < 0 || depth == 0 && !is_argument => return None,
            '\n' if !is_wrapped(earlier, rest) => return None,
            _ if c.is_ascii_lowercase() && earlier.ends_with(is_word_char) => None,
            _ => MARKS.iter().find_map(|mark| rest.strip_prefix(mark)),
        };
        if let Some(value) = after_mark.and_then(literal) {
            return Some(value);
        }
    }
    None
}

/// Whether an expression goes on after the line break between these two.
fn is_wrapped(earlier: &str, rest: &str) -> bool {
    earlier.trim_end().ends_with(['=', '|', '?', '(', ','])
        || rest.trim_start().starts_with(['|', '?', '.'])
}

/// Whether the text ends in the like of `getenv("NAME"`. If that is not the secret's own name, it has to look like a setting's.
fn follows_accessor(text: &str, is_own_name: bool) -> bool {
    let line = &text[text.ceil_char_boundary(text.len().saturating_sub(160))..];
    let Some((call, name)) = line.strip_suffix(QUOTES).and_then(|line| line.rsplit_once(QUOTES))
    else {
        return false;
    };
    let callee = call.trim_end().strip_suffix('(').map_or("", |call| trailing(call, is_word_char));
    (is_own_name || name.contains(['.', '_']) || !name.contains(char::is_lowercase))
        && words(callee).last().is_some_and(|word| ACCESSORS.has(word))
}

/// The literal after a mark, through what wraps it: `_else(|_| String::from("…"))`, `= "…"`.
fn literal(rest: &str) -> Option<Value<'_>> {
    let rest = rest.strip_prefix("_else").or(rest.strip_prefix("Value")).unwrap_or(rest);
    let rest = &rest[leading(head(rest, 40), |c| c.is_whitespace() || "(=:|_".contains(c)).len()..];
    let literal = quoted(rest.strip_prefix("String::from(").unwrap_or(rest))?;
    let goes_on = literal.1.trim_start_matches(QUOTES).trim_start_matches(' ');
    let is_operand = ["=", "!=", "in ", "not "].iter().any(|mark| goes_on.starts_with(mark));
    (!is_operand && !literal.1.starts_with('`')).then(|| Value::placed(literal))
}
