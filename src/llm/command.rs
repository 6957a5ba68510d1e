//! A program of the user's choice as the model: the prompt on stdin, the reply on stdout.

use std::io;
use std::path::Path;
use std::process::Stdio;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::call::{Prompt, Role};
use super::fault::{Fault, FaultKind};
use super::providers::keys::key_variables;
use super::reply::{MAX_TEXT_BYTES, Reply, Stop};
use crate::error::{Error, Result};
use crate::settings::ModelSettings;

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 16 << 10;
/// What shells exit with when they cannot find or run a program.
const NOT_STARTED: [i32; 3] = [126, 127, 9009];
/// A git hook sets these, and they would lead the program back to the repository.
const GIT_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

pub(super) struct Program {
    pub line: String,
}

/// Ends the program and its children when dropped.
struct Running(Box<dyn ChildWrapper>);

impl Drop for Running {
    fn drop(&mut self) {
        // This fails if they have all ended already.
        let _ = self.0.start_kill();
    }
}

impl Program {
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        let line = settings.command.clone().filter(|line| !line.trim().is_empty());
        line.map(|line| Self { line }).ok_or_else(|| {
            Error::new(
                "the provider `command` has no program to run",
                "Add `--command PROGRAM`. It gets the prompt on stdin and writes the reply to stdout.",
            )
        })
    }

    pub async fn run(&self, role: &Role, prompt: &Prompt, reply: &mut Reply) -> Result<(), Fault> {
        let not_started = |why: io::Error| FaultKind::NoProgram.saying(why.to_string());
        let failed = |why: io::Error| FaultKind::ProgramFailed.saying(why.to_string());
        let folder = tempfile::tempdir().map_err(not_started)?;
        let mut running = self.start(role, folder.path()).map_err(not_started)?;
        let child = &mut running.0;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(not_started(io::ErrorKind::BrokenPipe.into()));
        };

        let input = &flatten(prompt);
        let write = async move {
            // A program may end without reading it all; its exit status says how it went.
            let _ = stdin.write_all(input.as_bytes()).await;
            Ok(())
        };
        let read = async {
            let mut output = Vec::new();
            let mut limited = stdout.take(MAX_TEXT_BYTES as u64 + 1);
            limited.read_to_end(&mut output).await.map_err(failed)?;
            let output = String::from_utf8_lossy(&output);
            // Some programs print the prompt first, and JSON in that is no answer.
            reply.write(output.split_once(input.trim()).map_or(&output, |(_, after)| after));
            reply.check_size()
        };
        let wait = async move {
            let status = running.0.inner_mut().wait().await;
            // Children that it left behind would hold the pipes open.
            drop(running);
            status.map_err(failed)
        };
        let complain = async { tail(stderr).await.map_err(failed) };
        let ((), (), status, complaint) = tokio::try_join!(write, read, wait, complain)?;

        if status.code().is_some_and(|code| NOT_STARTED.contains(&code)) {
            reply.turned_down = true;
            return Err(FaultKind::NoProgram.saying(complaint));
        }
        if !status.success() {
            let silent = complaint.trim().is_empty();
            let words = if silent { &reply.text } else { &complaint };
            return Err(Fault::of_program(status, words));
        }
        reply.stop = Some(Stop::Finished);
        Ok(())
    }

    fn start(&self, role: &Role, folder: &Path) -> io::Result<Running> {
        let mut shell = shell(&self.line);
        shell
            .current_dir(folder)
            .env("SWARM_REVIEW_ROLE", role.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for variable in key_variables().chain(GIT_VARIABLES) {
            shell.env_remove(variable);
        }
        let mut command = CommandWrap::from(shell);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Running)
    }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    shell
}

fn flatten(prompt: &Prompt) -> String {
    let mut text = format!("{}\n\n{}\n\n", &*prompt.system, prompt.first_turn());
    for turn in prompt.later_turns() {
        let heading = if turn.by_model { "You answered:" } else { "The reply to your answer:" };
        text.extend([heading, "\n\n", turn.text, "\n\n"]);
    }
    text + "Answer with the JSON object only. Use no tools and read no files.\n"
}

async fn tail(mut pipe: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut kept = Vec::new();
    while pipe.read_buf(&mut kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
    Ok(String::from_utf8_lossy(&kept).into_owned())
}
