//! Credentials on added lines.

use super::file::{ALLOW, CheckedFile};
use crate::change::ChangedFile;
use crate::finding::{Finding, Severity};
use crate::paths::{file_name, is_prose, is_test};
use crate::secrets::{self, Credential, SecretFileKind};

/// The credentials on added lines, each with its value.
pub(super) fn added<'a>(file: &CheckedFile<'a>) -> impl Iterator<Item = (Credential, &'a str)> {
    let path = file.path();
    // Tests and docs are full of made-up passwords, but an issuer's format is real anywhere.
    let trusts_guesses = !is_test(path) && !is_prose(path) || secrets::is_secret_file(path);
    let found = secrets::find_values(path, file.text).into_iter();
    found.filter(move |(found, _)| {
        (found.certain || trusts_guesses)
            && (found.line..=found.end_line).any(|number| file.is_added(number))
    })
}

pub(super) fn check(file: &CheckedFile) -> Vec<Finding> {
    let mut added: Vec<_> = added(file).map(|(found, _)| found).collect();
    added.dedup();
    let finding = |found: Credential| {
        let words = [
            &format!("Hard-coded credential: {}", found.kind),
            "Anyone who can read the repository or its history can use it.",
            &format!(
                "Revoke it, take it out of the commits, and read it from the environment or a secret store. If it is a dummy, add `{ALLOW}` in a comment on its line."
            ),
        ];
        Finding {
            end_line: Some(found.end_line),
            ..file.finding(found.line, severity_of(&found), "security", words)
        }
    };
    added.into_iter().map(finding).collect()
}

/// A file such as `.p12` that is new or has new content. It has no lines to read.
pub(super) fn key_store(changed: &ChangedFile) -> Option<Finding> {
    let (path, id) = (changed.path(), changed.delta.new_side()?.id);
    let name = file_name(path).to_lowercase();
    // A trust store holds only certificates, and Android's debug key is made to be shared.
    let is_private = secrets::secret_file_kind(path) == Some(SecretFileKind::KeyStore)
        && !["trust", "cacerts", "debug."].iter().any(|word| name.contains(word));
    let is_new = changed.delta.old_side().is_none_or(|old| old.id != id);
    let words = [
        "Committed key store",
        "Anyone who can read the repository or its history has its keys, and can guess its password at leisure.",
        "Replace the keys, take the file out of the commits, and keep it in a secret store.",
    ];
    let severity = if is_test(path) { Severity::Warning } else { Severity::Critical };
    (is_private && is_new).then(|| Finding {
        line: None,
        end_line: None,
        ..CheckedFile::new(changed, "").finding(1, severity, "security", words)
    })
}

pub(super) fn severity_of(credential: &Credential) -> Severity {
    match credential.certain {
        true => Severity::Critical,
        false => Severity::Warning,
    }
}
