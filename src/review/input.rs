//! Everything that is known before a model is asked.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::change::Change;
use crate::error::{ErrorKind, Result};
use crate::git::{Range, Repo};
use crate::llm::{self, Models};
use crate::policy::{Policy, PolicyFiles};
use crate::settings::Options;

const REQUESTS_PER_BATCH: usize = 3;
const MOST_REQUESTS: usize = 12;

pub struct Input {
    pub options: Options,
    pub change: Arc<Change>,
    pub policy: Policy,
    /// `None` if none is needed, and none is named.
    pub models: Option<Arc<Models>>,
}

impl Input {
    pub fn read(options: Options) -> Result<Self> {
        let repo = Repo::open(&options.cwd)?;
        let mut range = Range::resolve(&repo, &options.diff, options.untracked)?;
        if let Some(target) = &options.target {
            range.target = repo.resolve(target)?.tree;
        }
        let files = PolicyFiles::trusted(&repo, &range, options.policy_source);
        let settings = files.settings()?;
        let paths = files.path_rules(&settings)?;
        let command = options.models.command.as_deref().unwrap_or_default();
        let mut keys = llm::keys(&options.environment);
        keys.extend(llm::keys_in_additions(&options.models, &options.environment));
        keys.extend(llm::keys_in_command(command, &options.environment));
        let change = Arc::new(Change::read(repo, range, paths, &keys)?);
        let policy = Policy::read(&options, settings, &change)?;
        let models = match (!options.offline).then(|| Models::new(&options, change.masker.clone()))
        {
            Some(Err(why)) if why.kind == ErrorKind::NoModel && policy.reviewers.is_empty() => None,
            models => models.transpose()?.map(Arc::new),
        };
        Ok(Self { options, change, policy, models })
    }

    /// The bound on requests in flight.
    pub fn concurrency(&self, batches: usize) -> usize {
        let by_size = batches.max(1).saturating_mul(REQUESTS_PER_BATCH).min(MOST_REQUESTS);
        let slots = self.models.as_ref().and_then(|models| models.slots()).unwrap_or(by_size);
        self.options.models.concurrency.map_or(by_size.min(slots), NonZeroUsize::get)
    }
}

/// Runs git work off the async threads.
pub async fn blocking<Shared: Send + Sync + 'static, T: Send + 'static>(
    shared: &Arc<Shared>,
    work: impl FnOnce(&Shared) -> T + Send + 'static,
) -> Result<T> {
    let shared = Arc::clone(shared);
    Ok(tokio::task::spawn_blocking(move || work(&shared)).await?)
}
