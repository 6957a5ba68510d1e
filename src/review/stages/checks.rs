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
        let about = unmasked(change, finding);
        anchor::quote_own_line(change, finding);
        finding.id = id::from_parts(&[&id::of(change, finding), &finding.title, &about]);
    }
    Alarms { findings, failure: in_history.err() }
}

/// What the finding is about. With that in its id, a dismissal does not pass to another credential in the same place.
fn unmasked(change: &Change, finding: &Finding) -> String {
    let version = change.version(&finding.file);
    let Some(first) = finding.line else {
        return format!("{version:?} {}", finding.description);
    };
    let text = version.and_then(|id| change.repo.raw_text(id)).unwrap_or_default();
    let lines =
        text.lines().take(finding.end_line.unwrap_or(first) as usize).skip(first as usize - 1);
    lines.map(str::trim).collect()
}
