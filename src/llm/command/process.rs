//! Runs a program to its end, and leaves none of its children behind.

use std::io;
use std::process::{ExitStatus, Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::llm::fault::{Fault, FaultKind};

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 16 << 10;
/// What shells exit with when they cannot find or run a program.
const NOT_STARTED: [i32; 3] = [126, 127, 9009];
/// A git hook sets these, and they would lead the program back to the repository.
const GIT_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

pub(super) struct Ended {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Ends the program and its children when dropped.
struct Running(Box<dyn ChildWrapper>);

impl Drop for Running {
    fn drop(&mut self) {
        // This fails if they have all ended already.
        let _ = self.0.start_kill();
    }
}

pub(super) fn not_started(why: io::Error) -> Fault {
    FaultKind::NoProgram.saying(why.to_string())
}

/// Fails if the program cannot be started, or prints more than `most_bytes`.
pub(super) async fn run(command: Command, input: &str, most_bytes: usize) -> Result<Ended, Fault> {
    let failed = |why: io::Error| FaultKind::ProgramFailed.saying(why.to_string());
    let mut running = start(command).map_err(not_started)?;
    let child = &mut running.0;
    let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(not_started(io::ErrorKind::BrokenPipe.into()));
    };

    let write = async move {
        // A program may end without reading it all; its exit status says how it went.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let read = async {
        let mut output = Vec::new();
        stdout.take(most_bytes as u64 + 1).read_to_end(&mut output).await.map_err(failed)?;
        if output.len() > most_bytes {
            return Err(Fault::over_size_limit());
        }
        Ok(String::from_utf8_lossy(&output).into_owned())
    };
    let wait = async move {
        let status = running.0.inner_mut().wait().await;
        // Children that it left behind would hold the pipes open.
        drop(running);
        status.map_err(failed)
    };
    let complain = async { tail(stderr).await.map_err(failed) };
    let ((), stdout, status, stderr) = tokio::try_join!(write, read, wait, complain)?;
    if status.code().is_some_and(|code| NOT_STARTED.contains(&code)) {
        return Err(FaultKind::NoProgram.saying(stderr));
    }
    Ok(Ended { status, stdout, stderr })
}

fn start(mut command: Command) -> io::Result<Running> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for variable in GIT_VARIABLES {
        command.env_remove(variable);
    }
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    command.spawn().map(Running)
}

#[cfg(unix)]
pub(super) fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

#[cfg(windows)]
pub(super) fn shell(line: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    shell
}

async fn tail(mut pipe: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut kept = Vec::new();
    while pipe.read_buf(&mut kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
    Ok(String::from_utf8_lossy(&kept).into_owned())
}
