//! What the repository says about its own review: settings, reviewers, rules and dismissals.

use std::collections::BTreeSet;
use std::path::Path;

use git2::Oid;

use crate::change::{Change, Paths, Range, Repo, clip, folders};
use crate::error::{Error, Result};
use crate::settings::{
    DISMISSALS_FILE, Dismissal, Dismissals, PolicySource, REPOSITORY_FILE, RepositorySettings,
    document, glob_set, read_text,
};
use crate::store::digest;

const RULE_FILES: [&str; 4] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md", "coding-standards.md"];
const LARGEST_RULE_FILE: usize = 12_000;

/// The repository's files, as the party that we trust has them.
#[derive(Clone, Copy)]
pub(super) enum Files<'a> {
    Disk(&'a Path),
    Tree(&'a Repo, Option<Oid>),
    /// The disk, as `git switch` would leave it after going between these two trees.
    Switched {
        repo: &'a Repo,
        root: &'a Path,
        from: Option<Oid>,
        to: Option<Oid>,
    },
}

/// Where one file is read.
enum Place<'a> {
    Disk(&'a Path),
    Tree(&'a Repo, Option<Oid>),
}

impl<'a> Files<'a> {
    pub fn trusted(repo: &'a Repo, range: &Range, source: PolicySource) -> Self {
        match (source, repo.root()) {
            (PolicySource::WorkTree, Some(root)) => Self::Disk(root),
            (PolicySource::Head, Some(root)) => Self::Switched {
                from: repo.resolve("HEAD").ok().and_then(|head| head.tree),
                to: range.head.tree,
                repo,
                root,
            },
            (PolicySource::Head, None) => Self::Tree(repo, range.head.tree),
            _ => Self::Tree(repo, range.target),
        }
    }

    fn place(self, path: &str) -> Place<'a> {
        match self {
            Self::Disk(root) => Place::Disk(root),
            Self::Tree(repo, tree) => Place::Tree(repo, tree),
            Self::Switched { repo, root, from, to } => {
                match repo.entry(from, path) == repo.entry(to, path) {
                    true => Place::Disk(root),
                    false => Place::Tree(repo, to),
                }
            }
        }
    }

    pub fn read(self, path: &str) -> Result<Option<String>> {
        match self.place(path) {
            // A link could lead to any file of the user's, so only real files under the root count.
            Place::Disk(root) => {
                let is_real = |file: &Path| {
                    file.is_file()
                        && file.canonicalize().ok()
                            == root.canonicalize().ok().map(|root| root.join(path))
                };
                Some(root.join(path))
                    .filter(|file| is_real(file))
                    .map(|file| read_text(&file))
                    .transpose()
            }
            Place::Tree(repo, tree) => {
                Ok(repo.file(tree, path).map(|id| repo.blob(id, document)).transpose()?)
            }
        }
    }

    /// The names of the files directly in `folder`, in order.
    pub fn names_in(self, folder: &str) -> BTreeSet<String> {
        match self {
            Self::Disk(root) => std::fs::read_dir(root.join(folder))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect(),
            Self::Tree(repo, tree) => {
                let prefix = format!("{folder}/");
                let paths = repo.list(tree, &prefix).files.into_keys();
                paths
                    .filter_map(|path| {
                        Some(
                            path.strip_prefix(&prefix)
                                .filter(|name| !name.contains('/'))?
                                .to_owned(),
                        )
                    })
                    .collect()
            }
            Self::Switched { repo, root, to, .. } => [Self::Disk(root), Self::Tree(repo, to)]
                .into_iter()
                .flat_map(|files| files.names_in(folder))
                .filter(|name| self.exists(&format!("{folder}/{name}")))
                .collect(),
        }
    }

    fn exists(self, path: &str) -> bool {
        match self.place(path) {
            Place::Disk(root) => root.join(path).symlink_metadata().is_ok(),
            Place::Tree(repo, tree) => repo.entry(tree, path).is_some(),
        }
    }

    pub fn settings(self) -> Result<RepositorySettings> {
        RepositorySettings::parse(&self.setting_file(REPOSITORY_FILE)?.unwrap_or_default())
    }

    pub fn dismissals(self) -> Result<Vec<Dismissal>> {
        Ok(Dismissals::parse(&self.setting_file(DISMISSALS_FILE)?.unwrap_or_default())?.entries)
    }

    /// Like [`Self::read`], for a file whose being passed over would go unnoticed.
    pub fn setting_file(self, path: &str) -> Result<Option<String>> {
        match self.read(path)? {
            None if self.exists(path) => Err(Error::new(
                format!("{path} is a link or a folder, which is not followed"),
                "Put the file itself there.",
            )),
            text => Ok(text),
        }
    }

    /// The rule files in the folders of the changed files, outermost first.
    pub fn rules(self, change: &Change) -> Result<Vec<Rule>> {
        let mut rules: Vec<Rule> = Vec::new();
        for folder in change.diffs().flat_map(|diff| folders(&diff.path)).collect::<BTreeSet<_>>() {
            for path in RULE_FILES.map(|name| format!("{folder}{name}")) {
                let Some(text) =
                    self.read(&path)?.filter(|_| change.paths.withheld(&path).is_none())
                else {
                    continue;
                };
                let whole = text.trim();
                let text = clip(&change.masker.mask(whole), LARGEST_RULE_FILE).into_owned();
                if !text.is_empty()
                    && !rules.iter().any(|rule| rule.folder == folder && rule.text == text)
                {
                    rules.push(Rule {
                        folder: folder.to_owned(),
                        digest: digest([&text]),
                        is_cut: whole.len() > LARGEST_RULE_FILE,
                        path,
                        text,
                    });
                }
            }
        }
        Ok(rules)
    }
}

pub(super) struct Rule {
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

pub(super) fn paths_of(settings: &RepositorySettings) -> Result<Paths> {
    Ok(Paths {
        ignored: glob_set(&settings.ignore, REPOSITORY_FILE)?,
        sensitive: glob_set(&settings.sensitive, REPOSITORY_FILE)?,
    })
}
