//! What a change is, in the words of the report's header.

use super::repo::is_commit_id;
use crate::text::counted;

/// "Branch `retry`: 3 commits and your uncommitted edits, against `main`".
pub(super) fn of_work(subject: &str, commits: usize, uncommitted: bool, base: &str) -> String {
    let work = match (commits, uncommitted) {
        (0, true) => "your uncommitted edits".into(),
        (0, false) => "nothing new".into(),
        (_, true) => format!("{} and your uncommitted edits", counted(commits, "commit")),
        (_, false) => counted(commits, "commit"),
    };
    format!("{subject}: {work}, against {base}")
}

/// The branch that the head is on, or else the name that it was given.
pub(super) fn subject(branch: Option<&str>, head: &str) -> String {
    branch.map_or_else(|| name(head), |branch| format!("Branch {}", name(branch)))
}

/// A revision as a person would write it.
pub(super) fn name(revision: &str) -> String {
    let short = ["refs/heads/", "refs/remotes/"].iter().find_map(|it| revision.strip_prefix(it));
    match is_commit_id(revision) {
        true => format!("{revision:.7}"),
        false => format!("`{}`", short.unwrap_or(revision)),
    }
}
