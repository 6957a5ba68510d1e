//! What a caller needs to judge a change without a model.

use std::sync::Arc;
use std::time::Instant;

use super::input::Input;
use super::report::{self, ModelWork};
use super::{prompt, stages};
use crate::change::Change;
use crate::error::Result;
use crate::report::Report;
use crate::secrets::Masked;
use crate::settings::Options;

pub struct Inspection {
    pub change: Arc<Change>,
    /// What the built-in checks found.
    pub report: Report,
    /// What each of the change's reviewers would be asked.
    pub briefs: Vec<Masked>,
}

/// Blocks on git.
pub fn inspect(options: Options) -> Result<Inspection> {
    let (began, input) = (Instant::now(), Input::read(Options { offline: true, ..options })?);
    let alarms = stages::checks::run(&input.change);
    let report = report::build(&input, alarms, ModelWork::default(), began, false);
    let Input { change, policy, .. } = input;
    let briefs = policy.reviewers.iter().map(|it| prompt::brief(&policy, it));
    Ok(Inspection { briefs: briefs.collect(), change, report })
}
