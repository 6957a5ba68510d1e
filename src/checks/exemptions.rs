//! Markers by which the change exempts its own lines from the other checks.

use super::file::{ALLOW, CheckedFile, MOST_IN_A_FILE, tally};
use crate::finding::{Finding, Severity};
use crate::secrets::Masker;

/// Each marker's line, with the code that it exempts. That is masked, so a dummy credential may change.
fn markers(file: &CheckedFile, masker: &Masker) -> Vec<(u32, String)> {
    let exempted = |number: u32| {
        let next = if file.allows(number, true) { file.line(number + 1) } else { "" };
        masker.mask(&format!("{}\n{}", file.line(number).trim(), next.trim())).into_string()
    };
    (1..=file.lines.len() as u32)
        .filter(|number| file.allows(*number, false))
        .map(|number| (number, exempted(number)))
        .collect()
}

pub(super) fn check(file: &CheckedFile, old: &CheckedFile, masker: &Masker) -> Vec<Finding> {
    let (markers, old_markers) = (markers(file, masker), markers(old, masker));
    let [before, now] =
        [&old_markers, &markers].map(|markers| tally(markers.iter().map(|(_, code)| code)));
    let new = markers
        .iter()
        .filter(|(number, code)| file.is_added(*number) && now.get(code) > before.get(code));
    let words = [
        "The change exempts a line from the built-in checks",
        &format!(
            "It adds `{ALLOW}`, which silences the checks for credentials, conflict markers and bidirectional characters here."
        ),
        "Have a person confirm that the line is harmless.",
    ];
    new.take(MOST_IN_A_FILE)
        .map(|(number, _)| file.finding(*number, Severity::Warning, "security", words))
        .collect()
}
