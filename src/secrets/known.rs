//! Secrets that are known by value: the user's keys, and what the repository's secret files hold.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::names::Meaning;
use super::text::{QUOTES, is_name_char, is_word_char, leading, line_after, line_before, words};
use super::{Alarm, Secret, logins, looks, scan_values};

const SHORTEST_KEY: usize = 8;
/// Up to this many bytes, the fastest kind of automaton is also quick to build.
const SMALL_SEARCH: usize = 1500;

/// The text of a `.env`, key or login file.
pub struct SecretFile {
    pub text: String,
    /// The change under review cannot have supplied it.
    pub is_trusted: bool,
}

/// Where a piece of text gives a secret away.
enum Place {
    Anywhere,
    /// Unless it is part of a longer name, a field or a call.
    Alone,
    /// The piece is a line of a secret file. In a copy of that line, this part of it is hidden.
    Line(Range<usize>),
}

struct Piece {
    place: Place,
    hides_trusted_text: bool,
}

#[derive(Default)]
pub(super) struct Known {
    search: Option<AhoCorasick>,
    /// In the order of the search's patterns.
    pieces: Vec<Piece>,
}

impl Known {
    pub fn new<'a>(keys: impl IntoIterator<Item = &'a str>, files: &'a [SecretFile]) -> Self {
        let mut pieces = BTreeMap::new();
        for file in files {
            let lines = file.text.trim_start_matches('\u{feff}').split(['\n', '\r']);
            for (text, place) in lines.flat_map(|line| pieces_of(line.trim())) {
                // A line with spaces could be a sentence, such as `Rule: never do this`.
                let is_sentence = matches!(place, Place::Line(_)) && text.contains(' ');
                let hides_trusted_text = file.is_trusted && !is_sentence;
                let piece = pieces.entry(text).or_insert(Piece { place, hides_trusted_text });
                piece.hides_trusted_text |= hides_trusted_text;
            }
        }
        for key in keys.into_iter().flat_map(str::lines).map(str::trim) {
            // Local servers take any key, so people set one such as `anything`.
            if key.len() >= SHORTEST_KEY && !is_plain_word(key) {
                pieces.insert(key, Piece { place: Place::Anywhere, hides_trusted_text: true });
            }
        }
        let size: usize = pieces.keys().map(|piece| piece.len()).sum();
        let kind = if size <= SMALL_SEARCH {
            AhoCorasickKind::DFA
        } else {
            AhoCorasickKind::ContiguousNFA
        };
        let build = || {
            AhoCorasick::builder()
                .kind(Some(kind))
                .build(pieces.keys())
                .expect("secret files are far below an automaton's limit of gigabytes")
        };
        Self { search: (size > 0).then(build), pieces: pieces.into_values().collect() }
    }

    pub fn scan(&self, text: &str, is_trusted: bool, secrets: &mut Vec<Secret>) {
        let mut found: Vec<Secret> = Vec::new();
        for hit in self.search.iter().flat_map(|search| search.find_overlapping_iter(text)) {
            let piece = &self.pieces[hit.pattern()];
            let applies = piece.hides_trusted_text || !is_trusted;
            let Some(secret) = piece.place.secret(text, hit.range()).filter(|_| applies) else {
                continue;
            };
            // A piece such as `00000000` can match at every byte.
            match found.last_mut().filter(|last| last.range.contains(&secret.range.start)) {
                Some(last) => last.range.end = last.range.end.max(secret.range.end),
                None => found.push(secret),
            }
        }
        secrets.append(&mut found);
    }
}

impl Place {
    /// What to hide of the piece at `hit`, if this is a place to hide it.
    fn secret(&self, text: &str, hit: Range<usize>) -> Option<Secret> {
        let (range, kind) = match self {
            Self::Anywhere => (hit, "secret"),
            Self::Alone => {
                let is_code = text[..hit.start].ends_with(['_', '.'])
                    || text[hit.end..].starts_with(|c| is_word_char(c) || c == '(');
                (!is_code).then_some((hit, "secret"))?
            }
            Self::Line(part) => {
                let is_copy = !line_before(text, hit.start).contains(char::is_alphabetic)
                    && line_after(text, hit.end).trim().is_empty();
                is_copy
                    .then_some((hit.start + part.start..hit.start + part.end, "private value"))?
            }
        };
        Some(Secret { range, kind, alarm: Alarm::Silent })
    }
}

/// What one line of a secret file teaches.
fn pieces_of(line: &str) -> Vec<(&str, Place)> {
    let parts =
        line.split(|c: char| c.is_whitespace() || QUOTES.contains(&c) || ":@,;\\".contains(c));
    let is_key =
        |part: &&str| looks::is_generated_key(part) && !part.trim_end_matches('=').contains('=');
    let mut pieces: Vec<_> = parts.filter(is_key).map(|key| (key, Place::Anywhere)).collect();

    let mut found = Vec::new();
    scan_values(line, &mut found);
    let is_password = |secret: &Secret| secret.kind == Meaning::Password.kind();
    let mut values: Vec<_> =
        found.iter().map(|it| (&line[it.range.clone()], is_password(it))).collect();

    let named = setting(line).map(|(name, value)| (Meaning::of(name), value));
    let login = || logins::password_in(line).map(|value| (Some(Meaning::Password), value));
    if let Some((meaning, range)) = named.or_else(login) {
        let value = &line[range.clone()];
        if meaning >= Some(Meaning::Key)
            || value.len() >= 16 && looks::is_random(value)
            || looks::is_convincing(value)
        {
            values.push((value, meaning == Some(Meaning::Password)));
        }
        let is_everyday = is_plain_word(value) && meaning != Some(Meaning::Password)
            || value.len() <= 5
            || looks::is_setting_word(value);
        if !is_everyday && !looks::is_call(value) {
            pieces.push((line, Place::Line(range)));
        }
    }
    let secrets = values.into_iter().filter(|&(value, is_password)| is_telling(value, is_password));
    pieces.extend(secrets.map(|(value, _)| {
        let is_unique = looks::is_random(value) || looks::is_convincing(value);
        (value, if is_unique { Place::Anywhere } else { Place::Alone })
    }));
    pieces
}

/// Whether a value is a secret wherever it stands, unlike `disabled`, `postgres` or `os.system`.
fn is_telling(value: &str, is_password: bool) -> bool {
    if looks::is_reference(value) && !looks::is_generated_password(value) || looks::is_call(value) {
        return false;
    }
    if value.contains(' ') {
        return looks::is_passphrase(value) || looks::is_convincing(&value.replace(' ', ""));
    }
    if !looks::is_wordy(value) {
        return value.len() >= if is_password { 6 } else { SHORTEST_KEY };
    }
    let is_name = value.contains(['.', '_', ':', '/']) && words(value).count() < 3;
    let is_stock = value.len() < 16 && (looks::is_stock_password(value) || looks::is_dummy(value));
    value.len() >= if is_password { 10 } else { 16 }
        && !(is_name || is_stock || looks::is_setting_word(value))
}

fn is_plain_word(value: &str) -> bool {
    value.len() < 12 && value.chars().all(|c| c.is_ascii_alphabetic())
}

/// The name in `NAME=value # comment` or `name: value`, even if it is commented out, and where the value is.
fn setting(line: &str) -> Option<(&str, Range<usize>)> {
    let rest = line.trim_start_matches(['#', ' ', '"']);
    let rest = rest.strip_prefix("export ").unwrap_or(rest).trim_start();
    let name = leading(rest, is_name_char);
    let rest = rest[name.len()..].trim_start_matches([' ', '\t', '"']);
    let rest = rest.strip_prefix('=').or_else(|| rest.strip_prefix(": "))?.trim_start();
    let (rest, length) = match rest.chars().next().filter(|c| QUOTES.contains(c)) {
        Some(quote) => {
            let inside = &rest[1..];
            let close = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'));
            (inside, close.map_or(inside.len(), |(at, _)| at))
        }
        None => (rest, rest.split(" #").next()?.trim_end().len()),
    };
    let start = line.len() - rest.len();
    (!name.is_empty()).then_some((name, start..start + length))
}
