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
        let change = &self.input.change;
        if batch.scope == Scope::File {
            return prompt::diff(change, "One whole file, with the change to it marked:", part);
        }
        let mut text =
            prompt::background(&self.input.policy, part.iter().map(|diff| diff.path.as_str()))
                + prompt::diff(change, "The change:", part);
        if batch.sees_all_files {
            text += prompt::other_files(change, part);
            let heading = "From elsewhere in the repository, after the change:";
            text += section(
                "context",
                heading,
                change.masker.mask(&self.input.context().for_batch(part)),
            );
        }
        if batch.sees_all_files && batch.scope == Scope::Diff {
            text += self.open_findings();
        }
        text + self.dismissed(part)
    }

    fn open_findings(&self) -> Masked {
        let line = |finding: &Finding| {
            format!("{} {} {}\n", finding.id, Visible(&finding.location()), Visible(&finding.title))
        };
        let lines: String = self.open.iter().take(MOST_KNOWN_FINDINGS).map(line).collect();
        section(
            "open",
            "Already reported; do not repeat them, but do report the same mistake in other code. If these edits may fix one, add its id to a list \"recheck\" in your answer:",
            self.input.change.masker.mask(&lines),
        )
    }

    fn dismissed<'a>(&'a self, part: &'a [FileDiff]) -> Masked {
        let in_file = |diff: &'a FileDiff| {
            dismissal::standing(&self.input.change, &self.input.policy.dismissals, &diff.path)
        };
        let standing = part.iter().flat_map(in_file);
        let lines = standing.map(|it| format!("{} {}\n", Visible(&it.file), Visible(&it.title)));
        section(
            "dismissed",
            "The team has accepted these. Raise one again only if it is worse than it says:",
            self.input.policy.masked(&lines.take(MOST_KNOWN_FINDINGS).collect::<String>()),
        )
    }
}
