//! Runs the built-in checks, and gives their findings quotes and ids.

use crate::change::Change;
use crate::checks::{self, Check};
use crate::error::Error;
use crate::finding::Finding;
use crate::review::findings::{anchor, id};

pub struct Alarms {
    pub findings: Vec<(Check, Finding)>,
    /// Why the pushed commits could not be checked.
    pub failure: Option<Error>,
}

pub fn run(change: &Change) -> Alarms {
    let (mut findings, in_history) = (checks::run(change), checks::check_history(change));
    findings.extend(in_history.iter().flatten().map(|it| (Check::Credential, it.clone())));
    for (_, finding) in &mut findings {
        anchor::quote_own_line(change, finding);
        finding.id = id::from_parts(&[&id::of(change, finding), &finding.title]);
    }
    Alarms { findings, failure: in_history.err() }
}
