//! `linguist-generated` and `linguist-vendored`, as the base has them.
//!
//! libgit2 reads attributes from the work tree and the index, which the change controls.

use std::collections::BTreeSet;

use git2::Oid;
use globset::GlobMatcher;

use crate::git::Repo;
use crate::paths::{folders, glob};

const NAMES: [&str; 2] = ["linguist-generated", "linguist-vendored"];

/// In rising order of precedence.
pub(super) struct Attributes(Vec<Attribute>);

struct Attribute {
    folder: String,
    glob: GlobMatcher,
    name: &'static str,
    set: bool,
}

impl Attributes {
    pub fn read<'a>(repo: &Repo, base: Option<Oid>, paths: impl Iterator<Item = &'a str>) -> Self {
        let mut rules = Vec::new();
        for folder in paths.flat_map(folders).collect::<BTreeSet<_>>() {
            let file = repo.file(base, &format!("{folder}.gitattributes"));
            let text = file.and_then(|id| repo.raw_text(id)).unwrap_or_default();
            rules.extend(text.lines().flat_map(|line| parse(folder, line)));
        }
        Self(rules)
    }

    /// `Some(true)` if the path is marked as generated or vendored, `Some(false)` if it is marked as not.
    pub fn marks(&self, path: &str) -> Option<bool> {
        let value = |name| {
            let applies = |rule: &&Attribute| {
                rule.name == name
                    && path.strip_prefix(&rule.folder).is_some_and(|rest| rule.glob.is_match(rest))
            };
            self.0.iter().rev().find(applies).map(|rule| rule.set)
        };
        NAMES.into_iter().filter_map(value).max()
    }
}

fn parse(folder: &str, line: &str) -> Vec<Attribute> {
    let mut words = line.split_whitespace();
    let Some(pattern) = words.next().filter(|pattern| !pattern.starts_with('#')) else {
        return Vec::new();
    };
    let rule = |word: &str| {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        Some(Attribute {
            name: NAMES.into_iter().find(|known| *known == name.trim_start_matches(['-', '!']))?,
            set: !name.starts_with(['-', '!']) && value != "false",
            folder: folder.to_owned(),
            glob: glob(pattern, "").ok()?.compile_matcher(),
        })
    };
    words.filter_map(rule).collect()
}
