//! Files that hold nothing but secrets, told by their path.

use crate::paths::is_program;

const NAMES: &[&str] = &[
    ".dockercfg",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    "_netrc",
    ".pgpass",
    "pgpass.conf",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
];
const PATH_ENDINGS: &[&str] = &[
    "/.aws/credentials",
    "/.cargo/credentials",
    "/.cargo/credentials.toml",
    "/.docker/config.json",
    "/.gem/credentials",
    "/.kube/config",
];
const KEY_EXTENSIONS: &[&str] = &["key", "p8", "ppk"];
const STORE_EXTENSIONS: &[&str] = &["p12", "pfx", "jks", "keystore", "keytab", "kdbx"];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// Words that make a file a pattern for the real one.
const TEMPLATE_WORDS: &[&str] = &[
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults",
    "schema",
];

#[derive(Clone, Copy, PartialEq)]
pub enum SecretFileKind {
    /// A `.env` file, which also holds everyday settings.
    Environment,
    /// A key or passwords as text, such as `.netrc`.
    Logins,
    /// Keys in a binary format, such as `.p12`.
    KeyStore,
}

pub fn is_secret_file(path: &str) -> bool {
    secret_file_kind(path).is_some()
}

pub fn secret_file_kind(path: &str) -> Option<SecretFileKind> {
    let path = format!("/{}", path.to_ascii_lowercase());
    let name = path.rsplit('/').next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_word = |words: &[&str]| name.split(['.', '-', '_']).any(|word| words.contains(&word));
    // A name must not be able to keep source from review.
    if is_program(name) || extension == "md" || has_word(TEMPLATE_WORDS) {
        return None;
    }
    let is_env = ["env", "envrc", "flaskenv"].contains(&extension)
        || [".env.", ".env-", ".env_", ".envrc."].iter().any(|start| name.starts_with(start))
        || [".dev.vars", ".secrets"].contains(&name);
    let is_key = KEY_EXTENSIONS.contains(&extension)
        || SSH_KEYS.iter().any(|start| name.starts_with(start))
        || (extension == "pem" && has_word(&["key", "private", "privkey"]));
    let is_login =
        NAMES.contains(&name) || PATH_ENDINGS.iter().any(|ending| path.ends_with(ending));
    let is_private = !has_word(&["pub", "public"]);
    match () {
        () if is_env => Some(SecretFileKind::Environment),
        () if is_private && STORE_EXTENSIONS.contains(&extension) => Some(SecretFileKind::KeyStore),
        () => (is_login || is_private && is_key).then_some(SecretFileKind::Logins),
    }
}
