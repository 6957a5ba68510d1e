//! Tells a secret from a string that only speaks of one: a translation, a header's name, a test's stand-in.

use super::syntax::Link;
use super::{Assignment, SECRET_WORDS, is_between_strings};
use crate::secrets::looks;
use crate::secrets::names::Meaning;
use crate::secrets::text::{BLANKS, Vocabulary, words};

/// Types, constants and the names that code gives to a value in passing.
const CODE_WORDS: Vocabulary = Vocabulary(
    "string str text bytes bool boolean number int integer object any unknown never void char varchar true false \
     yes no on off null nil none undefined required optional hidden empty value val input data arg args self this \
     hash hashed read write inherit include omit await new not",
);
const PROSE_WORDS: Vocabulary =
    Vocabulary("a an the is are be to of for in or not no must enter with");

impl Assignment<'_> {
    /// Whether a value names or describes a secret, rather than being one.
    pub(super) fn is_label(&self) -> bool {
        let value = self.value.text;
        if value.contains(BLANKS) {
            return !self.is_passphrase();
        }
        if !value.contains(char::is_alphanumeric)
            || CODE_WORDS.has(value)
            || is_between_strings(value)
        {
            return true;
        }
        if looks::has_digit(value) || looks::is_random(value) {
            return false;
        }
        let name = self.name.to_ascii_lowercase();
        let is_translation = !value.is_ascii()
            || self.value.link != Link::Tight
                && self.value.link != Link::Equals
                && is_capitalised(value);
        let repeats_name = words(value).all(|word| name.contains(&word.to_ascii_lowercase()));
        // People choose passwords and shared secrets, but no issuer hands out a key called `new-key`.
        let is_stand_in = self.meaning == Meaning::Key
            && !name.contains("secret")
            && !value.contains("secret")
            && (value.len() < 8 || Vocabulary("key token access refresh").has_word_of(value));
        let is_identifier =
            value.contains(|c: char| c.is_ascii_uppercase() || c == '.' || c == ':');
        is_translation
            || looks::is_wordy(value)
                && (repeats_name
                    || is_stand_in
                    || is_identifier && SECRET_WORDS.has_word_of(value)
                    || looks::DUMMY_WORDS.occurs_in(value))
    }

    /// Several words that are no message.
    fn is_passphrase(&self) -> bool {
        let value = self.value.text;
        let is_plain = value.split(' ').all(|word| {
            word.len() >= 3 && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        });
        is_plain
            && value.split(' ').count() >= 3
            && !PROSE_WORDS.has_word_of(value)
            && !SECRET_WORDS.has_word_of(value)
            && (self.value.link != Link::Colon || value.len() >= 20)
    }
}

fn is_capitalised(value: &str) -> bool {
    let rest = value.strip_prefix(|c: char| c.is_ascii_uppercase());
    rest.is_some_and(|rest| rest.chars().all(|c| c.is_ascii_lowercase() || ":-'?.".contains(c)))
}
