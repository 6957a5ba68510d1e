//! Where a task's work begins.

use git2::Oid;

use crate::error::{Error, Result};
use crate::git::{Fork, Repo};

pub(super) struct Base {
    /// A commit, or the empty tree.
    pub id: Oid,
    /// The revision that it was taken from.
    pub target: Option<String>,
}

impl Base {
    /// The merge base with the revision that `diff` names, which is that revision itself if HEAD has it.
    pub fn given(repo: &Repo, diff: &str) -> Result<Self> {
        let diff = diff.trim();
        let (target, head) =
            (diff.split_once("...")).or(diff.split_once("..")).unwrap_or((diff, ""));
        let ends_elsewhere =
            !head.is_empty() && repo.resolve(head)?.commit != repo.resolve("HEAD")?.commit;
        if ends_elsewhere || ["", "staged", "unstaged"].contains(&target) || target.ends_with("^!")
        {
            return Err(Error::new(
                format!("`{diff}` is no base for a task, whose work always ends at the work tree"),
                "Name the branch or commit that the task began from, such as `main` or `HEAD~3`.",
            ));
        }
        Self::at(repo, repo.fork_from(target, "HEAD")?.commit, target.to_owned())
    }

    /// The merge base with the default branch. It is never a guess, which could leave committed work unread.
    pub fn usual(repo: &Repo) -> Result<Self> {
        if repo.with(|repository| Ok(repository.references()?.next().is_none()))? {
            let id = repo.empty_tree()?;
            return Ok(Self { id, target: None });
        }
        match repo.fork()? {
            Fork::At { branch, base } => Self::at(repo, base.commit, branch),
            Fork::NoRemote => Err(Error::new(
                "cannot tell which commits are the task's: this is the default branch, and it has no remote",
                "Name the last commit before the task's work with --diff: `HEAD~2` if it made two commits, or `HEAD` if it made none.",
            )),
            Fork::Unknown => Err(Error::new(
                "cannot tell where the task left the default branch",
                "Name the branch or commit that the task began from with --diff.",
            )),
        }
    }

    fn at(repo: &Repo, commit: Option<Oid>, target: String) -> Result<Self> {
        Ok(Self { id: commit.map_or_else(|| repo.empty_tree(), Ok)?, target: Some(target) })
    }
}
