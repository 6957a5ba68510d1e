//! Where the checked-out branch left the default one.

use super::repo::Repo;
use super::revision::Side;
use crate::error::{ErrorKind, Result};

const REMOTE: &str = "refs/remotes/origin/";

pub enum Fork {
    /// `base` is the merge base with `branch`, which is a full name.
    At { branch: String, base: Side },
    /// The default branch is checked out and has no remote, so nothing says which of its commits are new.
    NoRemote,
    /// There is no default branch, or it has no commit in common with `HEAD`.
    Unknown,
}

impl Repo {
    pub fn fork(&self) -> Result<Fork> {
        let Some(head) = self.find("HEAD")? else {
            return Ok(Fork::Unknown);
        };
        let (local, remote) = self.default_branch()?;
        // Commits on the default branch itself are new until they are pushed.
        let is_checked_out = local.is_some() && self.points_to("HEAD") == local;
        if is_checked_out && remote.is_none() {
            return Ok(Fork::NoRemote);
        }
        let mut nearest = Fork::Unknown;
        for branch in remote.into_iter().chain(local.filter(|_| !is_checked_out)) {
            let base = match self.merge_base(&self.resolve(&branch)?, &head) {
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

    /// The full names of the default branch here and at `origin` or its other upstream, where they exist.
    fn default_branch(&self) -> Result<(Option<String>, Option<String>)> {
        let of_remote = self.points_to(&format!("{REMOTE}HEAD"));
        let of_remote = of_remote.and_then(|name| Some(name.strip_prefix(REMOTE)?.to_owned()));
        let configured = self.with(|r| Ok(r.config()?.get_string("init.defaultBranch").ok()))?;
        let existing = |name: String| {
            let found = self.with(|repository| repository.refname_to_id(&name));
            found.is_ok().then_some(name)
        };
        let usual = ["main".into(), "master".into()];
        let mut copies = of_remote.into_iter().chain(usual).chain(configured).map(|name| {
            (existing(format!("refs/heads/{name}")), existing(format!("{REMOTE}{name}")))
        });
        let found = copies.find(|(local, remote)| local.is_some() || remote.is_some());
        let (local, remote) = found.unwrap_or_default();
        let upstream = || {
            let local = local.as_deref()?;
            let name = self.with(|repository| repository.branch_upstream_name(local)).ok()?;
            existing(String::from_utf8_lossy(&name).into_owned())
        };
        let remote = remote.or_else(upstream);
        Ok((local, remote))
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
