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
pub use outline::syntax_errors;

use crate::change::{Change, FileDiff, size_of};
use crate::text::Visible;

/// Context may take a quarter of the diff's size, and this many bytes more.
const ALLOWANCE: usize = 1_500;

/// Facts that would otherwise cost a round of look-ups.
#[derive(Default)]
pub struct Context {
    /// Each with the changed file that it is about, the most telling first.
    facts: Vec<(String, String)>,
    /// Says which part of the tree could not be searched.
    pub gap: Option<String>,
}

impl Context {
    pub fn gather(change: &Change) -> Self {
        let ((mentions, gap), companions) =
            rayon::join(|| mentions::find(change), || history::companions(change));
        let mentions = mentions.into_iter().map(|mentions| (mentions.of, mentions.text));
        let companions = companions.into_iter().map(|companion| {
            let (of, path) = (Visible(&companion.of), Visible(&companion.path));
            let text = format!(
                "{path} is unchanged, though it changed in {} of the last {} commits to {of}.\n",
                companion.together, companion.times
            );
            (companion.of, text)
        });
        Self { facts: mentions.chain(companions).collect(), gap }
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
