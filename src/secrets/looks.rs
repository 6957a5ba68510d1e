//! What a value looks like: generated, made up for an example, or a reference to the real one.

use super::placeholder;
use super::text::{Vocabulary, is_word_char, leading, words};

pub(super) const DUMMY_WORDS: Vocabulary = Vocabulary(
    "example sample dummy fake mock test your placeholder changeme change-me change_me replace redacted invalid \
     wrong xxxx **** ...",
);
/// Parts of well-known samples that do not say in plain words that they are samples.
const SAMPLES: [&str; 9] = [
    "Eby8vdM02xNOcqFl",         // The Azure storage emulator's key
    "C2y6yDjf5/R+ob0N",         // The Cosmos DB emulator's key
    "JBSWY3DPEHPK3PXP",         // The seed in manuals for one-time passwords
    "eyJzdWIiOiIxMjM0NTY3ODkw", // The claims of the sample JWT
    "hbGciOiJub25l",            // A JWT without a signature
    "cGFzc3dvcm",               // "password", "user:", "username" and "secret" in Base64
    "dXNlcjp",
    "dXNlcm5hbW",
    "c2VjcmV0",
];
/// What people type when any password will do.
const STOCK_PASSWORDS: Vocabulary = Vocabulary(
    "pass p@ss p4ss pa55 pa$$ pwd secret s3cr3t s3cret secure admin root guest user hunter2 letmein qwerty \
     foo 123 postgres mysql redis mongo minio rabbit default local demo",
);

/// Types, constants, the states of a switch, and the names that code gives to a value in passing.
const SETTING_WORDS: Vocabulary = Vocabulary(
    "string str text bytes bool boolean number int integer object any unknown never void char varchar true false \
     yes no on off null nil none undefined required optional hidden empty value val input data arg args self this \
     hash hashed read write inherit include omit await new not set unset enabled disabled configured unconfigured \
     needed used unused production development localhost",
);
pub(super) const PROSE_WORDS: Vocabulary =
    Vocabulary("a an the is are be to of for in or not no must enter with");
pub(super) const SECRET_WORDS: Vocabulary = Vocabulary(
    "password passwd passphrase pass pwd pw secret token key auth credential credentials",
);

/// Random characters fall apart into far shorter "words" than anything that people write.
pub(super) fn is_random(value: &str) -> bool {
    let (mut count, mut length, mut parts) = (0, 0, 0);
    for part in value.split(|c: char| !c.is_ascii_alphanumeric()) {
        count += words(part).count();
        length += part.len();
        parts += usize::from(!part.is_empty());
    }
    // Separators alone make short words too, as in `en-US.utf-8`.
    length >= 12 && length * 2 < count * 7 && length >= parts * 5
}

/// Long, random, and neither a hash nor a UUID: a secret even where no name says so.
pub(super) fn is_generated_key(value: &str) -> bool {
    value.len() >= 20
        && value.chars().all(|c| is_word_char(c) || "+/=-.~".contains(c))
        && has_both_cases(value)
        && is_random(value)
}

/// What a password manager makes. Its symbols can pass for a call or a variable, but its letters form no words.
pub(super) fn is_generated_password(value: &str) -> bool {
    let letters_and_digits = value.chars().filter(char::is_ascii_alphanumeric).count();
    value.len() >= 12
        && value.chars().all(|c| is_word_char(c) || "!@#$%^&*()-=+/".contains(c))
        && !value.ends_with(')')
        && has_both_cases(value)
        && letters_and_digits < words(value).count() * 3
}

fn has_both_cases(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_uppercase())
        && value.contains(|c: char| c.is_ascii_lowercase())
}

pub(super) fn is_hex(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_hexdigit())
}

pub(super) fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

pub(super) fn mixes_letters_and_digits(value: &str) -> bool {
    has_digit(value) && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// Only letters, and the marks that join words into a name.
pub(super) fn is_wordy(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphabetic() || "_-.:/".contains(c)) && !is_random(value)
}

/// Mostly repeats and runs, such as `aaaa` and `1234`.
pub(super) fn is_predictable(value: &str) -> bool {
    let pairs = value.bytes().zip(value.bytes().skip(1));
    pairs.filter(|(a, b)| b.wrapping_sub(*a) <= 1).count() * 2 > value.len()
}

pub(super) fn is_dummy(value: &str) -> bool {
    DUMMY_WORDS.occurs_in(value)
        || is_predictable(value)
        || SAMPLES.iter().any(|sample| value.contains(sample))
}

pub(super) fn is_stock_password(value: &str) -> bool {
    STOCK_PASSWORDS.occurs_in(value)
}

/// Whether a password or key of no known format is convincing enough for an alarm.
pub(super) fn is_convincing(value: &str) -> bool {
    let is_strong_password = value.len() >= 8
        && has_digit(value)
        && value.contains(|c: char| c.is_ascii_lowercase())
        && value.contains(|c: char| c.is_ascii_uppercase() || "!@#%^&*".contains(c))
        && !is_stock_password(value);
    // Issuers mark the keys that are meant to be shipped to browsers.
    let is_public = ["pk_", "pk.", "pub"].iter().any(|mark| value.starts_with(mark));
    (is_strong_password || (value.len() >= 16 && is_random(value)))
        && value.chars().all(|c| c.is_ascii_graphic())
        && !is_public
        // A whole JWT is judged as a format, and a part of one opens nothing.
        && !value.contains("eyJ")
        && !is_dummy(value)
}

/// `${VAR}`, `{{ name }}`, `%s`, `<password>` and the like: the secret is somewhere else.
pub(super) fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix(['$', '%', '@']).is_some_and(|rest| {
        let name = leading(rest, is_word_char);
        let is_name = !name.is_empty() && (name.len() < 3 || is_wordy(name) || name.contains('_'));
        is_name && rest[name.len()..].chars().next().is_none_or(|c| "%@.:[/-$".contains(c))
    });
    let has_field = value.split_once('{').is_some_and(|(_, rest)| {
        rest.split_once('}').is_some_and(|(field, _)| field.len() < 3 || !is_random(field))
    });
    is_variable
        || has_field
        || ["${", "$(", "{{", "#{", "%(", "<%", "\\(", "%s"]
            .iter()
            .any(|mark| value.contains(mark) && !is_random(value))
        || value.starts_with("${")
        || (value.starts_with('<') && value.contains('>'))
        || (value.starts_with('[') && value.ends_with(']'))
        || (value.starts_with("__") && value.ends_with("__"))
}

/// `disabled`, `not-set`.
pub(super) fn is_setting_word(value: &str) -> bool {
    is_wordy(value) && words(value).all(|word| SETTING_WORDS.has(word))
}

/// Several words that are no message.
pub(super) fn is_passphrase(value: &str) -> bool {
    let is_plain = value.split(' ').all(|word| {
        word.len() >= 3 && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    });
    is_plain
        && value.split(' ').count() >= 3
        && !PROSE_WORDS.has_word_of(value)
        && !SECRET_WORDS.has_word_of(value)
}

/// `os.system(cmd)`, `row["name"]`, `$(command)`: code, which has to stay open to review.
pub(super) fn is_call(value: &str) -> bool {
    let is_call = |[open, close]: [char; 2]| {
        value.split_once(open).is_some_and(|(callee, rest)| {
            callee.ends_with(|c| is_word_char(c) || "$! ".contains(c))
                && rest.contains(close)
                && !rest.starts_with(&placeholder::OPENING[1..])
        })
    };
    [['(', ')'], ['[', ']']].into_iter().any(is_call) && !is_generated_password(value)
}

/// As `htpasswd` writes one.
pub(super) fn is_password_hash(value: &str) -> bool {
    value.starts_with("{SHA}") || value.starts_with('$') && value.matches('$').count() >= 3
}

/// A package's version or a numeric constant.
pub(super) fn is_version_or_constant(value: &str) -> bool {
    let version = value.trim_start_matches(['^', '~', '=', '>', 'v']);
    let is_version =
        version.contains('.') && version.chars().all(|c| c.is_ascii_digit() || c == '.');
    is_version || value.strip_prefix("0x").is_some_and(|digits| digits.len() <= 8 && is_hex(digits))
}

/// A path or an address.
pub(super) fn is_location(value: &str) -> bool {
    value.contains("://")
        || ["./", "../", "~/", "arn:"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && !is_random(value))
}
