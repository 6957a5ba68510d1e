//! Markers that a merge has left behind.

use super::file::CheckedFile;
use crate::finding::{Finding, Severity};
use crate::paths::is_prose;
use crate::text::among;

pub(super) fn check(file: &CheckedFile) -> Vec<Finding> {
    let is_marker = |line: &str, marker: &str| {
        // SEARCH and REPLACE are the edit format of coding agents, not git's.
        line.strip_prefix(marker).is_some_and(|label| !among("SEARCH REPLACE", label.trim()))
    };
    let is_example = |number: u32| {
        let above = file.lines.iter().take(number as usize);
        is_prose(file.path())
            && above.filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
    };
    let words = [
        "Unresolved merge conflict",
        "A conflict marker is left in the file, which will not build or parse as intended.",
        "Finish the merge and remove the markers.",
    ];
    let (mut findings, mut open) = (Vec::new(), false);
    for (number, line) in file.added() {
        let (opens, closes) = (is_marker(line, "<<<<<<< "), is_marker(line, ">>>>>>> "));
        if opens || closes && !open {
            findings.push(number);
        }
        open = opens || open && !closes;
    }
    findings
        .into_iter()
        .take(1_000)
        .filter(|number| !is_example(*number))
        .map(|number| file.finding(number, Severity::Critical, "quality", words))
        .collect()
}
