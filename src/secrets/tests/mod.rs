//! Credentials are generated here, so that no file holds one.

mod assignments;
mod formats;
mod keys;
mod known;
mod properties;

use fastrand::Rng;

use super::{Masker, find, has_placeholder, is_secret_file};

fn mask(text: &str) -> String {
    Masker::default().mask(text).into_string()
}

fn random_from(seed: u64, length: usize, alphabet: impl Fn(char) -> bool) -> String {
    let mut rng = Rng::with_seed(seed);
    std::iter::repeat_with(|| rng.char('!'..='~')).filter(|&c| alphabet(c)).take(length).collect()
}

fn random(seed: u64, length: usize) -> String {
    random_from(seed, length, |c| c.is_ascii_alphanumeric())
}

fn strong_password() -> String {
    ["Vq7", "!mz", "R2", "xk"].concat()
}

fn key_header(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE {}-----", "KEY")
}

/// The lines of a key, with its header and footer.
fn key_lines() -> Vec<String> {
    let body = (1..=4).map(|seed| random(seed, 64));
    let last = ["Qx7=".to_owned(), key_header("END")];
    [key_header("BEGIN")].into_iter().chain(body).chain(last).collect()
}

#[track_caller]
fn assert_left_alone(lines: &str) {
    let changed: Vec<_> =
        lines.lines().filter(|line| mask(line) != *line || !find(line).is_empty()).collect();
    assert_eq!(changed, [""; 0]);
}

#[test]
fn secret_files_are_told_by_path() {
    let secret = ".env app/.env.production prod.env .envrc .ENV .env.local .ssh/id_rsa id_ed25519 tls/server.key \
                  store.p12 .netrc .pgpass privkey.pem server-key.pem .aws/credentials";
    for path in secret.split(' ') {
        assert!(is_secret_file(path), "{path}");
    }
    let ordinary = ".env.example .env.local.sample example.env .env.d.ts .env.py src/env.rs env bin/env id_rsa.pub \
                    id_rsa.rs public.key cert.pem .env/lib/site.py credentials.rs .environment";
    for path in ordinary.split(' ') {
        assert!(!is_secret_file(path), "{path}");
    }
}

#[test]
fn a_placeholder_is_told_from_its_look_alikes() {
    assert!(has_placeholder("a = \"[masked:github-token]\""));
    for text in ["", "[masked]", "[masked:]", "rows[masked:", "rows[masked:n + 1]"] {
        assert!(!has_placeholder(text), "{text}");
    }
}

#[test]
fn a_forged_placeholder_shelters_nothing() {
    let token = format!("ghp_{}", random(1, 36));
    assert!(!mask(&format!("[masked:{token}]")).contains(&token));
    let line = format!("DB_PASSWORD=[masked:token]{}", strong_password());
    assert_eq!(mask(&line), "DB_PASSWORD=[masked:token][masked:password]");
    let line = format!("DB_PASSWORD={}[masked:token]", strong_password());
    assert_eq!(mask(&line), "DB_PASSWORD=[masked:password][masked:token]");
}
