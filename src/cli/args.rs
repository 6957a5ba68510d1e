//! The command line. Help, completions and the man page all come from here.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use swarm_review::render::Format;
use swarm_review::settings::{FailOn, ModelSettings, ThinkingLevel, Tier, read_text};
use swarm_review::{Options, Result};

const EXIT_CODES: &str = "Exit codes:
  0    approved, or approved with comments
  1    minor issues: three or more warnings
  2    significant concerns: a critical finding
  3    the review is unfinished, or could not begin
  130  interrupted";

/// Reviews a git change with specialist model reviewers and gives one verdict.
#[derive(Parser)]
#[command(name = "swarm-review", version, after_help = EXIT_CODES, max_term_width = 100, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The change: REV, A..B, A...B, REV^!, staged or unstaged [default: HEAD~1]
    #[arg(value_name = "DIFF")]
    pub change: Option<String>,

    /// The same as DIFF
    #[arg(short, long, conflicts_with = "change")]
    pub diff: Option<String>,

    /// Anywhere inside the repository
    #[arg(short, long, global = true, default_value = ".", value_name = "DIR")]
    pub cwd: PathBuf,

    /// Review untracked files too
    #[arg(long)]
    pub untracked: bool,

    /// What the change claims to do [default: its commit messages]
    #[arg(long, value_name = "TEXT")]
    pub intent: Option<String>,

    /// The same, from a file
    #[arg(long, value_name = "FILE", conflicts_with = "intent")]
    pub intent_file: Option<PathBuf>,

    /// Show the files, tier, batches and estimated cost, and send nothing
    #[arg(long, conflicts_with = "offline")]
    pub dry_run: bool,

    #[command(flatten)]
    pub review: ReviewArgs,

    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Review each push before it leaves
    #[command(subcommand)]
    Hook(super::hook::HookCommand),
    /// Review a pull request in GitHub Actions, and comment on it
    Github(Box<super::github::GithubArgs>),
    /// Keep a finding out of later verdicts, in a file for the team to commit
    Dismiss {
        /// The finding's id, from the report
        id: String,
        /// Why it does not apply
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the model providers, and which of their keys are set
    Providers,
    /// Review a coding agent's task against its goal, and keep count of the attempts
    #[command(subcommand)]
    Gate(Box<super::gate::Gate>),
    /// Serve reviews and the gate to a coding agent, as an MCP server on stdio
    Mcp(Box<ModelArgs>),
    /// List the reviewers, and where each comes from
    Reviewers,
    /// Write a settings file and an example reviewer, overwriting nothing
    Init,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

/// The flags of every command that reviews.
#[derive(Args, Clone)]
#[command(next_help_heading = "Review")]
pub struct ReviewArgs {
    /// Comma-separated, such as security,performance,quality [default: by tier]
    #[arg(short, long, value_delimiter = ',', value_name = "NAMES")]
    pub reviewers: Option<Vec<String>>,

    /// [default: assessed from the change]
    #[arg(long, value_name = "TIER")]
    pub risk_tier: Option<Tier>,

    /// Added for every reviewer and the coordinator
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub instructions: Option<String>,

    /// Give each reviewer one whole file at a time
    #[arg(long)]
    pub per_file: bool,

    /// The mildest verdict that fails the run; an unfinished review always does
    #[arg(long, value_name = "VERDICT")]
    pub fail_on: Option<FailOn>,

    /// Run only the built-in checks; no model reads the change
    #[arg(long)]
    pub offline: bool,

    /// Review afresh, using nothing from earlier reviews
    #[arg(long)]
    pub no_cache: bool,

    /// Write a JSON Lines trace of requests, replies and usage
    #[arg(long, value_name = "FILE")]
    pub session_log: Option<PathBuf>,

    #[command(flatten)]
    pub models: ModelArgs,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Models")]
pub struct ModelArgs {
    /// See `swarm-review providers` [default: the one whose key is set]
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,

    /// [default: the provider's]
    #[arg(short, long, value_name = "NAME")]
    pub model: Option<String>,

    /// Replaces the provider's URL
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,

    /// For `--provider command`: a program that reads a prompt and prints a reply
    #[arg(id = "model_command", long = "command", value_name = "COMMAND")]
    pub command: Option<String>,

    /// [default: medium]
    #[arg(long, value_name = "LEVEL")]
    pub thinking_level: Option<ThinkingLevel>,

    /// A small model that clears harmless hunks first
    #[arg(long, value_name = "MODEL")]
    pub triage_model: Option<String>,

    /// Milliseconds per reviewer; the coordinator gets twice that [default: 300000]
    #[arg(long, value_name = "MS")]
    pub timeout: Option<NonZeroU64>,

    /// The most requests in flight [default: 3 per batch, 12 in all]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<NonZeroUsize>,

    /// The most that a review may cost
    #[arg(long, value_name = "DOLLARS")]
    pub max_cost: Option<f64>,

    /// The most tokens that a review may use [default: 5000000]
    #[arg(long, value_name = "N")]
    pub token_budget: Option<u64>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The form of the report
    #[arg(short, long, default_value = "text")]
    pub format: Format,

    /// Write the report to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// No colour; NO_COLOR and a pipe do the same
    #[arg(long)]
    pub no_color: bool,
}

impl Cli {
    pub fn options(&self) -> Result<Options> {
        let options = self.review.options(&self.cwd)?;
        let from_file = self.intent_file.as_deref().map(read_text).transpose()?;
        Ok(Options {
            diff: self.change.clone().or(self.diff.clone()).unwrap_or(options.diff),
            untracked: self.untracked,
            intent: self.intent.clone().or(from_file),
            dry_run: self.dry_run,
            ..options
        })
    }
}

impl ReviewArgs {
    /// These flags over the variables and the user's settings file.
    pub fn options(&self, cwd: &Path) -> Result<Options> {
        let (flags, options) = (self.clone(), self.models.options(cwd)?);
        Ok(Options {
            reviewers: flags.reviewers.or(options.reviewers),
            risk_tier: flags.risk_tier.or(options.risk_tier),
            instructions: flags.instructions.or(options.instructions),
            fail_on: flags.fail_on.or(options.fail_on),
            per_file: flags.per_file,
            offline: flags.offline,
            no_cache: flags.no_cache,
            session_log: flags.session_log,
            ..options
        })
    }
}

impl ModelArgs {
    /// These flags over the variables and the user's settings file.
    pub fn options(&self, cwd: &Path) -> Result<Options> {
        let (flags, options) = (self.clone(), Options::from_env()?);
        let models = ModelSettings {
            provider: flags.provider,
            model: flags.model,
            base_url: flags.base_url,
            command: flags.command,
            thinking_level: flags.thinking_level,
            timeout: flags.timeout,
            concurrency: flags.concurrency,
            triage_model: flags.triage_model,
            max_cost: flags.max_cost,
            token_budget: flags.token_budget,
            ..ModelSettings::default()
        };
        Ok(Options { cwd: cwd.to_owned(), models: models.over(options.models), ..options })
    }
}
