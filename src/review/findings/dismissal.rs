//! Which findings a dismissal covers.

use super::id::occurrences;
use crate::change::Change;
use crate::finding::Finding;
use crate::settings::Dismissal;
use crate::text::squeeze;

pub fn covering<'a>(
    change: &Change,
    dismissals: &'a [Dismissal],
    finding: &Finding,
) -> Option<&'a Dismissal> {
    let is_on_the_same_code = |dismissal: &Dismissal| {
        if dismissal.id == finding.id && squeeze(&dismissal.code) == squeeze(&finding.code_snippet)
        {
            return true;
        }
        if finding.is_built_in() {
            return false;
        }
        // Another review may quote a line more or less. A copy of the code elsewhere in the file is not covered.
        let places = occurrences(change, &dismissal.file, &dismissal.category, &dismissal.code);
        let mut own = places.iter().filter(|(id, _, _)| *id == dismissal.id);
        let lines = finding.line.zip(finding.end_line).filter(|_| !finding.removed);
        lines.is_some_and(|(line, end_line)| {
            own.any(|&(_, first, last)| {
                line <= last && first <= end_line && line + 1 >= first && end_line <= last + 1
            })
        })
    };
    dismissals.iter().find(|dismissal| {
        // A finding keeps its id when its file is renamed.
        (dismissal.file == finding.file || dismissal.id == finding.id)
            && dismissal.category == finding.category
            && finding.severity <= dismissal.severity
            && is_on_the_same_code(dismissal)
    })
}

/// The dismissals that reviewers of this file are told of: those whose code still stands there.
pub fn standing<'a>(
    change: &'a Change,
    dismissals: &'a [Dismissal],
    path: &'a str,
) -> impl Iterator<Item = &'a Dismissal> {
    dismissals.iter().filter(move |dismissal| {
        let places = || occurrences(change, path, &dismissal.category, &dismissal.code);
        dismissal.file == path && places().iter().any(|(id, ..)| *id == dismissal.id)
    })
}
