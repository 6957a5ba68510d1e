//! What a name says about the value that it is given.

use super::text::{Vocabulary, words};

/// A name that holds none of these says nothing, so the scan looks for them alone.
pub(super) const STEMS: [&str; 7] = ["pass", "pw", "secret", "token", "key", "auth", "credential"];

const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const SHORT_PASSWORDS: Vocabulary = Vocabulary(
    "pass pwd pw passcode dbpass storepass keypass requirepass masterauth rootpw bindpw sshpass",
);
/// A compiler has passes too.
const OTHER_PASSES: Vocabulary =
    Vocabulary("render first second last next current single multi high low band by should");
const SECRET_KEYS: Vocabulary = Vocabulary(
    "api secret access private auth signing encryption master account license subscription",
);
const SECRET_TOKENS: Vocabulary =
    Vocabulary("api access auth oauth bearer refresh bot secret private admin");
const COMPOUNDS: Vocabulary =
    Vocabulary("apikey secretkey accesskey privatekey authtoken accesstoken apitoken");
const PUBLIC: Vocabulary = Vocabulary("public pub publishable");
/// Endings that leave the meaning as it was: `SECRET_KEY_BASE`, `password_prod`.
const SUFFIXES: Vocabulary =
    Vocabulary("value base b hex str string prod production dev staging live");

/// Ordered by how surely the value is a secret.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    /// `key`, `token_url`: only a generated value is a secret.
    Hint,
    /// `token`, `auth`: parsers and settings use these too.
    Token,
    /// `api_key`, `client_secret`.
    Key,
    Password,
}

impl Meaning {
    /// English names end in what they name: `password_label` is a label.
    pub fn of(name: &str) -> Option<Self> {
        let mut words: Vec<_> = words(name).collect();
        while words
            .pop_if(|word| SUFFIXES.has(word) || word.starts_with(|c: char| c.is_ascii_digit()))
            .is_some()
        {}
        let last = words.pop()?.to_ascii_lowercase();
        let before = words.last().copied().unwrap_or_default();
        // The working directory, a country, a layer of a network.
        let is_other =
            ["PWD", "PW"].contains(&name) || last == "pw" && name.ends_with(char::is_numeric);
        Some(match last.as_str() {
            _ if before.eq_ignore_ascii_case("hashed") => return None,
            _ if PASSWORDS.iter().any(|password| last.ends_with(password)) => Self::Password,
            _ if SHORT_PASSWORDS.has(&last) && !OTHER_PASSES.has(before) && !is_other => {
                Self::Password
            }
            _ if last.ends_with("secret") || COMPOUNDS.has(&last) => Self::Key,
            "key" if SECRET_KEYS.has(before) => Self::Key,
            "token" if SECRET_TOKENS.has(before) => Self::Key,
            _ if words.iter().any(|word| PUBLIC.has(word)) => return None,
            "token" | "auth" | "authorization" | "credential" | "credentials" => Self::Token,
            "key" | "keys" | "tokens" | "secrets" | "passwords" => Self::Hint,
            "hash" | "sha" | "digest" | "id" => return None,
            _ if words.iter().any(|word| Vocabulary("password secret token key").has(word)) => {
                Self::Hint
            }
            _ => return None,
        })
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Token => "token",
            Self::Key | Self::Hint => "secret",
        }
    }
}
