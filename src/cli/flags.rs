//! The flags that several commands share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::Result;
use crate::render::Format;
use crate::settings::{FailOn, ModelSettings, Options, ThinkingLevel, Tier};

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
