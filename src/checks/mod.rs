//! Checks that need no model. They run on the added lines of every file, noise included.

mod history;

use std::collections::HashMap;
use std::hash::Hash;

use git2::Oid;
use rayon::prelude::*;

pub use history::run as run_on_history;

use crate::change::{
    Change, ChangedFile, Line, Mark, Version, among, extension, is_prose, is_test,
};
use crate::finding::{BUILT_IN, Finding, Severity};
use crate::secrets::{self, Credential, Masker};

const ALLOW: &str = concat!("swarm-review", ":allow");
/// More than this in one file are one problem, not many.
const MOST_IN_A_FILE: usize = 20;
const TRANSLATIONS: &str = "po pot resx xlf xliff arb strings ftl";

/// The findings have their lines, and no quote yet.
pub fn run(change: &Change) -> Vec<Finding> {
    change
        .files
        .par_iter()
        .filter(|file| may_raise_an_alarm(file))
        .flat_map_iter(|file| check(change, file))
        .collect()
}

/// Spares most files a second reading. Whatever raises a credential alarm has been masked in the diff.
fn may_raise_an_alarm(file: &ChangedFile) -> bool {
    let is_suspect = |line: &Line| {
        // A long line comes in pieces, which could part a placeholder.
        line.text.len() > 1_000
            || !line.text.is_ascii()
            || line.text.starts_with(['<', '>'])
            || line.text.contains(ALLOW)
            || line.text.contains("[masked:")
    };
    !file.added.is_empty()
        && file
            .diff()
            .is_none_or(|diff| diff.lines().filter(|line| line.mark == Mark::Added).any(is_suspect))
}

struct Checked<'a> {
    file: &'a ChangedFile,
    text: &'a str,
    lines: Vec<&'a str>,
}

/// Not masked. Empty if there is no such blob.
fn raw_text(change: &Change, blob: Option<Oid>) -> String {
    blob.and_then(|id| change.repo.raw_text(id)).unwrap_or_default()
}

fn severity_of(credential: &Credential) -> Severity {
    match credential.certain {
        true => Severity::Critical,
        false => Severity::Warning,
    }
}

fn check(change: &Change, file: &ChangedFile) -> Vec<Finding> {
    let raw = |side: Option<&Version>| raw_text(change, side.map(|side| side.id));
    let text = raw(file.delta.new_side());
    let checked = Checked::new(file, &text);
    let old = std::cell::LazyCell::new(|| raw(file.delta.old_side()));
    // A line that only moved is no news, but one more copy of it is.
    let counts =
        std::cell::LazyCell::new(|| [&*old, &text].map(|text| tally(text.lines().map(str::trim))));
    let stood_before = |number: u32| {
        let [before, now] = counts.each_ref().map(|counts| counts.get(checked.line(number).trim()));
        now <= before
    };

    let mut findings = Vec::new();
    for kind in [
        checked.credentials(),
        checked.conflict_markers(),
        checked.withheld_code(),
        checked.bidirectional_controls(),
    ] {
        let counts = |finding: &Finding| {
            let number = finding.line.unwrap_or(1);
            let is_one_line = finding.end_line == finding.line;
            !(checked.is_allowed(number) || is_one_line && stood_before(number))
        };
        findings.extend(kind.into_iter().take(1_000).filter(counts).take(MOST_IN_A_FILE));
    }
    if text.contains(ALLOW) {
        findings.extend(checked.new_markers(&Checked::new(file, &old), &change.masker));
    }
    findings
}

fn tally<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

impl<'a> Checked<'a> {
    fn new(file: &'a ChangedFile, text: &'a str) -> Self {
        Self { lines: text.lines().collect(), file, text }
    }

    fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    fn is_added(&self, number: u32) -> bool {
        self.file.added.binary_search(&number).is_ok()
    }

    fn added(&self) -> impl Iterator<Item = (u32, &str)> {
        self.file.added.iter().map(|number| (*number, self.line(*number)))
    }

    fn is_allowed(&self, number: u32) -> bool {
        self.allows(number, false) || self.allows(number - 1, true)
    }

    /// A marker covers its own line, or the next if it stands `alone`. One in quotes is only a mention.
    fn allows(&self, number: u32, alone: bool) -> bool {
        self.line(number).split_once(ALLOW).is_some_and(|(before, _)| {
            let is_quoted = before.ends_with(['`', '"', '\'']);
            let follows_code = before.contains(char::is_alphanumeric);
            !(is_quoted || alone && follows_code)
        })
    }

    fn finding(
        &self,
        number: u32,
        severity: Severity,
        category: &str,
        [title, description, recommendation]: [&str; 3],
    ) -> Finding {
        Finding {
            severity,
            category: category.into(),
            title: title.into(),
            description: description.into(),
            recommendation: recommendation.into(),
            file: self.file.path().into(),
            line: Some(number),
            end_line: Some(number),
            verified: true,
            sources: vec![BUILT_IN.into()],
            ..Finding::default()
        }
    }

    /// The credentials on added lines, each with its value.
    fn added_credentials(&self) -> impl Iterator<Item = (Credential, &'a str)> {
        let path = self.file.path();
        // Tests and docs are full of made-up passwords, but an issuer's format is real anywhere.
        let trusts_guesses = !is_test(path) && !is_prose(path) || secrets::is_secret_file(path);
        let found = secrets::find_values(self.text).into_iter();
        found.filter(move |(found, _)| {
            (found.certain || trusts_guesses)
                && (found.line..=found.end_line).any(|number| self.is_added(number))
        })
    }

    fn credentials(&self) -> Vec<Finding> {
        let mut added: Vec<_> = self.added_credentials().map(|(found, _)| found).collect();
        added.dedup();
        let finding = |found: Credential| {
            let words = [
                &format!("Hard-coded credential: {}", found.kind),
                "Anyone who can read the repository or its history can use it.",
                &format!(
                    "Revoke it, take it out of the commits, and read it from the environment or a secret store. If it is a dummy, add `{ALLOW}` in a comment on its line."
                ),
            ];
            Finding {
                end_line: Some(found.end_line),
                ..self.finding(found.line, severity_of(&found), "security", words)
            }
        };
        added.into_iter().map(finding).collect()
    }

    /// Lines of a `.env` file are masked wherever they recur, so putting code in one would hide it from reviewers.
    fn withheld_code(&self) -> Vec<Finding> {
        let words = [
            "Code that no reviewer could read",
            "This line also stands in a credentials file, so it was masked, but it looks like code.",
            "Have a person read it, and keep code out of credentials files.",
        ];
        let lines = self.file.diff().into_iter().flat_map(|diff| diff.lines());
        let hides_code = |line: &&Line| {
            let operators = |text: &str| text.matches(['(', '`', '|']).count();
            line.mark == Mark::Added
                && line.text.contains("[masked:private-")
                && operators(self.line(line.number)) > operators(&line.text)
        };
        lines
            .filter(hides_code)
            .map(|line| self.finding(line.number, Severity::Warning, "security", words))
            .collect()
    }

    fn conflict_markers(&self) -> Vec<Finding> {
        let is_marker = |line: &str, marker: &str| {
            // SEARCH and REPLACE are the edit format of coding agents, not git's.
            line.strip_prefix(marker).is_some_and(|label| !among("SEARCH REPLACE", label.trim()))
        };
        let is_example = |number: u32| {
            let above = self.lines.iter().take(number as usize);
            is_prose(self.file.path())
                && above.filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
        };
        let words = [
            "Unresolved merge conflict",
            "A conflict marker is left in the file, which will not build or parse as intended.",
            "Finish the merge and remove the markers.",
        ];
        let (mut findings, mut open) = (Vec::new(), false);
        for (number, line) in self.added() {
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
            .map(|number| self.finding(number, Severity::Critical, "quality", words))
            .collect()
    }

    fn bidirectional_controls(&self) -> Vec<Finding> {
        let path = self.file.path();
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
        self.added()
            .filter(|(_, line)| reorders(line))
            .map(|(number, _)| self.finding(number, Severity::Critical, "security", words))
            .collect()
    }

    /// Each marker's line, with the code that it exempts. That is masked, so a dummy credential may change.
    fn markers(&self, masker: &Masker) -> Vec<(u32, String)> {
        let exempted = |number: u32| {
            let next = if self.allows(number, true) { self.line(number + 1) } else { "" };
            masker.mask(&format!("{}\n{}", self.line(number).trim(), next.trim())).into_string()
        };
        (1..=self.lines.len() as u32)
            .filter(|number| self.allows(*number, false))
            .map(|number| (number, exempted(number)))
            .collect()
    }

    fn new_markers(&self, old: &Checked, masker: &Masker) -> Vec<Finding> {
        let (markers, old_markers) = (self.markers(masker), old.markers(masker));
        let [before, now] =
            [&old_markers, &markers].map(|markers| tally(markers.iter().map(|(_, code)| code)));
        let new = markers
            .iter()
            .filter(|(number, code)| self.is_added(*number) && now.get(code) > before.get(code));
        let words = [
            "The change exempts a line from the built-in checks",
            &format!(
                "It adds `{ALLOW}`, which silences the checks for credentials, conflict markers and bidirectional characters here."
            ),
            "Have a person confirm that the line is harmless.",
        ];
        new.take(MOST_IN_A_FILE)
            .map(|(number, _)| self.finding(*number, Severity::Warning, "security", words))
            .collect()
    }
}
