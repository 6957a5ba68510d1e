//! What to review. This is the repository's to say, so it can pick no endpoint, key or program.

use globset::{GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::FailOn;
use super::file::parse_toml;
use crate::error::{Error, Result};
use crate::paths::glob;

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
    pub fn parse(text: &str) -> Result<Self> {
        parse_toml(REPOSITORY_FILE, text, |key| {
            let picks_a_model = ["provider", "model", "url", "command", "key", "roles", "fallback"];
            picks_a_model.iter().any(|word| key.to_lowercase().contains(word)).then_some(
                "A repository cannot choose who reviews it. Use a flag, a SWARM_REVIEW_* variable or your own swarm-review/config.toml.",
            )
        })
    }
}

/// Patterns as in `.gitignore`: one without a slash matches at any depth, and a folder covers all it holds.
pub fn glob_set(patterns: &[String], origin: &str) -> Result<GlobSet> {
    let invalid = |why: String| {
        Error::new(format!("{origin}: {why}"), "Write patterns such as `docs/` or `src/**/*.sql`.")
    };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        if pattern.starts_with('!') {
            return Err(invalid(format!("`{pattern}` is negated, which is not supported")));
        }
        let pattern = pattern.trim().trim_end_matches('/');
        for ending in ["/**", ""] {
            let glob = glob(pattern, ending);
            set.add(glob.map_err(|why| invalid(format!("`{pattern}`: {}", why.kind())))?);
        }
    }
    set.build().map_err(|why| invalid(why.to_string()))
}
