//! What the tools take. The comments on the fields are what an agent reads of them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InFolder<T> {
    #[serde(flatten)]
    pub arguments: T,
    /// A folder in the work tree, if that is not the one in which the server started.
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Review {
    /// What `git diff` takes (REV, A..B, A...B, REV^!), or `staged` or `unstaged`. `HEAD` is all uncommitted work. The default is the current branch with its uncommitted work, against the default branch.
    pub diff: Option<String>,
    /// True reviews all untracked files, and false none. The default reviews those that are source.
    pub untracked: Option<bool>,
    /// What the change claims to do. The default is its commit messages.
    pub intent: Option<String>,
    /// Such as security, performance and quality. The default depends on the change.
    pub reviewers: Option<Vec<String>>,
    /// Added for every reviewer.
    pub instructions: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Task {
    /// The task's id, as given to swarm_review.
    pub task: String,
}
