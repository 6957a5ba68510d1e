//! One version of the repository's files: the disk, or a tree.

use std::path::Path;

use git2::Oid;

use crate::error::{Error, Result};
use crate::files::read_bytes;
use crate::git::{LARGEST_FILE, Repo};
use crate::text::document;

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Disk(&'a Path),
    Tree(&'a Repo, Option<Oid>),
}

impl Origin<'_> {
    fn bytes(self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            // A link could lead to any file of the user's, so only real files under the root count.
            Self::Disk(root) => {
                let (file, real) = (root.join(path), root.canonicalize().ok());
                let is_real =
                    file.is_file() && file.canonicalize().ok() == real.map(|root| root.join(path));
                is_real.then(|| read_bytes(&file)).transpose()
            }
            Self::Tree(repo, tree) => {
                let content = repo.file(tree, path).map(|id| repo.content(id, LARGEST_FILE));
                Ok(content.transpose()?.map(|content| content.bytes().to_vec()))
            }
        }
    }

    pub fn read(self, path: &str) -> Result<Option<String>> {
        Ok(self.bytes(path)?.as_deref().map(document))
    }

    /// A file whose being passed over would go unnoticed. Empty if there is none.
    pub fn setting_bytes(self, path: &str) -> Result<Vec<u8>> {
        match self.bytes(path)? {
            None if self.has(path) => Err(Error::new(
                format!("{path} is a link or a folder, which is not followed"),
                "Put the file itself there.",
            )),
            bytes => Ok(bytes.unwrap_or_default()),
        }
    }

    pub fn setting_text(self, path: &str) -> Result<String> {
        Ok(document(&self.setting_bytes(path)?))
    }

    pub fn has(self, path: &str) -> bool {
        match self {
            Self::Disk(root) => root.join(path).symlink_metadata().is_ok(),
            Self::Tree(repo, tree) => repo.entry(tree, path).is_some(),
        }
    }

    /// The names of the files directly in `folder`.
    pub fn names_in(self, folder: &str) -> Vec<String> {
        match self {
            Self::Disk(root) => {
                let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
                entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
            }
            Self::Tree(repo, tree) => {
                let paths = repo.list(tree, &format!("{folder}/")).files.into_keys();
                let names = paths.map(|path| path[folder.len() + 1..].to_owned());
                names.filter(|name| !name.contains('/')).collect()
            }
        }
    }
}
