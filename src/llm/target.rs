//! One model at one provider, and what the run has learnt of it.

use parking_lot::Mutex;
use tokio::time::Instant;

use super::command::Program;
use super::http::Endpoint;
use super::parameters::{Parameter, Parameters};
use super::providers::choice::{Choice, no_model};
use super::providers::specs::{ModelSpec, Price};
use super::providers::{PromptCache, Provider, ProviderKind};
use crate::error::{Error, Result};
use crate::report::Usage;
use crate::secrets::Masker;
use crate::settings::{Environment, ModelSettings};

/// Providers count the cap against rate limits, so the first request does not ask for all there is.
const FIRST_CAP: u64 = 32_000;
const LARGEST_CAP: u64 = 128_000;

#[derive(Debug, Clone)]
pub struct Profile {
    pub provider: String,
    pub model: String,
    pub context_tokens: Option<u64>,
    /// The least prefix, in tokens, for which starting one request first lets its siblings read
    /// the cache. `None` where waiting cannot pay.
    pub min_cached_prefix: Option<u64>,
    /// All that decides its answers, for cache keys. Never a key.
    pub identity: String,
    price: Option<Price>,
}

impl Profile {
    /// `provider/model`
    pub fn id(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }

    /// Dollars, if the price is known.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        self.price.map(|price| price.cost(usage))
    }
}

pub(super) enum Backend {
    Http(Box<Endpoint>),
    Command(Program),
    /// No provider is set, which this error says.
    Missing(Error),
}

pub(super) struct Target {
    pub provider: &'static Provider,
    pub profile: Profile,
    pub backend: Backend,
    max_output: Option<u64>,
    pub state: Mutex<TargetState>,
}

/// Shared by every call to the model.
pub(super) struct TargetState {
    pub parameters: Parameters,
    /// Set by a rate limit.
    pub paused_until: Instant,
    /// A call has given up on it, so others try their fallbacks first.
    pub down: bool,
}

impl Target {
    pub fn new(
        choice: Choice,
        settings: &ModelSettings,
        environment: &Environment,
        masker: &Masker,
    ) -> Result<Self> {
        let (provider, model) = (choice.provider, &choice.model);
        let spec = ModelSpec::of(provider.name, model, settings)?;
        let backend = match provider.kind {
            ProviderKind::Command if choice.is_unknown => Backend::Missing(no_model(settings)),
            ProviderKind::Command => Backend::Command(Program::new(settings)?),
            _ => Backend::Http(Endpoint::new(&choice, settings, environment)?.into()),
        };
        let place = match &backend {
            Backend::Http(endpoint) => endpoint.address(),
            Backend::Command(program) => masker.mask(&program.line).to_string(),
            Backend::Missing(_) => String::new(),
        };

        // Claude caches only what is marked, whoever serves it.
        let is_claude = model.contains("claude") && provider.needs_key();
        let cache = provider.cache.or(is_claude.then_some(PromptCache::Marked(1024)));
        let mut parameters = Parameters::all();
        for (parameter, unwanted) in [
            (Parameter::Schema, provider.schemaless),
            (Parameter::NoThinking, spec.always_thinks),
            (Parameter::CacheMarks, !matches!(cache, Some(PromptCache::Marked(_)))),
        ] {
            if unwanted {
                parameters = parameters.without(parameter);
            }
        }

        let level = settings.thinking_level.unwrap_or_default();
        Ok(Self {
            provider,
            profile: Profile {
                identity: format!("{}/{model} at {place}, thinking {level:?}", provider.name),
                provider: provider.name.to_owned(),
                model: choice.model,
                context_tokens: spec.context,
                min_cached_prefix: cache
                    .map(|(PromptCache::Automatic(n) | PromptCache::Marked(n))| n),
                price: spec.price,
            },
            backend,
            max_output: spec.max_output,
            state: Mutex::new(TargetState {
                parameters,
                paused_until: Instant::now(),
                down: false,
            }),
        })
    }

    /// `None` leaves the cap to the server, which knows better than we do.
    pub fn first_cap(&self) -> Option<u64> {
        self.max_output.map(|most| most.min(FIRST_CAP))
    }

    /// A cap with more room, if there is any, for a reply that was cut off after `written` tokens.
    pub fn larger_cap(&self, cap: Option<u64>, written: u64) -> Option<u64> {
        let larger = match (self.provider.kind, self.max_output) {
            (ProviderKind::Command, _) | (ProviderKind::Local, None) => return None,
            (_, Some(most)) => most.min(LARGEST_CAP),
            (_, None) => 2 * FIRST_CAP,
        };
        (larger > cap.unwrap_or(written)).then_some(larger)
    }
}
