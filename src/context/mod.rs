//! What a reviewer can learn beyond the diff: unasked, or through look-ups.

mod evidence;
mod history;
mod lookup;
mod mentions;
mod names;
mod outline;
mod search;

pub use evidence::Evidence;
pub use lookup::{Lookup, LookupKind, answer};
pub use names::{enclosing_name, identifiers};
pub use outline::syntax_errors;

use std::collections::HashMap;

use crate::change::{Change, FileDiff, size_of};
use crate::text::{Visible, digest};
use mentions::Mentions;

/// Context may take a quarter of the diff's size, and this many bytes more.
const ALLOWANCE: usize = 1_500;

/// Facts that would otherwise cost a round of look-ups.
#[derive(Default)]
pub struct Context {
    /// Each with the changed file that it is about, the most telling first.
    facts: Vec<(String, String)>,
    /// By changed file, a digest of the code among its facts.
    digests: HashMap<String, String>,
    /// Says which part of the tree could not be searched.
    pub gap: Option<String>,
}

impl Context {
    pub fn gather(change: &Change) -> Self {
        let ((mentions, gap), companions) =
            rayon::join(|| mentions::find(change), || history::companions(change));
        let mut digests = HashMap::<String, String>::new();
        for Mentions { of, text } in &mentions {
            let so_far = digests.entry(of.clone()).or_default();
            // Lines that only moved show the same code.
            let lines =
                text.lines().map(|line| line.split_once(' ').map_or(line, |(_, code)| code));
            *so_far = digest(lines.chain([so_far.as_str()]));
        }
        let mentions = mentions.into_iter().map(|mentions| (mentions.of, mentions.text));
        let companions = companions.into_iter().map(|companion| {
            let (of, path) = (Visible(&companion.of), Visible(&companion.path));
            let text = format!(
                "{path} is unchanged, though it changed in {} of the last {} commits to {of}.\n",
                companion.together, companion.times
            );
            (companion.of, text)
        });
        Self { facts: mentions.chain(companions).collect(), digests, gap }
    }

    /// Changes when the code does that reviewers of this file are shown. History is no part of it.
    pub fn digest(&self, path: &str) -> &str {
        self.digests.get(path).map_or("", String::as_str)
    }

    pub fn for_batch(&self, batch: &[FileDiff]) -> String {
        let room = size_of(batch) / 4 + ALLOWANCE;
        let mut text = String::new();
        for (of, fact) in &self.facts {
            if text.len() + fact.len() <= room && batch.iter().any(|diff| diff.path == *of) {
                text += fact;
            }
        }
        text
    }
}
