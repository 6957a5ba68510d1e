//! What the remote of a push has.

use std::collections::BTreeSet;

use super::request::PushRequest;
use crate::error::Result;
use crate::git::{Repo, output_of};
use crate::settings::Push;

/// Where the remote's branches were when it was last fetched or pushed to, by name or by URL.
/// None count if the push goes somewhere else: to another URL, or to a remote that lacks a branch which it should have.
pub fn tracked_commits(repo: &Repo, request: &PushRequest) -> Result<Vec<String>> {
    Ok(repo.with(|repository| {
        let mut commits = BTreeSet::new();
        for name in repository.remotes()?.iter_bytes() {
            let name = String::from_utf8_lossy(name);
            let remote = repository.find_remote(&name)?;
            let is_tracked = |update: &Push| {
                let branch = update.remote_ref.trim_start_matches("refs/heads/");
                repository.refname_to_id(&format!("refs/remotes/{name}/{branch}")).is_ok()
            };
            let has_moved = request.remote_has.is_empty() && request.updates.iter().any(is_tracked);
            let is_the_remote = remote.url_bytes() == request.url.as_bytes()
                || name == request.remote && remote.pushurl_bytes().is_none();
            if is_the_remote && !has_moved {
                let branches = repository.references_glob(&format!("refs/remotes/{name}/*"))?;
                commits.extend(branches.flatten().filter_map(|branch| branch.target()));
            }
        }
        Ok(commits.iter().map(ToString::to_string).collect())
    })?)
}

/// Asks a remote that was never fetched. If it does not answer, more is reviewed, never less.
pub fn advertised_commits(repo: &Repo, url: &str) -> Vec<String> {
    if url.is_empty() {
        return Vec::new();
    }
    output_of(repo.git().args(["ls-remote", "--heads", "--tags", "--", url]))
        .unwrap_or_default()
        .lines()
        .filter_map(|line| Some(line.split_once('\t')?.0.to_owned()))
        .collect()
}
