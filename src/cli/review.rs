//! Reviews one change, and writes its report.

use super::exit::Exit;
use super::output::Output;
use super::watch::watch;
use crate::error::Result;
use crate::report::Report;
use crate::review::review_with;
use crate::settings::{FailOn, Options};

pub async fn run(options: Options, output: &Output, fail_on: FailOn) -> Result<Exit> {
    let Some(report) = report(options, output).await? else {
        return Ok(Exit::Interrupted);
    };
    output.write(&report)?;
    Ok(Exit::of(&report, fail_on))
}

/// `None` if it was interrupted with nothing to report.
pub async fn report(options: Options, output: &Output) -> Result<Option<Report>> {
    let reviewing = async |controls| review_with(options, controls).await;
    watch(output.colors_stderr(), reviewing).await.transpose()
}
