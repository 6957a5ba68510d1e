//! The repository's written rules for reviewers.

use std::collections::BTreeSet;

use super::files::PolicyFiles;
use crate::change::Change;
use crate::error::{Error, Result};
use crate::paths::{file_name, folders};
use crate::text::{clip, digest};

const RULE_FILES: [&str; 4] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md", "coding-standards.md"];
const LARGEST_RULE_FILE: usize = 12_000;

pub struct Rule {
    folder: String,
    pub path: String,
    pub text: String,
    pub digest: String,
    pub is_cut: bool,
}

impl Rule {
    pub fn covers(&self, path: &str) -> bool {
        path.starts_with(&self.folder)
    }
}

pub(super) fn is_rule_file(path: &str) -> bool {
    RULE_FILES.contains(&file_name(path))
}

/// The rule files in the folders of the changed files, outermost first.
pub(super) fn read(files: PolicyFiles, change: &Change) -> Result<Vec<Rule>> {
    let mut rules: Vec<Rule> = Vec::new();
    for folder in change.diffs().flat_map(|diff| folders(&diff.path)).collect::<BTreeSet<_>>() {
        for path in RULE_FILES.map(|name| format!("{folder}{name}")) {
            let whole = files.origin(&path).read(&path)?;
            if whole.is_some() && change.paths.is_ignored_only_by_change(&path) {
                return Err(Error::new(
                    format!("the change ignores {path}, which holds rules for its own review"),
                    "Land the `ignore` setting first, in a change of its own.",
                ));
            }
            let whole = whole.filter(|_| change.paths.withheld(&path).is_none());
            let whole = whole.as_deref().unwrap_or_default().trim();
            let text = clip(&change.masker.mask_trusted(whole), LARGEST_RULE_FILE).into_owned();
            let is_copy = rules.iter().any(|rule| rule.folder == folder && rule.text == text);
            if !text.is_empty() && !is_copy {
                let (digest, is_cut) = (digest([&text]), whole.len() > LARGEST_RULE_FILE);
                rules.push(Rule { folder: folder.to_owned(), path, text, digest, is_cut });
            }
        }
    }
    Ok(rules)
}
