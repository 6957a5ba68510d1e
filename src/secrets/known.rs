//! Secrets that are known by value: the user's keys, and what the repository's secret files hold.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::names::Meaning;
use super::text::{
    BLANKS, QUOTES, Vocabulary, is_name_char, is_word_char, leading, line_before, trailing,
};
use super::{Alarm, Secret, looks, scan_lines};

const SHORTEST_KEY: usize = 8;
/// A shorter line without a value, such as `[default]`, is too common to tell anything.
const SHORTEST_LINE: usize = 12;
/// Up to this many bytes, the fastest kind of automaton is also quick to build.
const SMALL_SEARCH: usize = 1500;
/// Settings that every project has.
const COMMONPLACE: Vocabulary = Vocabulary(
    "true false yes no on off null none production prod development dev test staging local debug info warn warning \
     error trace localhost 127.0.0.1 0.0.0.0 utc utf-8",
);

/// Where a piece of text gives a secret away.
#[derive(Default)]
struct Places {
    anywhere: bool,
    /// As a whole string literal.
    quoted: bool,
    at_line_end: bool,
    /// As the value of one of these names, in lower case.
    names: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Known {
    search: Option<AhoCorasick>,
    /// In the order of the search's patterns.
    places: Vec<Places>,
}

impl Known {
    pub fn new<'a>(
        values: impl IntoIterator<Item = &'a str>,
        secret_files: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut pieces = Pieces::default();
        for value in values.into_iter().flat_map(str::lines).map(str::trim) {
            // Local servers take any key, so people set one such as `anything`.
            if value.len() >= SHORTEST_KEY && !is_plain_word(value) {
                pieces.of(value).anywhere = true;
            }
        }
        for file in secret_files {
            file.trim_start_matches('\u{feff}')
                .split(['\n', '\r'])
                .for_each(|line| pieces.add_line(line.trim()));
        }
        let Pieces(pieces) = pieces;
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
        Self { search: (size > 0).then(build), places: pieces.into_values().collect() }
    }

    pub fn scan(&self, text: &str, secrets: &mut Vec<Secret>) {
        let mut found: Vec<Secret> = Vec::new();
        for hit in self.search.iter().flat_map(|search| search.find_overlapping_iter(text)) {
            let Some(kind) = self.places[hit.pattern()].kind(text, hit.start(), &text[hit.end()..])
            else {
                continue;
            };
            // A piece such as `00000000` can match at every byte.
            match found.last_mut().filter(|last| last.range.contains(&hit.start())) {
                Some(last) => last.range.end = hit.end(),
                None => found.push(Secret { range: hit.range(), kind, alarm: Alarm::Silent }),
            }
        }
        secrets.append(&mut found);
    }
}

impl Places {
    /// What to call the piece that begins at `start`, if this is a place to hide it.
    fn kind(&self, text: &str, start: usize, after: &str) -> Option<&'static str> {
        if self.anywhere
            || self.quoted && text[..start].ends_with(QUOTES) && after.starts_with(QUOTES)
        {
            return Some("secret");
        }
        if after.starts_with(is_word_char) {
            return None;
        }
        if self.at_line_end
            && after
                .trim_start_matches(BLANKS)
                .chars()
                .next()
                .is_none_or(|c| c == '\n' || c == '\r')
        {
            return Some("private line");
        }
        let before = line_before(text, start);
        let link = trailing(before, |c| " \t=:>]\\".contains(c) || QUOTES.contains(&c));
        let name =
            trailing(&before[..before.len() - link.len()], is_name_char).to_ascii_lowercase();
        // A diff's margin or an object may stand before the name: `12-NAME`, `settings.NAME`.
        let mut endings =
            name.match_indices(['-', '.']).map(|(at, _)| &name[at + 1..]).chain([name.as_str()]);
        (link.contains(['=', ':']) && endings.any(|name| self.names.contains(name)))
            .then_some("private value")
    }
}

#[derive(Default)]
struct Pieces<'a>(BTreeMap<&'a str, Places>);

impl<'a> Pieces<'a> {
    fn of(&mut self, piece: &'a str) -> &mut Places {
        self.0.entry(piece).or_default()
    }

    fn add_line(&mut self, line: &'a str) {
        // Code that reads keys mentions their headers too.
        if line.starts_with("-----") && line.ends_with("-----") && line.len() < 50 {
            return;
        }
        match setting(line) {
            Some((name, value, comment)) => {
                self.add_setting(name, value);
                self.add_other(comment);
            }
            None => self.add_other(line),
        }
        for word in
            line.split(|c: char| c.is_whitespace() || QUOTES.contains(&c) || ":@,;\\".contains(c))
        {
            if looks::is_generated_key(word) && !word.trim_end_matches('=').contains('=') {
                self.of(word).anywhere = true;
            }
        }
        let mut found = Vec::new();
        scan_lines(line, &mut found);
        found.into_iter().for_each(|secret| self.add_secret(&line[secret.range]));
    }

    fn add_setting(&mut self, name: &str, value: &'a str) {
        let is_secret = Meaning::of(name).is_some_and(|meaning| meaning >= Meaning::Token);
        let is_small_number = value.len() <= 5 && value.chars().all(|c| c.is_ascii_digit());
        if value.is_empty() || COMMONPLACE.has(value) || is_small_number && !is_secret {
            return;
        }
        self.of(value).names.insert(name.to_ascii_lowercase());
        if is_secret || value.len() >= 16 && looks::is_random(value) || looks::is_convincing(value)
        {
            self.add_secret(value);
        }
    }

    /// A password such as `postgres` is an ordinary word in other places.
    fn add_secret(&mut self, value: &'a str) {
        let is_ordinary = looks::is_wordy(value)
            && value.len() < 16
            && (looks::is_stock_password(value) || looks::is_dummy(value));
        if value.len() < 6 || is_ordinary || looks::is_reference(value) {
            return;
        }
        let places = self.of(value);
        places.quoted = true;
        places.anywhere |= !is_plain_word(value)
            && (value.len() >= SHORTEST_KEY || looks::mixes_letters_and_digits(value));
    }

    /// A comment, a line of a key, or a line of a file such as `.netrc`.
    fn add_other(&mut self, line: &'a str) {
        if line.len() >= SHORTEST_LINE && line.contains(char::is_alphanumeric) {
            self.of(line).at_line_end = true;
        }
    }
}

fn is_plain_word(value: &str) -> bool {
    value.len() < 12 && value.chars().all(|c| c.is_ascii_alphabetic())
}

/// The name, value and comment of `NAME=value # comment` or `name: value`, even if it is commented out.
fn setting(line: &str) -> Option<(&str, &str, &str)> {
    let line = line.trim_start_matches(['#', ' ', '"']);
    let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
    let name = leading(line, is_name_char);
    let rest = line[name.len()..].trim_start_matches([' ', '\t', '"']);
    let rest = rest
        .strip_prefix('=')
        .or_else(|| rest.strip_prefix(": "))
        .filter(|_| !name.is_empty())?
        .trim_start();
    // The padding of a key's last line is no assignment.
    if rest.chars().all(|c| c == '=') && looks::is_random(name) {
        return None;
    }
    let (value, comment) = match rest.chars().next().filter(|c| QUOTES.contains(c)) {
        Some(quote) => {
            let inside = &rest[1..];
            let close = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'));
            close.map_or((inside, ""), |(at, _)| (&inside[..at], &inside[at + 1..]))
        }
        None => rest.split_at(rest.find(" #").unwrap_or(rest.len())),
    };
    Some((name, value.trim(), comment.trim()))
}
