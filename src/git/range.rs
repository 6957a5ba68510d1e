//! From what the user typed to the two trees that it means.

use git2::Oid;

use super::repo::Repo;
use super::revision::Side;
use super::uncommitted::IndexCopy;
use crate::error::Result;
use crate::settings::{ChangeSpec, Push};

#[derive(Debug, Clone, Default)]
pub struct Range {
    pub base: Side,
    pub head: Side,
    /// The tree that the change is aimed at: `A` itself in `A...B`, and otherwise the base.
    pub target: Option<Oid>,
    /// The branch that the head is on.
    pub branch: Option<String>,
    /// The head is not the tree of its commit.
    pub uncommitted: bool,
    /// Untracked files and folders that were left out.
    pub untracked: Vec<String>,
    /// The change's own commits, newest first, up to [`MOST_COMMITS`].
    pub commits: Vec<Oid>,
    /// All the commits that a push sends, each before its parents. Empty for any other change.
    pub pushed: Vec<Oid>,
}

const MOST_COMMITS: usize = 30;

impl Range {
    pub fn resolve(repo: &Repo, spec: &ChangeSpec, untracked: bool) -> Result<Self> {
        fn or_head(name: &str) -> &str {
            if name.is_empty() { "HEAD" } else { name }
        }
        let mut range = match spec {
            ChangeSpec::Branch(target, head) => {
                let (target, tip) =
                    (repo.resolve_base(or_head(target))?, repo.resolve(or_head(head))?);
                let base = match target.tree {
                    Some(_) => repo.merge_base(&target, &tip)?,
                    None => Side::empty(),
                };
                Self { target: target.tree, ..Self::of_commits(repo, base, tip, or_head(head)) }
            }
            ChangeSpec::Between(base, head) => {
                let base = repo.resolve_base(or_head(base))?;
                Self::of_commits(repo, base, repo.resolve(or_head(head))?, or_head(head))
            }
            ChangeSpec::Commit(commit) => {
                let head = repo.resolve(commit)?;
                Self::of_commits(repo, repo.resolve_base(&format!("{commit}^"))?, head, commit)
            }
            ChangeSpec::Push(push) => Self::of_push(repo, push)?,
            _ => Self::of_uncommitted(repo, spec, untracked)?,
        };
        range.commits = match range.head.commit {
            Some(head) if range.pushed.is_empty() => {
                repo.commits(range.base.commit, head, MOST_COMMITS)
            }
            _ => range.pushed.iter().copied().take(MOST_COMMITS).collect(),
        };
        range.with_objects(repo)
    }

    /// Fetches what a partial clone lacks of the change.
    fn with_objects(self, repo: &Repo) -> Result<Self> {
        if let (true, Some(head)) = (repo.is_partial_clone(), self.head.tree) {
            let base = self.base.tree.map_or_else(|| repo.empty_tree(), Ok)?;
            // What is still missing afterwards fails file by file.
            let _ = repo.fetch_missing(&base.to_string(), &head.to_string());
        }
        Ok(self)
    }

    fn of_commits(repo: &Repo, base: Side, head: Side, head_name: &str) -> Self {
        Self {
            target: base.tree,
            branch: branch_of(repo, head_name, &head),
            base,
            head,
            ..Self::default()
        }
    }

    fn of_push(repo: &Repo, push: &Push) -> Result<Self> {
        let (head, pushed) = (repo.resolve(&push.commit)?, repo.pushed_commits(push)?);
        let (base, target) = match pushed.is_empty() {
            true => (head.clone(), head.tree),
            false => repo.base_of_push(&pushed)?,
        };
        Ok(Self {
            // Without a local branch, the remote's tells this work from other work.
            branch: branch_of(repo, &push.local_ref, &head).or(Some(push.remote_ref.clone())),
            head: Side { label: format!("{} ({})", push.name(), head.label), ..head },
            base,
            target,
            pushed,
            ..Self::default()
        })
    }

    fn of_uncommitted(repo: &Repo, spec: &ChangeSpec, untracked: bool) -> Result<Self> {
        let last_commit = repo.find("HEAD")?.unwrap_or_else(Side::empty);
        let resting = |tree, label: &str| Side {
            tree: Some(tree),
            commit: last_commit.commit,
            label: label.into(),
        };
        let named_base = match spec {
            ChangeSpec::Since(revision) => Some(repo.resolve_base(revision)?),
            _ => None,
        };
        let index = IndexCopy::new(repo)?;
        let target = named_base.as_ref().unwrap_or(&last_commit).tree;
        let base = match spec {
            ChangeSpec::Unstaged => resting(index.tree()?, "the index"),
            _ => named_base.unwrap_or_else(|| last_commit.clone()),
        };
        let head = if *spec == ChangeSpec::Staged {
            resting(index.tree()?, "the index")
        } else {
            index.add_edits(untracked)?;
            resting(index.tree()?, "the work tree")
        };
        let uncommitted = head.tree != last_commit.tree;
        let is_last_commit = !uncommitted && base.commit != last_commit.commit;
        Ok(Self {
            branch: branch_of(repo, "HEAD", &last_commit),
            untracked: index.untracked()?,
            head: if is_last_commit { last_commit } else { head },
            base,
            target,
            uncommitted,
            ..Self::default()
        })
    }

    pub fn description(&self) -> String {
        format!("{} to {}", self.base.label, self.head.label)
    }

    /// The messages of the change's commits, oldest first, without merges.
    pub fn commit_messages(&self, repo: &Repo) -> Vec<String> {
        let message = |id: &Oid| {
            repo.with(|repository| {
                let commit = repository.find_commit(*id)?;
                Ok((commit.parent_count() < 2)
                    .then(|| String::from_utf8_lossy(commit.message_bytes()).trim().to_owned()))
            })
        };
        self.commits.iter().rev().filter_map(|id| message(id).ok()?).collect()
    }
}

/// The branch that `name` names, or else the one checked out if that is at the same commit.
fn branch_of(repo: &Repo, name: &str, side: &Side) -> Option<String> {
    let found = repo.with(|repository| {
        let reference =
            repository.resolve_reference_from_short_name(name).or_else(|_| repository.head())?;
        let is_branch =
            (reference.is_branch() || reference.is_remote()) && reference.target() == side.commit;
        Ok(is_branch.then(|| String::from_utf8_lossy(reference.name_bytes()).into_owned()))
    });
    found.ok()?
}
