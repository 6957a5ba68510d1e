//! A changed file as the checks read it: not masked.

use std::collections::HashMap;
use std::hash::Hash;

use crate::change::{Change, ChangedFile, Version};
use crate::finding::{Finding, Severity, Source};

pub(super) const ALLOW: &str = concat!("swarm-review", ":allow");
/// More than this in one file are one problem, not many.
pub(super) const MOST_IN_A_FILE: usize = 20;

pub(super) struct CheckedFile<'a> {
    pub changed: &'a ChangedFile,
    pub text: &'a str,
    pub lines: Vec<&'a str>,
}

/// Empty if the file has no such side.
pub(super) fn text_of(change: &Change, side: Option<&Version>) -> String {
    side.and_then(|side| change.repo.raw_text(side.id)).unwrap_or_default()
}

pub(super) fn tally<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

impl<'a> CheckedFile<'a> {
    pub fn new(changed: &'a ChangedFile, text: &'a str) -> Self {
        Self { lines: text.lines().collect(), changed, text }
    }

    pub fn path(&self) -> &str {
        self.changed.path()
    }

    pub fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    pub fn is_added(&self, number: u32) -> bool {
        self.changed.added.binary_search(&number).is_ok()
    }

    pub fn added(&self) -> impl Iterator<Item = (u32, &str)> {
        self.changed.added.iter().map(|number| (*number, self.line(*number)))
    }

    pub fn is_allowed(&self, number: u32) -> bool {
        self.allows(number, false) || self.allows(number - 1, true)
    }

    /// A marker covers its own line, or the next if it stands `alone`. One in quotes is only a mention.
    pub fn allows(&self, number: u32, alone: bool) -> bool {
        self.line(number).split_once(ALLOW).is_some_and(|(before, _)| {
            let is_quoted = before.ends_with(['`', '"', '\'']);
            let follows_code = before.contains(char::is_alphanumeric);
            !(is_quoted || alone && follows_code)
        })
    }

    pub fn finding(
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
            file: self.changed.path().into(),
            line: Some(number),
            end_line: Some(number),
            verified: true,
            sources: vec![Source::BuiltIn],
            ..Finding::default()
        }
    }
}
