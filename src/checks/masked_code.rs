//! The values of a `.env` file are masked wherever they recur, so a change could add one to hide its code from reviewers.

use super::file::CheckedFile;
use crate::finding::{Finding, Severity};
use crate::paths::is_program;
use crate::secrets::Masker;

pub(super) fn check(file: &CheckedFile, masker: &Masker) -> Vec<Finding> {
    if file.changed.diff().is_none() {
        return Vec::new();
    }
    let words = [
        "Code that no reviewer could read",
        "Part of this line also stands in a credentials file, so it was masked.",
        "Have a person read it. Keep code out of credentials files, and credentials out of code.",
    ];
    let (shown, without_the_change) = (masker.mask(file.text), masker.mask_trusted(file.text));
    let hides_code = |(number, (shown, otherwise)): &(u32, (&str, &str))| {
        let operators = |text: &str| text.matches(['(', '`', '|']).count();
        shown != otherwise
            && file.is_added(*number)
            && (is_program(file.path()) || operators(otherwise) > operators(shown))
    };
    let lines = (1..).zip(shown.lines().zip(without_the_change.lines())).filter(hides_code);
    lines.map(|(number, _)| file.finding(number, Severity::Warning, "security", words)).collect()
}
