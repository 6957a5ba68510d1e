//! Where a task's work begins.

use git2::Oid;

use crate::error::{Error, Result};
use crate::git::{Range, Repo};

const REMOTE: &str = "refs/remotes/origin/";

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
        let base = Range::resolve(repo, &format!("{target}...HEAD").into(), false)?.base;
        Ok(Self {
            id: base.commit.map_or_else(|| repo.empty_tree(), Ok)?,
            target: Some(target.to_owned()),
        })
    }

    /// The merge base with the default branch.
    pub fn usual(repo: &Repo) -> Result<Self> {
        if repo.with(|repository| Ok(repository.references()?.next().is_none()))? {
            let id = repo.empty_tree()?;
            return Ok(Self { id, target: None });
        }
        let (local, remote) = default_branch(repo)?;
        // Commits on the default branch itself are the task's until they are pushed.
        let is_checked_out = points_to(repo, "HEAD") == local;
        let local = local.filter(|_| remote.is_none() || !is_checked_out);
        let bases = remote.iter().chain(&local);
        let bases = bases.map(|branch| Self::given(repo, branch));
        // Either copy of the branch may lag behind the other.
        let nearer = |a: Self, b: Self| if repo.contains(a.id, b.id) { a } else { b };
        let bases = bases.collect::<Result<Vec<_>>>()?;
        bases.into_iter().reduce(nearer).ok_or_else(|| {
            Error::new(
                "cannot tell which branch is the default one",
                "Name the branch or commit that the task began from with --diff.",
            )
        })
    }
}

/// The full names of the default branch here and at `origin` or its other upstream, where they exist.
fn default_branch(repo: &Repo) -> Result<(Option<String>, Option<String>)> {
    let of_remote = points_to(repo, &format!("{REMOTE}HEAD"));
    let of_remote = of_remote.and_then(|name| Some(name.strip_prefix(REMOTE)?.to_owned()));
    let configured = repo.with(|r| Ok(r.config()?.get_string("init.defaultBranch").ok()))?;
    let existing = |name: String| {
        let found = repo.with(|repository| repository.refname_to_id(&name));
        found.is_ok().then_some(name)
    };
    let names = (of_remote.into_iter()).chain(["main".into(), "master".into()]).chain(configured);
    let mut copies = names
        .map(|name| (existing(format!("refs/heads/{name}")), existing(format!("{REMOTE}{name}"))));
    let found = copies.find(|(local, remote)| local.is_some() || remote.is_some());
    let (local, remote) = found.unwrap_or_default();
    let upstream = || {
        let name = repo
            .with(|repository| {
                repository.branch_upstream_name(local.as_deref().unwrap_or_default())
            })
            .ok()?;
        existing(String::from_utf8_lossy(&name).into_owned())
    };
    let remote = remote.or_else(upstream);
    Ok((local, remote))
}

fn points_to(repo: &Repo, name: &str) -> Option<String> {
    let target = repo.with(|repository| {
        let reference = repository.find_reference(name)?;
        let target = reference.symbolic_target_bytes();
        Ok(target.map(|name| String::from_utf8_lossy(name).into_owned()))
    });
    target.ok()?
}
