//! Files such as `.pgpass` and `.netrc`, where a password is told by its place and may be any word.

use std::ops::Range;

use super::text::is_base64_char;
use super::{Alarm, Secret, keys, looks};

/// Adds the passwords in the text of a login file. There, the `secrets` found so far are no guesses either.
pub(super) fn scan(text: &str, secrets: &mut Vec<Secret>) {
    let mut ranges: Vec<_> =
        secrets.iter().filter(|it| it.kind != keys::KIND).map(|it| it.range.clone()).collect();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        ranges.extend(password_in(line.trim_end()).map(|it| start + it.start..start + it.end));
        start += line.len();
    }
    // A file of one word, such as Rails' `master.key`.
    let word = text.trim_end();
    if word.len() >= 20 && word.chars().all(|c| is_base64_char(c) || ".-_".contains(c)) {
        ranges.push(0..word.len());
    }
    ranges.retain(|range| !looks::DUMMY_WORDS.has_word_of(&text[range.clone()]));
    let secret = |range| Secret { range, kind: "password or key", alarm: Alarm::Certain };
    secrets.extend(ranges.into_iter().map(secret));
}

/// In `host:port:database:user:password`, `user:$hash` or `login user password word`.
pub(super) fn password_in(line: &str) -> Option<Range<usize>> {
    let words = line.split([' ', '\t']).filter(|word| !word.is_empty());
    let named = words.skip_while(|word| *word != "password").nth(1).filter(|word| *word != "=");
    let hash = || line.split_once(':').map(|it| it.1).filter(|it| looks::is_password_hash(it));
    let in_fields = || line.splitn(5, ':').nth(4).filter(|_| !line.contains([' ', '=']));
    let is_given = |password: &&str| {
        password.contains(char::is_alphanumeric) && !looks::is_reference(password)
    };
    let password = named.or_else(in_fields).filter(is_given).or_else(hash)?;
    let start = line.rfind(password).filter(|_| !line.starts_with('#'))?;
    Some(start..start + password.len())
}
