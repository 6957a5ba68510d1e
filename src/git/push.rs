//! The change that a push makes: the commits that the remote lacks, against all that it has of their history.

use std::collections::HashSet;

use git2::{Oid, Reference};

use super::repo::{Repo, file_with, output_of};
use super::revision::{Side, missing_history};
use crate::error::{Error, Result};
use crate::settings::Push;

impl Repo {
    /// All that the remote has of these commits' history, and the tree that they are aimed at.
    pub(super) fn base_of_push(&self, pushed: &[Oid]) -> Result<(Side, Option<Oid>)> {
        let mut bases = bases(self, pushed)?.into_iter();
        let first = bases.next().map_or(Ok(Side::empty()), |id| self.resolve(&id.to_string()))?;
        let target = first.tree;
        Ok((bases.try_fold(first, |base, other| merge(self, base, other))?, target))
    }

    /// The commits that the push sends, each before its parents.
    pub fn pushed_commits(&self, push: &Push) -> Result<Vec<Oid>> {
        // The usual way to have nothing to send needs no walk.
        if push.remote_has.contains(&push.commit) {
            return Ok(Vec::new());
        }
        self.walk(&[self.object_id(&push.commit)?], &push.remote_has)
    }

    /// The branches and tags that hold a commit which the remote lacks, and `HEAD` if it does.
    pub fn unpushed_names(&self, remote_has: &[String]) -> Result<Vec<String>> {
        let tips = self.with(|repository| {
            let named = repository.references()?.flatten();
            let named = named
                .filter(|it| it.is_branch() || it.is_tag())
                .map(|it| (String::from_utf8_lossy(it.shorthand_bytes()).into_owned(), it));
            let head = repository.head().ok().map(|head| ("HEAD".to_owned(), head));
            let tip =
                |(name, it): (String, Reference)| Some((name, it.peel_to_commit().ok()?.id()));
            Ok(named.chain(head).filter_map(tip).collect::<Vec<_>>())
        })?;
        let commits: Vec<Oid> = tips.iter().map(|(_, commit)| *commit).collect();
        let new: HashSet<Oid> = self.walk(&commits, remote_has)?.into_iter().collect();
        Ok(tips.into_iter().filter(|(_, tip)| new.contains(tip)).map(|(name, _)| name).collect())
    }

    fn walk(&self, tips: &[Oid], remote_has: &[String]) -> Result<Vec<Oid>> {
        let mut revisions: String = tips.iter().map(|id| format!("{id}\n")).collect();
        revisions.extend(self.held(remote_has).map(|id| format!("^{id}\n")));
        let input = file_with(revisions.as_bytes())?;
        // libgit2's walk takes several times as long, and this one delays every push.
        let walk = ["--no-replace-objects", "rev-list", "--topo-order", "--stdin"];
        let ids = output_of(self.git().args(walk).stdin(input))?;
        ids.lines().map(|id| self.object_id(id)).collect()
    }

    /// The newest commits in the push's history that the remote has. Hiding these is exact, while
    /// a walk from the remote's branches stops early where commit dates are out of order.
    pub fn shared_commits(&self, push: &Push) -> Result<Vec<String>> {
        let mut ends = vec![self.object_id(&push.commit)?];
        ends.extend(self.held(&push.remote_has));
        // It fails where they share nothing, and then nothing more is hidden.
        let shared = self.with(|repository| Ok(repository.merge_bases_many(&ends)?.to_vec()));
        Ok(shared.iter().flatten().map(Oid::to_string).collect())
    }

    /// One that this clone lacks hides nothing, so more is reviewed, never less.
    fn held(&self, ids: &[String]) -> impl Iterator<Item = Oid> {
        let ids = ids.iter().flat_map(|id| self.object_id(id));
        ids.filter(|id| self.with(|r| Ok(r.odb()?.exists(*id))).unwrap_or(false))
    }

    pub fn parents(&self, commit: Oid) -> Result<Vec<Oid>> {
        Ok(self.with(|repository| Ok(repository.find_commit(commit)?.parent_ids().collect()))?)
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.with(|repository| Ok(repository.find_commit(commit)?.tree_id()))?)
    }
}

/// The remote's commits that the pushed ones rest on, oldest use first. None is in another's history.
fn bases(repo: &Repo, pushed: &[Oid]) -> Result<Vec<Oid>> {
    let mut seen: HashSet<Oid> = pushed.iter().copied().collect();
    let mut bases: Vec<Oid> = Vec::new();
    for &commit in pushed.iter().rev() {
        let parents = repo.parents(commit)?;
        if parents.is_empty() && !repo.is_first_commit(commit) {
            return Err(missing_history(format!(
                "the parent of {:.7}, which is being pushed, is not in this shallow clone",
                commit.to_string()
            )));
        }
        for parent in parents.into_iter().filter(|parent| seen.insert(*parent)) {
            if !bases.iter().any(|base| repo.contains(*base, parent)) {
                bases.retain(|base| !repo.contains(parent, *base));
                bases.push(parent);
            }
        }
    }
    Ok(bases)
}

/// What git makes of two commits by itself, as a commit in the scratch folder.
/// Conflicts keep their markers, so that the change shows how they were resolved.
fn merge(repo: &Repo, base: Side, other: Oid) -> Result<Side> {
    let Some(own) = base.commit else {
        return Ok(base);
    };
    let time = |id| repo.with(|repository| Ok(repository.find_commit(id)?.time().seconds()));
    // A fixed date gives the same commit each time, and history is walked in the order of dates.
    let date = format!("@{} +0000", time(own)?.max(time(other)?));
    let (own, other) = (own.to_string(), other.to_string());
    let (_, objects) = repo.scratch()?;
    let git = || {
        let mut git = repo.git();
        git.envs(objects.clone());
        for who in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{who}_NAME"), "swarm-review")
                .env(format!("GIT_{who}_EMAIL"), "")
                .env(format!("GIT_{who}_DATE"), &date);
        }
        git
    };
    let cannot_merge = |why: &str| {
        Error::new(
            format!("cannot tell your work from what you merged in: {why}"),
            "Reviewing a pushed merge needs git 2.38 or later, and the history of both sides.",
        )
    };
    let output = git()
        .args(["-c", "merge.conflictStyle=merge", "merge-tree"])
        .args(["--write-tree", "--allow-unrelated-histories", &own, &other])
        .output()
        .map_err(|why| cannot_merge(&format!("cannot run git: {why}")))?;
    // With conflicts it exits 1, and still names the tree first.
    let printed = String::from_utf8_lossy(&output.stdout);
    let (Some(0 | 1), Some(tree)) = (output.status.code(), printed.lines().next()) else {
        return Err(cannot_merge(String::from_utf8_lossy(&output.stderr).trim()));
    };
    let commit = output_of(
        git()
            .args(["commit-tree", "--no-gpg-sign", "-m", "Merge"])
            .args(["-p", &own, "-p", &other, tree]),
    )?;
    Ok(Side {
        tree: Some(repo.object_id(tree)?),
        commit: Some(repo.object_id(&commit)?),
        label: format!("{} merged with {other:.7}", base.label),
    })
}
