//! Tells a secret from a string that only speaks of one: a translation, a header's name, a test's stand-in.

use super::syntax::Link;
use super::{Assignment, is_between_strings};
use crate::secrets::looks::{self, SECRET_WORDS};
use crate::secrets::names::Meaning;
use crate::secrets::text::{BLANKS, Vocabulary, words};

impl Assignment<'_> {
    /// Whether a value names or describes a secret, rather than being one.
    pub(super) fn is_label(&self) -> bool {
        let value = self.value.text;
        if value.contains(BLANKS) {
            return !looks::is_passphrase(value)
                || self.value.link == Link::Colon && value.len() < 20;
        }
        if !value.contains(char::is_alphanumeric)
            || looks::is_setting_word(value)
            || is_between_strings(value)
        {
            return true;
        }
        if looks::has_digit(value) || looks::is_random(value) {
            return false;
        }
        let name = self.name.to_ascii_lowercase();
        let is_translation = !value.is_ascii()
            || !matches!(self.value.link, Link::Tight | Link::Equals | Link::Placed)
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
}

fn is_capitalised(value: &str) -> bool {
    let rest = value.strip_prefix(|c: char| c.is_ascii_uppercase());
    rest.is_some_and(|rest| rest.chars().all(|c| c.is_ascii_lowercase() || ":-'?.".contains(c)))
}
