//! What to review. This is the repository's to say, so it can pick no endpoint, key or program.

use serde::Deserialize;

use super::FailOn;
use super::file::parse_toml;
use crate::error::Result;

pub const REPOSITORY_FILE: &str = ".swarm-review/config.toml";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RepositorySettings {
    pub reviewers: Option<Vec<String>>,
    /// Paths that no model sees.
    pub ignore: Vec<String>,
    /// Paths that call for the full tier.
    pub sensitive: Vec<String>,
    pub instructions: Option<String>,
    pub fail_on: Option<FailOn>,
}

impl RepositorySettings {
    /// These settings, with the edits made that lead from `before` to `after`.
    pub fn with_edits(self, before: Self, after: Self) -> Self {
        fn value<T: PartialEq>(own: T, before: T, after: T) -> T {
            if before == after { own } else { after }
        }
        let list = |mut own: Vec<String>, before: Vec<String>, after: Vec<String>| {
            own.retain(|entry| after.contains(entry) || !before.contains(entry));
            own.extend(after.into_iter().filter(|entry| !before.contains(entry)));
            own
        };
        Self {
            reviewers: value(self.reviewers, before.reviewers, after.reviewers),
            ignore: list(self.ignore, before.ignore, after.ignore),
            sensitive: list(self.sensitive, before.sensitive, after.sensitive),
            instructions: value(self.instructions, before.instructions, after.instructions),
            fail_on: value(self.fail_on, before.fail_on, after.fail_on),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        parse_toml(REPOSITORY_FILE, text, |key| {
            let picks_a_model = ["provider", "model", "url", "command", "key", "roles", "fallback"];
            picks_a_model.iter().any(|word| key.to_lowercase().contains(word)).then_some(
                "A repository cannot choose who reviews it. Use a flag, a SWARM_REVIEW_* variable or your own swarm-review/config.toml.",
            )
        })
    }
}
