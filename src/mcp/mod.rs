//! Reviews and the gate as tools for a coding agent, over the Model Context Protocol.
//!
//! No tool can choose a model, an endpoint or a file to write, and none resets a task.

mod arguments;
mod progress;

use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::gate::{self, Outcome, TaskStatus};
use crate::review::review_with;
use crate::settings::{Options, Untracked};
use arguments::InFolder;
use progress::attend;

/// Serves one client on stdin and stdout until it leaves. `options` are those of every review.
pub async fn serve(options: Options) -> Result<()> {
    match (Server { options }).serve(rmcp::transport::stdio()).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(why) => Err(Error::new(
            format!("the MCP client did not begin as expected: {why}"),
            "Let an MCP client start `swarm-review mcp`, as a stdio server.",
        )),
    }
}

struct Server {
    options: Options,
}

#[tool_router]
impl Server {
    /// Review any git change with model reviewers. Returns a verdict and the findings, each with its file, line and fix. `change.leftOut` names any work that was not reviewed. It records nothing for a task: use swarm_review for that.
    #[tool(annotations(title = "Review a change", read_only_hint = true))]
    async fn review(
        &self,
        Parameters(InFolder { arguments, cwd }): Parameters<InFolder<arguments::Review>>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let usual = self.options_in(cwd);
        let options = Options {
            diff: arguments.diff.map_or(usual.diff, Into::into),
            untracked: match arguments.untracked {
                Some(true) => Untracked::All,
                Some(false) => Untracked::None,
                None => usual.untracked,
            },
            intent: arguments.intent,
            reviewers: arguments.reviewers.or(usual.reviewers),
            instructions: arguments.instructions.or(usual.instructions),
            ..usual
        };
        let report = attend(call, |controls| review_with(options, controls)).await;
        answer(report.map(|report| (report.complete, json!(report))))
    }

    /// Call this when you think that a task is done. It reviews all of the task's work, uncommitted and untracked files too, against the goal. The task is done only if `status` is `approved`; otherwise do what `brief` says. The third `needs_changes` in a row is `blocked`. With no model configured, it returns `needs_feedback` with the diff and criteria: judge them yourself, and call swarm_review_feedback.
    #[tool(annotations(title = "Review a task", destructive_hint = false))]
    async fn swarm_review(
        &self,
        Parameters(InFolder { arguments, cwd }): Parameters<InFolder<gate::TaskRequest>>,
        call: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let options = self.options_in(cwd);
        of_gate(attend(call, |controls| gate::review(arguments, options, controls)).await)
    }

    /// Record your own decision on a task's work, after swarm_review. A rejection needs at least one issue, and uses up an attempt. It cannot approve when a model is configured or a built-in check fails.
    #[tool(annotations(title = "Judge a task", destructive_hint = false, open_world_hint = false))]
    async fn swarm_review_feedback(
        &self,
        Parameters(InFolder { arguments, cwd }): Parameters<InFolder<gate::Feedback>>,
    ) -> CallToolResult {
        let options = self.options_in(cwd);
        blocking(move || gate::feedback(arguments, &options)).await
    }

    /// Say where a task stands, with its goal, base and attempts left. `status` is `approved` only if the work tree is exactly the one that was approved. It is free, and uses no attempt.
    #[tool(annotations(title = "A task's status", read_only_hint = true, open_world_hint = false))]
    async fn swarm_review_status(
        &self,
        Parameters(InFolder { arguments, cwd }): Parameters<InFolder<arguments::Task>>,
    ) -> CallToolResult {
        let cwd = self.options_in(cwd).cwd;
        blocking(move || gate::status(&cwd, &arguments.task)).await
    }

    fn options_in(&self, cwd: Option<PathBuf>) -> Options {
        let mut options = self.options.clone();
        options.cwd.extend(cwd);
        options
    }
}

#[tool_handler(
    name = "swarm-review",
    instructions = "Before you say that a task is done, call swarm_review with its id and goal, and do what the brief says until it is approved. An edit after the approval needs another review. If the task is blocked, stop and tell a person."
)]
impl ServerHandler for Server {}

async fn blocking(work: impl FnOnce() -> Result<Outcome> + Send + 'static) -> CallToolResult {
    of_gate(spawn_blocking(work).await.map_err(Error::from).flatten())
}

fn of_gate(outcome: Result<Outcome>) -> CallToolResult {
    answer(outcome.map(|mut outcome| {
        // The issues say the same in far fewer tokens.
        outcome.report = None;
        (outcome.status != TaskStatus::Incomplete, json!(outcome))
    }))
}

/// A review that did not finish is an error, so that no agent takes it for a pass.
fn answer(result: Result<(bool, Value)>) -> CallToolResult {
    match result {
        Ok((true, finished)) => CallToolResult::structured(finished),
        Ok((false, unfinished)) => CallToolResult::structured_error(unfinished),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}
