//! Turns the index or the work tree into a git tree.
//!
//! libgit2 skips clean filters and misreads sparse checkouts, so `git` does this, on a copy of the index.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::Oid;

use super::repo::{Repo, file_with, output_of};
use super::untracked::UntrackedFiles;
use crate::error::{Error, Result};
use crate::settings::Untracked;

pub(super) struct IndexCopy<'a> {
    repo: &'a Repo,
    variables: Vec<(&'static str, PathBuf)>,
}

impl<'a> IndexCopy<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        let root = repo.work_tree()?;
        let (scratch, objects) = repo.scratch()?;
        let index = std::env::var_os("GIT_INDEX_FILE")
            .map_or_else(|| repo.git_dir().join("index"), |path| root.join(path));
        let copy = scratch.join("index");
        match copy_with_time(&index, &copy) {
            Err(why) if why.kind() != ErrorKind::NotFound => Err(Error::file("copy", &index, why)),
            _ => Ok(Self {
                repo,
                variables: objects.into_iter().chain([("GIT_INDEX_FILE", copy)]).collect(),
            }),
        }
    }

    fn git(&self) -> Command {
        let mut git = self.repo.git();
        git.envs(self.variables.iter().cloned());
        for setting in ["core.splitIndex=false", "core.safecrlf=false", "core.hooksPath=/dev/null"]
        {
            git.args(["-c", setting]);
        }
        git
    }

    /// Adds the work tree's edits and the chosen untracked files. Returns the names of the others.
    pub fn add_edits(&self, untracked: Untracked) -> Result<Vec<String>> {
        if untracked == Untracked::All {
            return output_of(self.git().args(["add", "--all"])).map(|_| Vec::new());
        }
        output_of(self.git().args(["add", "--update"]))?;
        let files = UntrackedFiles::list(self.repo.work_tree()?, || self.git())?;
        if untracked == Untracked::None {
            return Ok(files.source_names().chain(files.others.iter().cloned()).collect());
        }
        if !files.source.is_empty() {
            let add = ["update-index", "--add", "--remove", "-z", "--stdin"];
            output_of(self.git().args(add).stdin(file_with(&files.source.join(&0))?))?;
        }
        Ok(files.others)
    }

    pub fn tree(&self) -> Result<Oid> {
        let id = output_of(self.git().args(["write-tree", "--missing-ok"])).map_err(|error| {
            match output_of(self.git().args(["ls-files", "--unmerged"])) {
                Ok(unmerged) if !unmerged.is_empty() => Error::new(
                    "the index has unresolved conflicts",
                    "Resolve them and `git add` the files, or review the work tree with `swarm-review HEAD`.",
                ),
                _ => error,
            }
        })?;
        self.repo.object_id(&id)
    }
}

/// git compares a file's time with the index's own to notice an edit made in the same instant.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let modified = fs::metadata(from)?.modified()?;
    fs::write(to, fs::read(from)?)?;
    File::options().write(true).open(to)?.set_modified(modified)
}
