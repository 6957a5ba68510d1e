//! Passwords in URLs, and credentials in `Authorization` headers.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::text::{
    QUOTES, Vocabulary, is_base64_char, is_name_char, leading, line_before, searcher, starts_word,
    trailing,
};
use super::{Alarm, Secret, looks};

const MARKS: [&str; 9] =
    ["://", "@tcp(", "Bearer ", "bearer ", "Basic ", "Token ", "token ", "Bot ", "ApiKey "];
static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(MARKS));

const EXAMPLE_HOSTS: Vocabulary = Vocabulary("localhost 127.0.0.1 0.0.0.0 example .test .invalid");
/// What manuals put where the password goes.
const STAND_INS: Vocabulary = Vocabulary("password pass passwd pwd pw token secret");

pub(super) fn scan(text: &str, secrets: &mut Vec<Secret>) {
    for hit in SEARCH.find_iter(text) {
        secrets.extend(match MARKS[hit.pattern()] {
            "://" => in_url(text, hit.end()),
            "@tcp(" => in_go_data_source(text, hit.start()),
            scheme => after_scheme(text, hit.start(), scheme),
        });
    }
}

fn is_url_char(c: char) -> bool {
    !(c.is_whitespace() || QUOTES.contains(&c) || c == '\\')
}

/// `scheme://user:password@host`, with `start` at the user.
fn in_url(text: &str, start: usize) -> Option<Secret> {
    let rest = &text[start..];
    let authority = leading(rest, |c| is_url_char(c) && c != '/');
    let login = match authority.rsplit_once('@') {
        Some((login, _)) => login,
        None => login_with_slash(rest, authority)?,
    };
    let host = leading(&rest[login.len() + 1..], is_name_char);
    if login.contains(':') {
        return password(login, start, host);
    }
    looks::is_generated_key(login).then(|| Secret {
        range: start..start + login.len(),
        kind: "token",
        alarm: Alarm::Silent,
    })
}

/// Generated passwords hold slashes that nobody escapes. A port or a variable after the colon means that a path follows instead.
fn login_with_slash<'a>(rest: &'a str, authority: &str) -> Option<&'a str> {
    let (user, begun) = authority.split_once(':')?;
    let end = authority.len() + leading(&rest[authority.len()..], is_base64_char).len();
    let password = &rest[user.len() + 1..end];
    let could_be_path = begun.chars().all(|c| c.is_ascii_digit()) || password.ends_with('/');
    let is_password = password.chars().all(is_base64_char)
        && (!could_be_path || looks::is_generated_key(password));
    (is_password && rest[end..].starts_with('@')).then(|| &rest[..end])
}

/// `user:password@tcp(host)`, with `end` at the `@`.
fn in_go_data_source(text: &str, end: usize) -> Option<Secret> {
    let login = trailing(line_before(text, end), |c| is_url_char(c) && c != '/');
    let host = leading(&text[end + "@tcp(".len()..], is_name_char);
    password(login, end - login.len(), host)
}

/// The part of `login` after its colon.
fn password(login: &str, start: usize, host: &str) -> Option<Secret> {
    let (user, password) = login.split_once(':')?;
    let is_secret = password.contains(char::is_alphanumeric)
        && !user.contains(['?', '#', ',', '['])
        && !password.ends_with('}')
        && (!looks::is_reference(password) || looks::is_generated_password(password))
        && !STAND_INS.has(password);
    is_secret.then(|| Secret {
        range: start + user.len() + 1..start + login.len(),
        kind: "password",
        alarm: Alarm::Likely
            .only_if(looks::is_convincing(password) && !EXAMPLE_HOSTS.occurs_in(host)),
    })
}

/// `Bearer TOKEN` and the like, with `at` at the scheme.
fn after_scheme(text: &str, at: usize, scheme: &str) -> Option<Secret> {
    let start = at + scheme.len();
    let token = leading(&text[start..], |c| is_base64_char(c) || is_name_char(c) || c == '~')
        .trim_end_matches('.');
    if token.len() < 8 || !starts_word(text, at) {
        return None;
    }
    let is_header =
        scheme == "Bearer " || Vocabulary("authorization").occurs_in(line_before(text, at));
    let is_padded =
        token.ends_with('=') && token.len().is_multiple_of(4) && token.chars().all(is_base64_char);
    let is_secret = looks::is_generated_key(token)
        || is_header
            && (looks::mixes_letters_and_digits(token) || looks::is_random(token) || is_padded);
    // Basic credentials are encoded, so `user:password` looks as random as a real pair.
    let is_convincing =
        is_header && scheme != "Basic " && token.len() >= 20 && looks::is_convincing(token);
    is_secret.then(|| Secret {
        range: start..start + token.len(),
        kind: "token",
        alarm: Alarm::Likely.only_if(is_convincing),
    })
}
