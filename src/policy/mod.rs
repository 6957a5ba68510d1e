//! What a change is measured against, and by whom: settings, reviewers, rules and dismissals.

mod files;
mod reviewers;
mod rules;

pub use files::PolicyFiles;
pub use reviewers::{ActiveReviewer, BUG_REVIEWERS, available as available_reviewers};

use crate::change::Change;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::settings::{Dismissal, FailOn, Options, RepositorySettings, Tier};
use crate::text::clip;
use rules::Rule;

const LONGEST_COMMIT_MESSAGES: usize = 4_000;
const LONGEST_INTENT: usize = 100_000;

pub struct Policy {
    pub tier: Tier,
    pub reviewers: Vec<ActiveReviewer>,
    /// The names of the reviewers whose findings count.
    counting: Vec<String>,
    pub rules: Vec<Rule>,
    pub dismissals: Vec<Dismissal>,
    /// The patterns for what no model sees.
    pub ignored: Vec<String>,
    pub instructions: String,
    /// What the change claims to do.
    pub intent: String,
    pub fail_on: Option<FailOn>,
}

impl Policy {
    pub fn read(options: &Options, settings: RepositorySettings, change: &Change) -> Result<Self> {
        let files = PolicyFiles::trusted(&change.repo, &change.range, options.policy_source);
        let tier = options.risk_tier.unwrap_or_else(|| change.tier());
        let named = options.reviewers.as_deref().or(settings.reviewers.as_deref());
        let instructions = [&settings.instructions, &options.instructions].into_iter().flatten();
        let available = reviewers::available(Some(files))?;
        Ok(Self {
            counting: reviewers::counting(&available, options, named),
            reviewers: reviewers::choose(available, files, options, named, tier, change)?,
            rules: rules::read(files, change)?,
            dismissals: [files.dismissals()?, options.dismissals.clone()].concat(),
            instructions: instructions.map(|text| text.trim()).collect::<Vec<_>>().join("\n"),
            intent: intent_of(options, change)?,
            fail_on: options.fail_on.or(settings.fail_on),
            ignored: settings.ignore,
            tier,
        })
    }

    /// An earlier finding is set aside, not lost, while the user asks for other reviewers than its own.
    pub fn counts(&self, finding: &Finding) -> bool {
        self.counting.iter().any(|reviewer| finding.is_from(reviewer))
    }
}

fn intent_of(options: &Options, change: &Change) -> Result<String> {
    match &options.intent {
        Some(intent) if intent.len() > LONGEST_INTENT => {
            Err(Error::new("the intent is over 100 kB", "Give a shorter description."))
        }
        Some(intent) => Ok(intent.trim().to_owned()),
        None => {
            let messages = change.range.commit_messages(&change.repo).join("\n\n");
            // Masked first: a cut could leave half a secret that no longer looks like one.
            Ok(clip(&change.masker.mask(&messages), LONGEST_COMMIT_MESSAGES).into_owned())
        }
    }
}
