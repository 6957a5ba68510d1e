//! Secrets of no known format, told by the name that they are given.

mod code;
mod label;
mod syntax;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input};

use super::names::{Meaning, STEMS};
use super::text::{BLANKS, Vocabulary, is_name_char, leading, line_before, searcher, trailing};
use super::{Alarm, Secret, looks, placeholder};
use syntax::{Link, Value, value_after};

static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let spellings =
        |stem: &str| [stem.to_owned(), stem.to_uppercase(), stem[..1].to_uppercase() + &stem[1..]];
    searcher(STEMS.into_iter().flat_map(spellings))
});

const LONGEST_NAME: usize = 120;
const SECRET_WORDS: Vocabulary = Vocabulary(
    "password passwd passphrase pass pwd pw secret token key auth credential credentials",
);

pub(super) fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let mut from = 0;
    while let Some(hit) = SEARCH.find(Input::new(text).range(from..)) {
        let start = hit.start() - trailing(&text[from..hit.start()], is_name_char).len();
        from = hit.end() + leading(&text[hit.end()..], is_name_char).len();
        let Some(assignment) = Assignment::read(text, start, from) else {
            continue;
        };
        if assignment.is_secret() {
            let Value { text: value, rest, .. } = assignment.value;
            from = text.len() - rest.len();
            secrets.push(Secret {
                range: from - value.len()..from,
                kind: assignment.meaning.kind(),
                alarm: Alarm::Likely.only_if(assignment.is_alarming()),
            });
        }
    }
}

struct Assignment<'a> {
    /// What stands before the name on its line.
    before: &'a str,
    name: &'a str,
    meaning: Meaning,
    value: Value<'a>,
    /// In a connection string or a query string.
    in_list: bool,
}

impl<'a> Assignment<'a> {
    fn read(text: &'a str, start: usize, end: usize) -> Option<Self> {
        let (earlier, name) = (&text[..start], &text[start..end]);
        if name.len() > LONGEST_NAME || earlier.ends_with(placeholder::OPENING) {
            return None;
        }
        let in_list = earlier.ends_with([';', '&', '?']) || earlier.ends_with("; ");
        let value = value_after(&text[end..], in_list).filter(|value| value.text.len() >= 4)?;
        // Most hits are prose or code, and end here.
        if !value.is_quoted
            && value.link == Link::Loose
            && !looks::has_digit(value.text)
            && !earlier.ends_with("ENV ")
        {
            return None;
        }
        // A verb, unless it is a flag: "pass `v2` to choose the model".
        if name.eq_ignore_ascii_case("pass") && value.link == Link::Loose {
            return None;
        }
        let meaning = Meaning::of(name)?;
        Some(Self { before: line_before(text, start), name, meaning, value, in_list })
    }

    fn is_secret(&self) -> bool {
        let value = self.value.text;
        let is_assigned_secret = self.meaning >= Meaning::Key && !self.is_loose();
        if is_assigned_secret && looks::is_generated_password(value) && !is_secret_name(value) {
            return true;
        }
        if looks::is_reference(value)
            || looks::is_location(value)
            || looks::is_version_or_constant(value)
            || value.starts_with("-----")
        {
            return false;
        }
        if !self.value.is_quoted && self.is_code() {
            return false;
        }
        match self.meaning {
            Meaning::Hint => looks::is_generated_key(value),
            _ if self.is_loose() && is_secret_name(value) && !looks::is_generated_key(value) => {
                false
            }
            Meaning::Token => is_token(value),
            _ if self.is_loose() => {
                is_token(value) || self.meaning == Meaning::Password && is_typed_password(value)
            }
            Meaning::Key | Meaning::Password => !self.is_label(),
        }
    }

    fn is_alarming(&self) -> bool {
        let value = self.value.text;
        let is_long_enough = match self.meaning {
            _ if self.is_loose() => self.meaning >= Meaning::Key && looks::is_generated_key(value),
            Meaning::Password => true,
            Meaning::Key => looks::is_random(value) && value.len() >= 16,
            Meaning::Token => looks::is_random(value) && value.len() >= 24,
            Meaning::Hint => false,
        };
        is_long_enough && looks::is_convincing(value) && !looks::DUMMY_WORDS.has_word_of(self.name)
    }

    fn is_loose(&self) -> bool {
        let is_ternary = self.before.trim_end_matches(['"', '\'']).ends_with("? ");
        let is_markup = self.value.link == Link::Element
            && (self.meaning != Meaning::Password || !self.before.ends_with(['<', ':']));
        is_ternary || is_markup || self.value.link == Link::Loose && !self.before.ends_with("ENV ")
    }
}

/// Unlike the words that a parser calls tokens.
fn is_token(value: &str) -> bool {
    let is_plain = value.chars().all(|c| is_name_char(c) || "+/=:~".contains(c));
    let has_long_mixed_part = value
        .split(['-', '_', '.', ':', '/'])
        .any(|part| part.len() >= 8 && looks::mixes_letters_and_digits(part));
    is_plain
        && (has_long_mixed_part
            || looks::is_random(value)
            || value.len() >= 24 && value.chars().all(|c| c.is_ascii_lowercase()))
}

fn is_typed_password(value: &str) -> bool {
    value.len() >= 6
        && looks::mixes_letters_and_digits(value)
        && !value.contains(BLANKS)
        && !is_between_strings(value)
        && !is_secret_name(value)
}

/// `apiKey` or `password2`, unlike `password123`.
fn is_secret_name(value: &str) -> bool {
    SECRET_WORDS.has_word_of(value) && value.chars().filter(char::is_ascii_digit).count() <= 1
}

/// The code between two literals, as in `"password="+password+"&"`.
fn is_between_strings(value: &str) -> bool {
    value.starts_with([',', ')', ';', ']', '}'])
        || ['+', '.'].iter().any(|&mark| value.starts_with(mark) && value.ends_with(mark))
}
