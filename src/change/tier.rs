//! How much review a change calls for.

use crate::paths::{extension, file_name};
use crate::secrets::is_secret_file;
use crate::settings::Tier;

const SENSITIVE_WORDS: &str = "auth authn authz authentication authenticate authenticator authorization authorisation authorize \
    crypto cryptography jwt oauth oidc saml session token password passwd secret credential permission security";
const SENSITIVE_FOLDERS: [&str; 5] =
    [".github/workflows/", ".github/actions/", ".circleci/", ".buildkite/", ".swarm-review/"];
const CI_FILES: [&str; 5] = [
    ".gitlab-ci.yml",
    "Jenkinsfile",
    "azure-pipelines.yml",
    ".travis.yml",
    "bitbucket-pipelines.yml",
];

pub(super) fn assess(files: usize, lines: usize, sensitive: bool) -> Tier {
    match (sensitive, files, lines) {
        (false, ..=20, ..=10) => Tier::Trivial,
        (false, ..=20, ..=100) => Tier::Lite,
        _ => Tier::Full,
    }
}

pub(super) fn is_sensitive(path: &str) -> bool {
    let is_sensitive_word = |word: &String| {
        SENSITIVE_WORDS
            .split(' ')
            .any(|known| word == known || word.strip_suffix('s') == Some(known))
    };
    is_secret_file(path)
        || file_name(path).starts_with(".env")
        || extension(path) == "pem"
        || CI_FILES.contains(&file_name(path))
        || SENSITIVE_FOLDERS.iter().any(|folder| path.starts_with(folder))
        || words(path).iter().any(is_sensitive_word)
}

/// `src/JWTAuthService.java` gives `src`, `jwt`, `auth`, `service` and `java`.
fn words(path: &str) -> Vec<String> {
    let letters: Vec<char> = path.chars().collect();
    let mut words = vec![String::new()];
    for (at, letter) in letters.iter().enumerate() {
        let is_lower = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
        let starts_word =
            letter.is_uppercase() && (is_lower(at.wrapping_sub(1)) || is_lower(at + 1));
        if starts_word || !letter.is_alphabetic() {
            words.push(String::new());
        }
        if let (true, Some(word)) = (letter.is_alphabetic(), words.last_mut()) {
            word.extend(letter.to_lowercase());
        }
    }
    words
}
