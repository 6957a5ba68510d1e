//! Reviews one change, and writes its report.

use super::exit::Exit;
use super::output::Output;
use super::watch::watch;
use crate::error::Result;
use crate::review::review_with;
use crate::settings::{FailOn, Options};

pub async fn run(options: Options, output: &Output, fail_on: FailOn) -> Result<Exit> {
    let reviewing = async |controls| review_with(options, controls).await;
    let Some(report) = watch(output.colors_stderr(), reviewing).await.transpose()? else {
        return Ok(Exit::Interrupted);
    };
    output.write(&report)?;
    Ok(Exit::of(&report, fail_on))
}
