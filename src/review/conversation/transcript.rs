//! What a conversation has shown. A later task continues it, so that a prompt cache serves all of it.

use std::sync::Arc;

use crate::context::{Lookup, Passage, Seen};
use crate::review::prompt;
use crate::secrets::{Masked, Masker};
use crate::text::clip;

#[derive(Clone, Default)]
pub struct Transcript {
    /// The start of the first turn, which all roles have.
    pub shared: Arc<Masked>,
    /// The word of its receipt line.
    pub receipt: String,
    pub seen: Seen,
    /// The rest, up to the last results of look-ups. Empty if there were none.
    pub(super) turns: Vec<Masked>,
    pub found: Vec<(Lookup, Passage)>,
}

impl Transcript {
    pub fn starting_with(shared: Masked, receipt: String, seen: Seen) -> Self {
        Self { shared: shared.into(), receipt, seen, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        self.shared.len() + self.turns.iter().map(|turn| turn.len()).sum::<usize>()
    }

    pub fn has_asked(&self, lookup: &Lookup) -> bool {
        self.found.iter().any(|(known, _)| known == lookup)
    }

    /// Takes in these results, and writes what is new in them in about `room` bytes.
    pub fn add_results(
        &mut self,
        masker: &Masker,
        heading: &str,
        found: Vec<(Lookup, Passage)>,
        room: usize,
    ) -> Masked {
        let (mut text, mut left) = (String::new(), found.len());
        for (lookup, passage) in found {
            let (share, mut seen) = (room.saturating_sub(text.len()) / left, self.seen.clone());
            // Masked before it is cut, since half a secret no longer looks like one.
            let answer = masker.mask(&passage.written(&mut seen));
            text += &format!("## {lookup}\n{}\n", clip(answer.trim_end(), share));
            match answer.len() <= share {
                true => self.seen = seen,
                false => text += "[cut: there is no room for more]\n",
            }
            self.found.push((lookup, passage));
            left -= 1;
        }
        prompt::section("results", heading, masker.mask(&text))
    }
}
