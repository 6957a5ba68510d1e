//! The pre-push hook: putting it in place, and which changes a push holds.

mod install;
mod request;

use std::collections::BTreeSet;
use std::path::Path;

pub use install::{install, uninstall};
pub use request::PushRequest;

use crate::error::Result;
use crate::git::{Repo, output_of};
use crate::settings::{ChangeSpec, Options, PolicySource, Push};

/// The refs that bring the remote something new, in the order to review them. No commit is in two.
pub fn pushes(cwd: &Path, request: &PushRequest) -> Result<Vec<Push>> {
    if request.updates.is_empty() {
        return Ok(Vec::new());
    }
    let repo = Repo::open(cwd)?;
    let tracked = tracked_commits(&repo, request)?;
    let mut remote_has = tracked.clone();
    // After a force-push by someone else, this clone may lack one.
    let known = |name: &String| commit_of(&repo, name).ok()?;
    remote_has.extend(request.remote_has.iter().filter_map(known));
    let mut pushes = with_new_commits(&repo, &request.updates, &remote_has)?;
    if tracked.is_empty() && !pushes.is_empty() {
        remote_has.extend(advertised_commits(&repo, &request.url));
        pushes = with_new_commits(&repo, &pushes, &remote_has)?;
    }
    let mut distinct: Vec<Push> = Vec::new();
    for push in pushes {
        let mut push = Push { remote_has: remote_has.clone(), ..push };
        push.remote_has.extend(repo.shared_commits(&push)?);
        if !repo.pushed_commits(&push)?.is_empty() {
            remote_has.push(push.commit.clone());
            distinct.push(push);
        }
    }
    Ok(distinct)
}

/// `options`, aimed at one of [`pushes`].
pub fn options_for(push: Push, options: Options) -> Options {
    Options {
        diff: ChangeSpec::Push(push),
        policy_source: match options.policy_source {
            PolicySource::WorkTree => PolicySource::Head,
            source => source,
        },
        ..options
    }
}

/// Branches come first, each before those stacked on it, since each must be sound by itself.
/// Tags come last and newest first, so that a row of them is one review.
fn with_new_commits(repo: &Repo, updates: &[Push], remote_has: &[String]) -> Result<Vec<Push>> {
    let mut pushes = Vec::new();
    for update in updates {
        // A tag can name a blob or a tree, which is no change.
        let Some(commit) = commit_of(repo, &update.commit)? else {
            continue;
        };
        let push = Push { remote_has: remote_has.to_vec(), commit, ..update.clone() };
        let new = repo.pushed_commits(&push)?.len();
        let is_tag = push.remote_ref.starts_with("refs/tags/");
        if new > 0 {
            pushes.push(((is_tag, if is_tag { usize::MAX - new } else { new }), push));
        }
    }
    pushes.sort_by_key(|(order, _)| *order);
    Ok(pushes.into_iter().map(|(_, push)| push).collect())
}

fn commit_of(repo: &Repo, name: &str) -> Result<Option<String>> {
    let commit = repo.with(|repository| {
        let commit = repository.revparse_single(name)?.peel_to_commit();
        Ok(commit.ok().map(|commit| commit.id()))
    });
    // The general way knows more names, and words the error.
    let commit = commit.or_else(|_| repo.resolve(name).map(|side| side.commit))?;
    Ok(commit.map(|id| id.to_string()))
}

/// Where the remote's branches were when it was last fetched or pushed to, by name or by URL.
/// None count if the push goes somewhere else: to another URL, or to a remote that lacks a branch which it should have.
fn tracked_commits(repo: &Repo, request: &PushRequest) -> Result<Vec<String>> {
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
fn advertised_commits(repo: &Repo, url: &str) -> Vec<String> {
    if url.is_empty() {
        return Vec::new();
    }
    output_of(repo.git().args(["ls-remote", "--heads", "--tags", "--", url]))
        .unwrap_or_default()
        .lines()
        .filter_map(|line| Some(line.split_once('\t')?.0.to_owned()))
        .collect()
}
