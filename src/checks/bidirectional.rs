//! Characters that make code look other than it is.

use super::file::CheckedFile;
use crate::finding::{Finding, Severity};
use crate::paths::{extension, is_prose};
use crate::text::among;

const TRANSLATIONS: &str = "po pot resx xlf xliff arb strings ftl";

pub(super) fn check(file: &CheckedFile) -> Vec<Finding> {
    let path = file.path();
    let is_translation = among(TRANSLATIONS, &extension(path))
        || among("json xml yml yaml properties", &extension(path))
            && ["locale", "i18n", "l10n", "lang", "translation", "values-"]
                .iter()
                .any(|word| path.contains(word));
    if is_prose(path) || is_translation {
        return Vec::new();
    }
    let reorders = |line: &str| {
        !line.is_ascii()
            && line.contains(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    };
    let words = [
        "Bidirectional control character in code",
        "It makes editors show this line in another order than the one in which it is compiled.",
        "Remove it, or write it as an escape sequence.",
    ];
    file.added()
        .filter(|(_, line)| reorders(line))
        .map(|(number, _)| file.finding(number, Severity::Critical, "security", words))
        .collect()
}
