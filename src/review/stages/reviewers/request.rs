//! The part of a request that all reviewers of a batch share.

use crate::change::FileDiff;
use crate::finding::Finding;
use crate::review::findings::dismissal;
use crate::review::input::Input;
use crate::review::plan::ReadingList;
use crate::review::prompt::{self, section};
use crate::secrets::Masked;
use crate::settings::Scope;
use crate::text::Visible;

const MOST_KNOWN_FINDINGS: usize = 30;

/// What reviewers are told besides their batch.
pub struct Briefing<'a> {
    pub input: &'a Input,
    /// Findings that need not be raised again.
    pub open: Vec<Finding>,
}

impl Briefing<'_> {
    /// `part` is the batch, or some of it.
    pub(super) fn request(&self, batch: &ReadingList, part: &[FileDiff]) -> Masked {
        let mask = |text: String| self.input.change.masker.mask(&text);
        if batch.scope == Scope::File {
            return mask(prompt::diff("One whole file, with the change to it marked:", part));
        }
        let mut text =
            prompt::background(&self.input.policy, part.iter().map(|diff| diff.path.as_str()))
                + &prompt::diff("The change:", part);
        if batch.sees_all_files {
            text += &prompt::other_files(&self.input.change, part);
            let heading = "From elsewhere in the repository, after the change:";
            text += &section("context", heading, &self.input.context().for_batch(part));
        }
        if batch.sees_all_files && batch.scope == Scope::Diff {
            text += &self.open_findings();
        }
        mask(text + &self.dismissed(part))
    }

    fn open_findings(&self) -> String {
        let line = |finding: &Finding| {
            format!("{} {} {}\n", finding.id, Visible(&finding.location()), Visible(&finding.title))
        };
        section(
            "open",
            "Already reported; do not repeat them, but do report the same mistake in other code. If these edits may fix one, add its id to a list \"recheck\" in your answer:",
            &self.open.iter().take(MOST_KNOWN_FINDINGS).map(line).collect::<String>(),
        )
    }

    fn dismissed<'a>(&'a self, part: &'a [FileDiff]) -> String {
        let in_file = |diff: &'a FileDiff| {
            dismissal::standing(&self.input.change, &self.input.policy.dismissals, &diff.path)
        };
        let standing = part.iter().flat_map(in_file);
        let lines = standing.map(|it| format!("{} {}\n", Visible(&it.file), Visible(&it.title)));
        section(
            "dismissed",
            "The team has accepted these. Raise one again only if it is worse than it says:",
            &lines.take(MOST_KNOWN_FINDINGS).collect::<String>(),
        )
    }
}
