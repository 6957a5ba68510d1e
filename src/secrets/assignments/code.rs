//! Tells `password: hunter2` in a settings file from `password: form.password` in code, by the line alone.

use super::syntax::Link;
use super::{Assignment, is_secret_name};
use crate::secrets::looks;
use crate::secrets::text::{BLANKS, Vocabulary, is_word_char, leading};

/// Parts of the type names that have a number in them.
const TYPE_WORDS: Vocabulary =
    Vocabulary("array bytes string key hash int uint float base sha utf");

impl Assignment<'_> {
    /// Whether a value without quotes is an expression or a type.
    pub(super) fn is_code(&self) -> bool {
        let value = self.value.text;
        let operand = value.trim_start_matches(['&', '*', '!', '-', ':', '@']);
        let path = leading(operand, |c| is_word_char(c) || ".:$".contains(c));
        let tail = &operand[path.len()..];
        let is_variable = tail.is_empty() || tail == "!";
        let is_setting = self.is_setting();

        if is_variable && !is_setting && looks::has_digit(path) && is_secret_name(path) {
            return true;
        }
        if looks::is_generated_key(value) && !value.contains('.') {
            return false;
        }
        if continues_expression(tail) {
            return !is_setting || !looks::is_convincing(value) || value.ends_with([')', ']']);
        }
        if is_setting {
            let is_field = path.contains('.') && !looks::has_digit(path);
            return is_variable
                && (is_field || self.value.link == Link::Colon && !self.ends_line());
        }
        if !self.ends_line() && (is_variable || self.value.link != Link::Tight) && !self.is_option()
        {
            return true;
        }
        is_variable && !self.is_weak_password(path)
    }

    /// One word alone could be a variable too. Digits decide, or the look of a settings file.
    fn is_weak_password(&self, word: &str) -> bool {
        if word.starts_with(|c: char| c.is_ascii_digit())
            || looks::is_random(word) && !word.contains('.')
        {
            return true;
        }
        let is_one_word =
            !word.contains(['.', ':', '_']) && word == self.value.text.trim_end_matches('!');
        let has_digits = looks::has_digit(word) && word.len() >= 6 && !TYPE_WORDS.has_word_of(word);
        let is_settings_line = self.starts_line()
            && self.value.link != Link::Equals
            && word.chars().all(|c| c.is_ascii_lowercase());
        is_one_word && (has_digits || is_settings_line)
    }

    /// An environment variable, a command's option, or a part of a connection string.
    fn is_setting(&self) -> bool {
        let is_capitals = !self.name.contains(|c: char| c.is_ascii_lowercase());
        match self.value.link {
            Link::Tight => is_capitals || self.in_list || self.is_option(),
            Link::Colon => is_capitals,
            _ => self.before.ends_with("ENV "),
        }
    }

    fn is_option(&self) -> bool {
        self.name.starts_with("--")
    }

    /// Indentation, a list's dash, a comment mark and a diff's margin may come first.
    fn starts_line(&self) -> bool {
        self.before.chars().all(|c| c.is_ascii_digit() || " \t+-#".contains(c))
    }

    fn ends_line(&self) -> bool {
        let rest = self.value.rest.trim_start_matches(BLANKS);
        rest.is_empty() || rest.starts_with(['\n', '\r', '#']) || rest.starts_with("\\n")
    }
}

/// Whether what follows a name makes it a call, an index, a type or one of several operands.
fn continues_expression(tail: &str) -> bool {
    tail.starts_with(['(', '[', '<', '{', ')', ']', '}', ',', ';', '|', '?', '>', '/'])
        || ["->", "!(", "!.", "!)"].iter().any(|mark| tail.starts_with(mark))
}
