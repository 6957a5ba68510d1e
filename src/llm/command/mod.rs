//! A program as the model: the prompt on stdin, the reply on stdout. It is a coding agent that we
//! know how to run, or a line of the user's.

mod agent;
mod mentions;
mod process;
mod setup;

use std::path::Path;

use tokio::process::Command;
use tokio::sync::OnceCell;

pub use agent::Agent;
use mentions::Mentions;
use process::{Ended, not_started, shell};
use setup::Setup;

use super::call::{Prompt, Role};
use super::fault::{Fault, FaultKind};
use super::providers::choice::Choice;
use super::providers::keys::key_variables;
use super::reply::{MAX_TEXT_BYTES, Reply, Stop};
use crate::error::{Error, Result};
use crate::settings::{Environment, ModelSettings};

const LAST_LINE: &str = "Answer with the JSON object only, and use no tools of your own. Any look-ups that are offered above go in that object.";

pub(super) enum Program {
    Line(String),
    Agent(Box<AgentRun>),
}

pub(super) struct AgentRun {
    agent: &'static Agent,
    /// `None` leaves the choice to the agent.
    model: Option<String>,
    environment: Environment,
    /// Made at the first request, and shared by the rest.
    setup: OnceCell<Setup>,
}

impl Program {
    pub fn new(
        choice: &Choice,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self> {
        if let Some(agent) = Agent::of(choice.provider) {
            let is_default = choice.provider.default_model == Some(&choice.model);
            return Ok(Self::Agent(Box::new(AgentRun {
                agent,
                model: (!is_default).then(|| choice.model.clone()),
                environment: environment.clone(),
                setup: OnceCell::new(),
            })));
        }
        let line = settings.command.clone().filter(|line| !line.trim().is_empty());
        line.map(Self::Line).ok_or_else(|| {
            Error::new(
                "the provider `command` has no program to run",
                "Add `--command PROGRAM`. It gets the prompt on stdin and writes the reply to stdout.",
            )
        })
    }

    /// What is run.
    pub fn name(&self) -> &str {
        match self {
            Self::Line(line) => line,
            Self::Agent(run) => &run.agent.program,
        }
    }

    pub async fn run(&self, role: &Role, prompt: &Prompt, reply: &mut Reply) -> Result<(), Fault> {
        reply.turned_down = true;
        let folder;
        let (mut command, mentions) = match self {
            Self::Line(line) => {
                folder = tempfile::tempdir().map_err(not_started)?;
                (command_for(line, folder.path()), Agent::mentions_for(line))
            }
            Self::Agent(run) => {
                let setup = run.setup.get_or_try_init(|| Setup::new(run.agent, &run.environment));
                (setup.await?.command(run.model.as_deref()), run.agent.mentions)
            }
        };
        command.env("SWARM_REVIEW_ROLE", role.to_string());
        let (input, is_disguised) = input(prompt, mentions);
        reply.turned_down = false;
        let ended = process::run(command, &input, MAX_TEXT_BYTES).await;
        let Ended { status, stdout, stderr } =
            ended.inspect_err(|fault| reply.turned_down = fault.kind == FaultKind::NoProgram)?;

        // Some programs print the prompt first. JSON in that is no answer.
        let said = stdout.split_once(input.trim()).map_or(&*stdout, |(_, after)| after);
        let complaint = &complaint_in(&stderr);
        reply.write(&if is_disguised { mentions::restore(said) } else { said.to_owned() });
        if !status.success() {
            let words = if complaint.trim().is_empty() { said } else { complaint };
            return Err(Fault::of_program(status, words));
        }
        if said.trim().is_empty() && !complaint.trim().is_empty() {
            return Err(Fault::of_program("no reply:", complaint));
        }
        reply.stop = Some(Stop::Finished);
        Ok(())
    }
}

/// Without what would crowd out the cause: an echo of the prompt, warnings and stack frames.
fn complaint_in(stderr: &str) -> String {
    let own = stderr.split_once(LAST_LINE).map_or(stderr, |(_, after)| after);
    let is_aside = |line: &str| {
        let line = line.to_lowercase();
        line.starts_with("warning:") || line.starts_with(' ') && line.trim().starts_with("at ")
    };
    own.split_inclusive('\n').filter(|line| !is_aside(line)).collect()
}

fn command_for(line: &str, folder: &Path) -> Command {
    let mut command = shell(line);
    command.current_dir(folder).envs(Agent::guards());
    for variable in key_variables() {
        command.env_remove(variable);
    }
    command
}

/// The prompt as one text, and whether any `@` in it is disguised. Up to its last line, it is the
/// start of the next request's.
fn input(prompt: &Prompt, mentions: Mentions) -> (String, bool) {
    let mut text = format!("{}\n\n{}\n\n", &*prompt.system, prompt.first_turn());
    for turn in prompt.later_turns() {
        let heading = if turn.by_model { "You answered:" } else { "The reply to your answer:" };
        text.extend([heading, "\n\n", turn.text, "\n\n"]);
    }
    match mentions.disguise(&text) {
        Some(text) => (format!("{text}{} {LAST_LINE}\n", mentions::NOTE), true),
        None => (format!("{text}{LAST_LINE}\n"), false),
    }
}
