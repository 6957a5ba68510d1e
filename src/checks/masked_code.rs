//! Lines of a `.env` file are masked wherever they recur, so putting code in one would hide it from reviewers.

use super::file::CheckedFile;
use crate::change::{Line, Mark};
use crate::finding::{Finding, Severity};

pub(super) fn check(file: &CheckedFile) -> Vec<Finding> {
    let words = [
        "Code that no reviewer could read",
        "This line also stands in a credentials file, so it was masked, but it looks like code.",
        "Have a person read it, and keep code out of credentials files.",
    ];
    let lines = file.changed.diff().into_iter().flat_map(|diff| diff.lines());
    let hides_code = |line: &&Line| {
        let operators = |text: &str| text.matches(['(', '`', '|']).count();
        line.mark == Mark::Added
            && line.text.contains("[masked:private-")
            && operators(file.line(line.number)) > operators(&line.text)
    };
    lines
        .filter(hides_code)
        .map(|line| file.finding(line.number, Severity::Warning, "security", words))
        .collect()
}
