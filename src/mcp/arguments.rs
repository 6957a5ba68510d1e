//! What each tool takes. The comments on the fields are what an agent reads of them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::gate;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Review {
    /// What `git diff` takes (REV, A..B, A...B, REV^!), or `staged` or `unstaged`. `HEAD` is all uncommitted work. The default is HEAD~1.
    pub diff: Option<String>,
    /// Review untracked files too.
    #[serde(default)]
    pub untracked: bool,
    /// What the change claims to do. The default is its commit messages.
    pub intent: Option<String>,
    /// Such as security, performance and quality. The default depends on the change.
    pub reviewers: Option<Vec<String>>,
    /// Added for every reviewer.
    pub instructions: Option<String>,
    /// A folder in the work tree, if that is not the one in which the server started.
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskReview {
    /// Any text that names the task. Use the same for each attempt.
    pub task: String,
    /// What the task must achieve, in the words in which it was given. The first review needs it, and fixes it.
    pub goal: Option<String>,
    /// The larger aim that the task serves.
    pub epic: Option<String>,
    /// The branch or commit that the task began from. The first review fixes it. The default is the default branch.
    pub diff: Option<String>,
    /// A folder in the work tree, if that is not the one in which the server started.
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Task {
    /// The task's id, as given to swarm_review.
    pub task: String,
    /// A folder in the work tree, if that is not the one in which the server started.
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskFeedback {
    /// The task's id, as given to swarm_review.
    pub task: String,
    pub status: gate::FeedbackStatus,
    /// The reason for the decision, in a sentence or two.
    pub summary: Option<String>,
    /// What must change. A rejection needs at least one.
    #[serde(default)]
    pub issues: Vec<Issue>,
    /// Who decided.
    pub by: Option<String>,
    /// A folder in the work tree, if that is not the one in which the server started.
    pub cwd: Option<PathBuf>,
}

// Inlined, because some clients do not follow a schema's references.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct Issue {
    /// What is wrong.
    title: String,
    file: Option<String>,
    line: Option<u32>,
    /// How to fix it.
    #[serde(default)]
    recommendation: String,
}

impl From<TaskFeedback> for gate::Feedback {
    fn from(arguments: TaskFeedback) -> Self {
        let issue = |issue: Issue| gate::Issue {
            title: issue.title,
            file: issue.file,
            line: issue.line,
            recommendation: issue.recommendation,
            ..gate::Issue::default()
        };
        Self {
            task: arguments.task,
            status: arguments.status,
            by: arguments.by,
            summary: arguments.summary,
            issues: arguments.issues.into_iter().map(issue).collect(),
        }
    }
}
