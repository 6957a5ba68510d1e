//! The code that an answer rests on, so that it is known when a request would show other code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lookup::{Lookup, LookupKind, answer};
use crate::change::{Change, Line};
use crate::text::digest;

/// By a digest of what was shown.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence(BTreeMap<String, Shown>);

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Shown {
    Lookup(Lookup),
    /// So many lines in a row, wherever in the file they now stand. `near` is where they stood.
    Lines {
        path: String,
        count: usize,
        near: usize,
    },
}

impl Evidence {
    pub fn add_lookup(&mut self, lookup: Lookup, answer: &str) {
        // History is not code: an amended message must not void a review.
        if lookup.kind != Some(LookupKind::History) {
            self.0.insert(lookup_key(&lookup, answer), Shown::Lookup(lookup));
        }
    }

    /// `range` is of the lines of [`Change::whole`]. Returns its key.
    pub fn add_lines(
        &mut self,
        change: &Change,
        path: &str,
        range: std::ops::Range<usize>,
    ) -> String {
        let (count, near) = (range.len(), range.start);
        let key = lines_key(path, change.whole_cached(path).lines(), near, count);
        self.0.insert(key.clone(), Shown::Lines { path: path.to_owned(), count, near });
        key
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.0.keys().cloned()
    }

    pub fn retain(&mut self, is_kept: impl Fn(&String) -> bool) {
        self.0.retain(|key, _| is_kept(key));
    }

    pub fn holds<'a>(&self, keys: impl IntoIterator<Item = &'a String>) -> bool {
        keys.into_iter().all(|key| self.0.contains_key(key))
    }

    pub fn still_true(mut self, change: &Change) -> Self {
        let lookups = self.0.values().filter_map(|shown| match shown {
            Shown::Lookup(lookup) => Some(lookup.clone()),
            Shown::Lines { .. } => None,
        });
        let mut answers = answer(change, &Vec::from_iter(lookups)).into_iter();
        self.0.retain(|key, shown| match shown {
            Shown::Lookup(lookup) => {
                answers.next().is_some_and(|it| *key == lookup_key(lookup, &it))
            }
            Shown::Lines { path, count, near } => {
                let whole = change.whole_cached(path);
                let mut starts: Vec<usize> = (0..=whole.lines().len()).collect();
                starts.sort_by_key(|start| start.abs_diff(*near));
                starts
                    .into_iter()
                    .any(|start| *key == lines_key(path, whole.lines(), start, *count))
            }
        });
        self
    }
}

/// The same for as long as the look-up finds the same code, on whichever lines.
fn lookup_key(lookup: &Lookup, answer: &str) -> String {
    let question = format!("{lookup:?}");
    let code = answer.lines().map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit()));
    digest(std::iter::once(question.as_str()).chain(code))
}

/// That nothing stands before or after the lines is something that they show too.
fn lines_key(path: &str, all: &[Line], start: usize, count: usize) -> String {
    let shown = all.get(start..start + count).unwrap_or_default();
    let marks: Vec<u8> = shown.iter().map(|line| line.mark as u8).collect();
    let ends = [u8::from(start == 0), u8::from(start + count == all.len())];
    let texts = shown.iter().map(|line| line.text.as_bytes());
    digest([path.as_bytes(), &marks, &ends].into_iter().chain(texts))
}
