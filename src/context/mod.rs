//! What a reviewer can learn beyond the diff: unasked, or through look-ups.

mod evidence;
mod extent;
mod facts;
mod history;
mod leads;
mod lookup;
mod mentions;
mod names;
mod outline;
mod passage;
mod search;
mod widen;

use std::collections::HashSet;
use std::time::Duration;

use rayon::prelude::*;

pub use evidence::{Evidence, Shown};
pub use extent::function_at;
pub use lookup::{Lookup, LookupKind, answer};
pub use names::{defined_name, identifiers};
pub use outline::syntax_errors;
pub use passage::{Passage, Seen};
pub use widen::widen;

use crate::change::{Change, FileDiff};
use crate::paths::is_prose;
use crate::text::Visible;
use facts::Fact;
use leads::Lead;
use search::{Needle, search};

/// This many files have more names than are searched for.
const MOST_FILES: usize = 200;
const MOST_NAMES: usize = 100;
const MOST_REDEFINED: usize = 15;
const PATIENCE: Duration = Duration::from_millis(700);

/// Facts that would otherwise cost a round of look-ups.
#[derive(Default)]
pub struct Context {
    /// The most telling first.
    facts: Vec<Fact>,
    /// Says which part of the tree could not be searched.
    pub gap: Option<String>,
}

impl Context {
    pub fn gather(change: &Change, diffs: &[FileDiff]) -> Self {
        if diffs.is_empty() {
            return Self::default();
        }
        let (mut context, companions) =
            rayon::join(|| Self::of_names(change, diffs), || history::companions(change));
        context.facts.extend(companions.into_iter().map(|companion| {
            let (of, path) = (Visible(&companion.of), Visible(&companion.path));
            let passage = Passage::saying(format!(
                "{path} is unchanged, though it changed in {} of the last {} commits to {of}.",
                companion.together, companion.times
            ));
            Fact { of: companion.of, passage, evidence: Evidence::default() }
        }));
        context
    }

    fn of_names(change: &Change, diffs: &[FileDiff]) -> Self {
        let code: Vec<&FileDiff> =
            diffs.iter().filter(|diff| !is_prose(&diff.path)).take(MOST_FILES).collect();
        let in_diff = |diff| {
            leads::in_diff(change, diff).into_iter().map(|(lead, name)| (lead, name, &*diff.path))
        };
        let mut leads: Vec<_> = code.into_par_iter().flat_map_iter(in_diff).collect();
        leads.sort();
        let mut names = HashSet::new();
        leads.retain(|(_, name, _)| names.insert(name.clone()));
        // A signature that a hundred functions share would crowd out all else.
        let mut redefined = 0;
        leads.retain(|(lead, ..)| {
            redefined += usize::from(*lead == Lead::Redefined);
            *lead != Lead::Redefined || redefined <= MOST_REDEFINED
        });
        leads.truncate(MOST_NAMES);

        let needles: Vec<_> = leads.iter().map(|(_, name, _)| Needle::name(name)).collect();
        let (found, seen) =
            (search(change, &needles, PATIENCE), Seen::of(&diffs[..diffs.len().min(MOST_FILES)]));
        let facts = leads
            .par_iter()
            .zip(&found.files)
            .filter_map(|(lead, files)| facts::about(change, lead, files, &seen));
        Self { facts: facts.collect(), gap: found.gap }
    }

    /// At most `room` bytes about these diffs, without what has been `seen`.
    pub fn about(&self, diffs: &[FileDiff], seen: &mut Seen, room: usize) -> (String, Evidence) {
        let (mut text, mut evidence) = (String::new(), Evidence::default());
        for fact in self.facts.iter().filter(|fact| diffs.iter().any(|diff| diff.path == fact.of)) {
            if text.len() + fact.passage.written(&mut Seen::default()).len() <= room {
                text += &fact.passage.written(seen);
                evidence.extend(fact.evidence.clone());
            }
        }
        (text, evidence)
    }
}
