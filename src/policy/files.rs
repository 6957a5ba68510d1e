//! The files in which a repository has its say, as the party that we trust has them.

use std::collections::BTreeSet;
use std::path::Path;

use git2::Oid;

use crate::error::{Error, Result};
use crate::files::read_bytes;
use crate::git::{LARGEST_FILE, Range, Repo};
use crate::settings::{
    DISMISSALS_FILE, Dismissal, Dismissals, PolicySource, REPOSITORY_FILE, RepositorySettings,
};
use crate::text::document;

#[derive(Clone, Copy)]
pub enum PolicyFiles<'a> {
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
enum Origin<'a> {
    Disk(&'a Path),
    Tree(&'a Repo, Option<Oid>),
}

impl<'a> PolicyFiles<'a> {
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

    fn origin(self, path: &str) -> Origin<'a> {
        match self {
            Self::Disk(root) => Origin::Disk(root),
            Self::Tree(repo, tree) => Origin::Tree(repo, tree),
            Self::Switched { repo, root, from, to } => {
                match repo.entry(from, path) == repo.entry(to, path) {
                    true => Origin::Disk(root),
                    false => Origin::Tree(repo, to),
                }
            }
        }
    }

    pub fn read(self, path: &str) -> Result<Option<String>> {
        Ok(self.bytes(path)?.map(|bytes| document(&bytes)))
    }

    fn bytes(self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.origin(path) {
            // A link could lead to any file of the user's, so only real files under the root count.
            Origin::Disk(root) => {
                let (file, real) = (root.join(path), root.canonicalize().ok());
                let is_real = file.canonicalize().ok() == real.map(|root| root.join(path));
                (file.is_file() && is_real).then(|| read_bytes(&file)).transpose()
            }
            Origin::Tree(repo, tree) => {
                let content = repo.file(tree, path).map(|id| repo.content(id, LARGEST_FILE));
                Ok(content.transpose()?.map(|content| content.bytes().to_vec()))
            }
        }
    }

    /// The names of the files directly in `folder`, in order.
    pub fn names_in(self, folder: &str) -> BTreeSet<String> {
        let on_disk = |root: &Path| {
            let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
        };
        let in_tree = |repo: &Repo, tree| {
            let paths = repo.list(tree, &format!("{folder}/")).files.into_keys();
            paths.map(|path| path[folder.len() + 1..].to_owned()).filter(|name| !name.contains('/'))
        };
        match self {
            Self::Disk(root) => on_disk(root).collect(),
            Self::Tree(repo, tree) => in_tree(repo, tree).collect(),
            Self::Switched { repo, root, to, .. } => (on_disk(root).chain(in_tree(repo, to)))
                .filter(|name| self.exists(&format!("{folder}/{name}")))
                .collect(),
        }
    }

    fn exists(self, path: &str) -> bool {
        match self.origin(path) {
            Origin::Disk(root) => root.join(path).symlink_metadata().is_ok(),
            Origin::Tree(repo, tree) => repo.entry(tree, path).is_some(),
        }
    }

    pub fn settings(self) -> Result<RepositorySettings> {
        RepositorySettings::parse(&self.setting_file(REPOSITORY_FILE)?.unwrap_or_default())
    }

    pub fn dismissals(self) -> Result<Vec<Dismissal>> {
        Ok(Dismissals::parse(&self.setting_bytes(DISMISSALS_FILE)?.unwrap_or_default())?.entries)
    }

    /// Like [`Self::read`], for a file whose being passed over would go unnoticed.
    pub fn setting_file(self, path: &str) -> Result<Option<String>> {
        Ok(self.setting_bytes(path)?.map(|bytes| document(&bytes)))
    }

    pub fn setting_bytes(self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.bytes(path)? {
            None if self.exists(path) => Err(Error::new(
                format!("{path} is a link or a folder, which is not followed"),
                "Put the file itself there.",
            )),
            bytes => Ok(bytes),
        }
    }
}
