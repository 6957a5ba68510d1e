//! The look-ups that an answer rests on, so that it is known when they would give other code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lookup::{Lookup, LookupKind, answer};
use crate::change::Change;
use crate::text::digest;

/// Look-ups by the digest of their answers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Evidence(BTreeMap<String, Lookup>);

impl Evidence {
    pub fn add(&mut self, lookup: Lookup, answer: &str) {
        // History is not code: an amended message must not void a review.
        if lookup.kind != Some(LookupKind::History) {
            self.0.insert(key(&lookup, answer), lookup);
        }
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

    pub fn still_true(self, change: &Change) -> Self {
        let answers = answer(change, &Vec::from_iter(self.0.values().cloned()));
        let with_answers = self.0.into_iter().zip(answers);
        let same = with_answers.filter(|((then, lookup), answer)| *then == key(lookup, answer));
        Self(same.map(|(entry, _)| entry).collect())
    }
}

/// The same for as long as the look-up finds the same code, on whichever lines.
fn key(lookup: &Lookup, answer: &str) -> String {
    let question = format!("{lookup:?}");
    let code = answer.lines().map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit()));
    digest(std::iter::once(question.as_str()).chain(code))
}
