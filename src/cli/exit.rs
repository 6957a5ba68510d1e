//! Exit codes.

use std::process::ExitCode;

use crate::report::{Report, Verdict};
use crate::settings::FailOn;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Pass = 0,
    MinorIssues = 1,
    SignificantConcerns = 2,
    /// An error, or an unfinished review.
    Failure = 3,
    Interrupted = 130,
}

impl Exit {
    /// `fail_on` holds unless the user or the repository has chosen otherwise.
    pub fn of(report: &Report, fail_on: FailOn) -> Self {
        match (report.verdict, report.config.fail_on.unwrap_or(fail_on)) {
            _ if report.interrupted => Self::Interrupted,
            _ if report.estimate.is_some() => Self::Pass,
            (Verdict::SignificantConcerns, FailOn::Minor | FailOn::Significant) => {
                Self::SignificantConcerns
            }
            _ if !report.complete => Self::Failure,
            (Verdict::MinorIssues, FailOn::Minor) => Self::MinorIssues,
            _ => Self::Pass,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
