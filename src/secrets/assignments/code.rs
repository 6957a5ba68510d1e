//! Tells `password: hunter2` in a settings file from `password: form.password` in code.

use super::syntax::{Link, Value};
use super::{Assignment, is_secret_name, layout};
use crate::secrets::looks;
use crate::secrets::names::Meaning;
use crate::secrets::text::{BLANKS, Vocabulary, is_word_char, leading, line_after, words};

/// Parts of the type names that have a number in them.
const TYPE_WORDS: Vocabulary =
    Vocabulary("array bytes string key hash int uint float base sha utf");

const SETTERS: Vocabulary = Vocabulary("set with password");
const SQL_WORDS: Vocabulary = Vocabulary("create alter define");

impl Assignment<'_> {
    /// With what the surroundings of the name at `start` tell: that a bare word is no variable, or that a loose link assigns.
    pub(super) fn settled(mut self, start: usize) -> Self {
        let Value { link, is_literal, text, .. } = self.value;
        let joint = &self.whole[start + self.name.len()..self.value.range(self.whole).start];
        if link == Link::Loose {
            if self.is_given_by(joint) {
                self.value = Value::placed((text, self.value.rest));
            }
        } else if self.is_in_command(joint) {
            self.value.is_literal = true;
        } else if !is_literal && self.meaning >= Meaning::Key && self.ends_line() {
            let is_yaml = link == Link::Colon;
            let is_reference = text.starts_with(['*', '&', '!', '[', '{'])
                || (!is_yaml || text.contains('.')) && is_secret_name(text);
            self.value.is_literal =
                !is_reference && layout::is_in_settings(self.whole, start, is_yaml);
        }
        self
    }

    /// `--set db.password=word`, Java's `-Dpassword=word` and OpenSSL's `-passin pass:word`.
    fn is_in_command(&self, joint: &str) -> bool {
        let previous = self.before.trim_end().rsplit_once(' ').map_or("", |(_, word)| word);
        match joint {
            "=" => {
                previous.starts_with("--") && previous.len() > 2
                    || self.name.starts_with("-D") && !self.before.is_empty()
            }
            _ => joint == ":" && previous.starts_with("-pass"),
        }
    }

    /// `setPassword("…")`, `storePassword '…'`, `WITH PASSWORD '…'`, `requirepass word` and the lines of `.netrc`.
    fn is_given_by(&self, joint: &str) -> bool {
        let method = self.name.rsplit('.').next().unwrap_or_default();
        match joint.split_whitespace().collect::<String>().as_str() {
            "(\"" | "('" => words(method).next().is_some_and(|verb| SETTERS.has(verb)),
            "\"" | "'" => {
                self.starts_line() || self.is_capitals() || SQL_WORDS.has_word_of(self.before)
            }
            "" if self.meaning == Meaning::Password && self.ends_line() => match self.name {
                "password" => self.before.contains("machine "),
                name => {
                    // Indented, it could be a field of a Go struct.
                    let is_type = self.value.text.contains(['.', '*', '[']) || name.len() < 9;
                    !name.contains(char::is_uppercase)
                        && (self.before.is_empty() || self.before.trim().is_empty() && !is_type)
                }
            },
            _ => false,
        }
    }

    /// Whether the word after an option is its value, rather than the next word of a manual.
    pub(super) fn is_option_value(&self) -> bool {
        let Value { text, rest, is_literal, .. } = self.value;
        let mut around = self.before.split(' ').chain(line_after(rest, 0).split(' '));
        let is_prose = around.any(|word| word.len() > 1 && looks::PROSE_WORDS.has(word));
        is_literal
            && !text.starts_with(['-', '=', '*'])
            && (looks::has_digit(text) || !is_prose && text.contains(char::is_lowercase))
    }

    /// Whether the value is an expression or a type.
    pub(super) fn is_code(&self) -> bool {
        let value = self.value.text;
        if self.value.is_literal {
            return !self.value.rest.starts_with(['"', '\'', '\\', '<']) && looks::is_call(value);
        }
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
        if continues_expression(tail)
            && !(is_setting && self.name.ends_with("AUTH") && tail.starts_with('/'))
        {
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
    pub(super) fn is_setting(&self) -> bool {
        let is_capitals = self.is_capitals();
        match self.value.link {
            Link::Tight => {
                is_capitals || self.in_list || self.is_option() || self.before.ends_with("/:")
            }
            Link::Colon => is_capitals,
            _ => self.before.ends_with("ENV "),
        }
    }

    fn is_capitals(&self) -> bool {
        !self.name.contains(|c: char| c.is_ascii_lowercase())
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
