//! Where the checked-out branch left the default one.

use super::repo::Repo;
use super::revision::Side;
use crate::error::{ErrorKind, Result};

pub enum Fork {
    /// `base` is the merge base with `branch`, which is a full name.
    At { branch: String, base: Side },
    /// `HEAD` is on the default branch, which has no remote, so nothing says which of its commits are new.
    NoRemote,
    /// There is no default branch, or it has no commit in common with `HEAD`.
    Unknown,
}

/// The full names of a branch here and at a remote, where they exist.
#[derive(Default)]
struct Copies {
    local: Option<String>,
    remote: Option<String>,
}

impl Repo {
    pub fn fork(&self) -> Result<Fork> {
        let Some(head) = self.find("HEAD")? else {
            return Ok(Fork::Unknown);
        };
        let Copies { local, remote } = self.default_branch()?;
        let is_on_it = match (&local, self.points_to("HEAD")) {
            (None, _) => false,
            (Some(local), Some(checked_out)) => *local == checked_out,
            (Some(local), None) => remote.is_some() && self.descends(&self.resolve(local)?, &head),
        };
        match is_on_it {
            true => self.fork_from_remote(),
            false => self.nearest_fork(remote.into_iter().chain(local)),
        }
    }

    /// Commits on the default branch itself are new until they are pushed.
    pub(super) fn fork_from_remote(&self) -> Result<Fork> {
        match self.default_branch()?.remote {
            Some(remote) => self.nearest_fork([remote]),
            None => Ok(Fork::NoRemote),
        }
    }

    /// Where the checked-out branch left what it has pushed, or else the branch that it follows.
    pub(super) fn fork_from_upstream(&self) -> Result<Fork> {
        let checked_out = self.points_to("HEAD").unwrap_or_default();
        let name = checked_out.strip_prefix("refs/heads/");
        self.nearest_fork(name.and_then(|name| self.copies(name).remote))
    }

    fn nearest_fork(&self, branches: impl IntoIterator<Item = String>) -> Result<Fork> {
        let mut nearest = Fork::Unknown;
        for branch in branches {
            let base = match self.merge_base(&self.resolve(&branch)?, &self.resolve("HEAD")?) {
                Ok(base) => base,
                Err(why) if why.kind == ErrorKind::MissingHistory => return Err(why),
                Err(_) => continue,
            };
            // Either copy of the branch may lag behind the other.
            if !matches!(&nearest, Fork::At { base: other, .. } if self.descends(other, &base)) {
                nearest = Fork::At { branch, base };
            }
        }
        Ok(nearest)
    }

    fn default_branch(&self) -> Result<Copies> {
        let named_by = |remote: &String| {
            let folder = format!("refs/remotes/{remote}/");
            Some(self.points_to(&format!("{folder}HEAD"))?.strip_prefix(&folder)?.to_owned())
        };
        let configured = self.with(|r| Ok(r.config()?.get_string("init.defaultBranch").ok()))?;
        let remotes = self.remotes();
        // Beside `origin`, another remote may be a colleague's clone, whose HEAD is their own work.
        let has_origin = self.with(|repository| repository.find_remote("origin").map(drop)).is_ok();
        let asked = remotes.iter().take(if has_origin { 1 } else { remotes.len() });
        let names = (asked.filter_map(named_by))
            .chain(["main", "master"].map(String::from))
            .chain(configured)
            .chain(["trunk", "develop"].map(String::from));
        let mut copies = names.map(|name| self.copies(&name));
        Ok(copies.find(|it| it.local.is_some() || it.remote.is_some()).unwrap_or_default())
    }

    /// The remote's copy is the one at `origin`, or else the upstream, or else one at another remote.
    fn copies(&self, name: &str) -> Copies {
        let exists = |name: &String| self.with(|repository| repository.refname_to_id(name)).is_ok();
        let local = format!("refs/heads/{name}");
        let upstream = self.with(|repository| repository.branch_upstream_name(&local)).ok();
        let upstream = upstream.map(|name| String::from_utf8_lossy(&name).into_owned());
        let mut remote = self.remotes().into_iter().map(|it| format!("refs/remotes/{it}/{name}"));
        Copies {
            remote: remote.next().into_iter().chain(upstream).chain(remote).find(exists),
            local: Some(local).filter(exists),
        }
    }

    /// `origin` comes first, even if only its branches are left.
    fn remotes(&self) -> Vec<String> {
        let configured = self.with(|repository| {
            let names = repository.remotes()?;
            Ok(Vec::from_iter(
                names.iter_bytes().map(|it| String::from_utf8_lossy(it).into_owned()),
            ))
        });
        let others = configured.into_iter().flatten().filter(|name| name != "origin");
        std::iter::once("origin".to_owned()).chain(others).collect()
    }

    fn points_to(&self, name: &str) -> Option<String> {
        let target = self.with(|repository| {
            let reference = repository.find_reference(name)?;
            let target = reference.symbolic_target_bytes();
            Ok(target.map(|name| String::from_utf8_lossy(name).into_owned()))
        });
        target.ok()?
    }
}
