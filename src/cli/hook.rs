//! The `hook` commands.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use clap::{Args, Subcommand};

use super::exit::Exit;
use super::flags::{OutputArgs, ReviewArgs};
use super::output::{Output, say, show_error};
use crate::error::{Error, Result};
use crate::hook::{self, PushRequest};
use crate::settings::{Environment, FailOn};

#[derive(Subcommand)]
pub enum HookCommand {
    /// Review every push from this repository
    Install {
        /// Flags for each review, as in `hook install -- --fail-on minor`
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Remove the hook that `install` wrote
    Uninstall,
    /// Review what is being pushed; the hook and the pre-commit framework call this
    Run(Box<RunArgs>),
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct RunArgs {
    /// The remote's name, from git [default: from the pre-commit framework]
    #[arg(requires = "url")]
    remote: Option<String>,

    /// The remote's URL, from git
    url: Option<String>,

    #[command(flatten)]
    review: ReviewArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub async fn run(cwd: &Path, command: &HookCommand) -> Result<Exit> {
    match command {
        HookCommand::Install { flags } => install(cwd, flags)?,
        HookCommand::Uninstall => say(&match hook::uninstall(cwd)? {
            Some(path) => format!("Removed {}", path.display()),
            None => "There is no pre-push hook to remove.".into(),
        }),
        HookCommand::Run(args) => return Ok(guard_push(cwd, args).await),
    }
    Ok(Exit::Pass)
}

fn install(cwd: &Path, flags: &[String]) -> Result<()> {
    // A bad flag would otherwise block every push.
    let words = flags.iter().map(String::as_str).chain(["--", "remote", "url"]);
    RunArgs::augment_args(clap::Command::new("hook run").no_binary_name(true))
        .try_get_matches_from(words)
        .map_err(|usage| {
            let usage = usage.to_string();
            let cause = usage.lines().next().unwrap_or_default();
            Error::new(
                format!(
                    "the hook cannot run with these flags: {}",
                    cause.trim_start_matches("error: ")
                ),
                "`swarm-review hook run --help` lists those that it takes.",
            )
        })?;
    // Without its own path, the hook finds the program on the PATH.
    let program = std::env::current_exe().unwrap_or_default();
    let path = hook::install(cwd, &program, flags)?;
    say(&format!(
        "Wrote {}\nEvery push that runs this hook is now reviewed first.",
        path.display()
    ));
    Ok(())
}

/// Whatever stops the push, the last line says how to push anyway.
async fn guard_push(cwd: &Path, args: &RunArgs) -> Exit {
    let exit = review_push(cwd, args).await.unwrap_or_else(|error| {
        show_error(&error, args.output.no_color);
        Exit::Failure
    });
    let why = match exit {
        Exit::Pass => return exit,
        Exit::MinorIssues | Exit::SignificantConcerns => "for the findings above",
        Exit::Failure | Exit::Interrupted => "because its review did not finish",
    };
    say(&format!("swarm-review blocked the push {why}. To push anyway: git push --no-verify"));
    exit
}

async fn review_push(cwd: &Path, args: &RunArgs) -> Result<Exit> {
    let pushes = hook::pushes(cwd, &request(args)?)?;
    if pushes.is_empty() {
        return Ok(Exit::Pass);
    }
    let (options, output) = (args.review.options(cwd)?, Output::open(&args.output)?);
    let mut first_failure = None;
    for push in pushes {
        let options = hook::options_for(push, options.clone());
        match super::review::run(options, &output, FailOn::Significant).await? {
            Exit::Pass => {}
            Exit::Interrupted => return Ok(Exit::Interrupted),
            failure => first_failure = first_failure.or(Some(failure)),
        }
    }
    Ok(first_failure.unwrap_or(Exit::Pass))
}

fn request(args: &RunArgs) -> Result<PushRequest> {
    let (Some(remote), Some(url)) = (&args.remote, &args.url) else {
        return PushRequest::from_pre_commit(&Environment::of_process());
    };
    let mut input = Vec::new();
    if io::stdin().is_terminal() || io::stdin().read_to_end(&mut input).is_err() {
        return Err(PushRequest::missing());
    }
    PushRequest::from_git(remote, url, &String::from_utf8_lossy(&input))
}
