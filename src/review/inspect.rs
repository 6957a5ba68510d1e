//! What a caller needs to judge a change without a model.

use super::subject::Subject;
use super::{conclude, opening, prompt};
use crate::change::Change;
use crate::error::Result;
use crate::report::Report;
use crate::secrets::Masked;
use crate::settings::Options;

pub(crate) struct Inspection {
    pub change: Change,
    /// What the built-in checks found.
    pub report: Report,
    /// What each of the change's reviewers would be asked.
    pub briefs: Vec<Masked>,
}

/// Blocks on git.
pub(crate) fn inspect(options: Options) -> Result<Inspection> {
    let subject = Subject::read(Options { offline: true, ..options })?;
    let mut report = opening::first_report(&subject);
    conclude::finish(&subject, &mut report);
    let brief = |member| subject.change.masker.mask(&prompt::brief(&subject, member));
    Ok(Inspection {
        briefs: subject.members.iter().map(brief).collect(),
        change: subject.change,
        report,
    })
}
