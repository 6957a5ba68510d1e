//! Everything that is known before a model is asked.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use super::policy::{Files, Rule, paths_of};
use super::roster::{self, Member};
use crate::change::{Change, Hunk, Range, Repo, clip};
use crate::error::{Error, ErrorKind, Result};
use crate::finding::Finding;
use crate::llm::{self, Models};
use crate::report::Report;
use crate::settings::{Dismissal, FailOn, ModelSettings, Options, Tier};

const REQUESTS_PER_BATCH: usize = 3;
const MOST_REQUESTS: usize = 12;
const LONGEST_COMMIT_MESSAGES: usize = 4_000;
const LONGEST_INTENT: usize = 100_000;

pub(super) struct Subject {
    pub options: Options,
    pub change: Change,
    pub tier: Tier,
    pub members: Vec<Member>,
    standing: Vec<String>,
    pub rules: Vec<Rule>,
    pub dismissals: Vec<Dismissal>,
    pub instructions: String,
    pub intent: String,
    pub fail_on: Option<FailOn>,
    whole_files: Mutex<HashMap<String, Hunk>>,
}

impl Subject {
    pub fn read(options: Options) -> Result<Self> {
        let repo = Repo::open(&options.cwd)?;
        let mut range = match &options.push {
            Some(push) => Range::of_push(&repo, push)?,
            None => Range::resolve(&repo, &options.diff, options.untracked)?,
        };
        if let Some(target) = &options.target {
            range.target = repo.resolve(target)?.tree;
        }
        let settings = Files::trusted(&repo, &range, options.policy_source).settings()?;
        let mut keys = llm::keys(&options.environment);
        keys.extend(llm::keys_in_command(
            options.models.command.as_deref().unwrap_or_default(),
            &options.environment,
        ));
        let change = Change::read(repo, range, paths_of(&settings)?, &keys)?;

        let files = Files::trusted(&change.repo, &change.range, options.policy_source);
        let tier = options.risk_tier.unwrap_or_else(|| change.tier());
        let named = options.reviewers.as_deref().or(settings.reviewers.as_deref());
        let instructions: Vec<&str> = [&settings.instructions, &options.instructions]
            .into_iter()
            .flatten()
            .map(|text| text.trim())
            .collect();
        let available = roster::available(Some(files))?;
        Ok(Self {
            standing: roster::standing(&available, &options, named),
            members: roster::choose(available, files, &options, named, tier, &change)?,
            rules: files.rules(&change)?,
            dismissals: [files.dismissals()?, options.dismissals.clone()].concat(),
            instructions: instructions.join("\n"),
            intent: intent_of(&options, &change)?,
            fail_on: options.fail_on.or(settings.fail_on),
            whole_files: Mutex::default(),
            tier,
            change,
            options,
        })
    }

    /// The models that will read the change, named in the report. `None` if none is needed.
    pub fn models(&self, report: &mut Report) -> Result<Option<Models>> {
        let options = &self.options;
        if options.offline {
            return Ok(None);
        }
        let choose = |settings: &ModelSettings| {
            Models::new(
                settings,
                &options.environment,
                Arc::clone(&self.change.masker),
                options.session_log.as_deref(),
            )
        };
        let models = match choose(&options.models) {
            Err(error) if error.kind == ErrorKind::NoModel && self.members.is_empty() => {
                return Ok(None);
            }
            Err(error) if error.kind == ErrorKind::NoModel && options.dry_run => {
                report.notes.push("No provider is set, so the cost is unknown.".into());
                // A command is the model of which nothing is known. A dry run starts none.
                return choose(&ModelSettings {
                    provider: Some("command".into()),
                    command: Some("unset".into()),
                    ..options.models.clone()
                })
                .map(Some);
            }
            models => models?,
        };
        let main = models.main();
        (report.config.provider, report.config.model) =
            (Some(main.provider.clone()), Some(main.model.clone()));
        report.notes.extend(
            models.chosen_by().map(|key| format!("{} was chosen because {key} is set.", main.id())),
        );
        Ok((!self.members.is_empty()).then_some(models))
    }

    /// The bound on requests in flight.
    pub fn concurrency(&self, batches: usize) -> usize {
        let by_size = batches.max(1).saturating_mul(REQUESTS_PER_BATCH).min(MOST_REQUESTS);
        self.options.models.concurrency.map_or(by_size, NonZeroUsize::get)
    }

    /// A whole file with its changes marked, read once.
    pub fn whole_file(&self, path: &str) -> Hunk {
        let mut known = self.whole_files.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.to_owned()).or_insert_with(|| self.change.whole(path)).clone()
    }

    /// An earlier finding is set aside, not lost, while the user asks for other reviewers than its own.
    pub fn counts(&self, finding: &Finding) -> bool {
        finding.sources.iter().any(|source| self.standing.contains(source))
    }

    /// Runs git work off the async threads.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T> {
        let subject = Arc::clone(self);
        Ok(tokio::task::spawn_blocking(move || work(&subject)).await?)
    }
}

fn intent_of(options: &Options, change: &Change) -> Result<String> {
    match &options.intent {
        Some(intent) if intent.len() > LONGEST_INTENT => {
            Err(Error::new("the intent is over 100 kB", "Give a shorter description."))
        }
        Some(intent) => Ok(intent.trim().to_owned()),
        // Masked first: a cut could leave half a secret that no longer looks like one.
        None => Ok(clip(
            &change.masker.mask(&change.range.commit_messages(&change.repo).join("\n\n")),
            LONGEST_COMMIT_MESSAGES,
        )
        .into_owned()),
    }
}
