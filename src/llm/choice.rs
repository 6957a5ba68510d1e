//! Which provider and model the settings mean.

use reqwest::Url;

use super::provider::{Kind, Provider};
use super::providers::{self, OPENAI_COMPATIBLE, PROVIDERS};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::{Environment, ModelSettings};

#[derive(Clone)]
pub(super) struct Choice {
    pub provider: &'static Provider,
    pub model: String,
}

impl Choice {
    /// The model of every role that has none of its own, and the key variable that chose it, if
    /// one did.
    pub fn main(
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<(Self, Option<&'static str>)> {
        let model = settings.model.as_deref().filter(|name| !name.is_empty());
        if let Some(name) = &settings.provider {
            return Ok((Self::at(providers::named(name)?, model)?, None));
        }
        let keyed = with_keys(environment);
        let sole = match keyed[..] {
            [(provider, _)] => Some(provider),
            _ => None,
        };
        if let Some(model) = model
            && let Some(provider) = provider_in(model, sole, environment)?
        {
            return Ok((Self::at(provider, Some(model))?, None));
        }
        match (&keyed[..], settings.base_url.as_deref()) {
            ([], Some(_)) => Ok((Self::at(providers::named(OPENAI_COMPATIBLE)?, model)?, None)),
            ([], None) => Err(no_model(settings)),
            ([(provider, variable)], Some(url)) if !is_this_machine(url) => Err(Error::new(
                format!(
                    "a base URL is set but no provider is named, so {variable} is not sent there"
                ),
                format!(
                    "Add `--provider {}` to send that key, or `--provider {OPENAI_COMPATIBLE}` not to.",
                    provider.name
                ),
            )),
            ([(provider, variable)], _) => Ok((Self::at(provider, model)?, Some(variable))),
            (several, _) => Err(several_keys(several)),
        }
    }

    /// A role's or a fallback's model. With no provider in its name, it is this one's provider's.
    pub fn beside(&self, name: &str, environment: &Environment) -> Result<Self> {
        if name == self.model {
            return Ok(self.clone());
        }
        if let Some(provider) = providers::find(name)? {
            return Self::at(provider, None);
        }
        let provider = provider_in(name, Some(self.provider), environment)?;
        Self::at(provider.unwrap_or(self.provider), Some(name))
    }

    fn at(provider: &'static Provider, model: Option<&str>) -> Result<Self> {
        let model = model
            .map(|model| without_provider(provider, model))
            .filter(|model| !model.is_empty())
            .or(provider.default_model)
            .ok_or_else(|| {
                Error::new(
                    format!("the provider `{}` has no default model", provider.name),
                    "Name one with `--model NAME`.",
                )
            })?;
        Ok(Self {
            provider,
            model: model.to_owned(),
        })
    }
}

/// The provider that `provider/model` names. But `deepseek/…` is also how a gateway names a model,
/// so the `usual` provider keeps the name if it is a gateway and DeepSeek's own key is not set.
fn provider_in(
    name: &str,
    usual: Option<&Provider>,
    environment: &Environment,
) -> Result<Option<&'static Provider>> {
    let Some((start, _)) = name.split_once('/') else {
        return Ok(None);
    };
    let at_gateway = usual.is_some_and(|provider| provider.kind == Kind::Gateway);
    Ok(providers::find(start)?.filter(|provider| {
        !at_gateway || !provider.needs_key() || provider.key(environment).is_some()
    }))
}

fn without_provider<'a>(provider: &Provider, name: &'a str) -> &'a str {
    match name.split_once('/') {
        // `openrouter/auto` and `nvidia/nemotron` are whole names of models.
        Some((_, rest)) if provider.kind == Kind::Gateway && !rest.contains('/') => name,
        Some((start, rest)) if start == provider.name => rest,
        _ => name,
    }
}

/// The providers that their keys choose, one for each variable.
fn with_keys(environment: &Environment) -> Vec<(&'static Provider, &'static str)> {
    let mut keyed: Vec<(&Provider, &str)> = Vec::new();
    for provider in PROVIDERS.iter().filter(|provider| provider.chosen_by_key) {
        // A token such as ANTHROPIC_AUTH_TOKEN is often meant for some gateway.
        if let Some((variable, _)) = provider.key(environment)
            && variable.ends_with("_API_KEY")
            && keyed.iter().all(|(_, other)| *other != variable)
        {
            keyed.push((provider, variable));
        }
    }
    keyed
}

fn is_this_machine(url: &str) -> bool {
    Url::parse(url)
        .is_ok_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
}

fn no_model(settings: &ModelSettings) -> Error {
    let next_step = if settings.command.is_some() {
        "Add `--provider command` to run your command as the model."
    } else {
        "Export one key, such as DEEPSEEK_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a local model with `--provider ollama --model NAME`. `swarm-review providers` lists them all, and `--offline` runs the built-in checks alone."
    };
    Error::new(
        "no provider is named and no provider's key is set",
        next_step,
    )
    .with_kind(ErrorKind::NoModel)
}

fn several_keys(keyed: &[(&Provider, &str)]) -> Error {
    let (flags, variables): (Vec<_>, Vec<_>) = keyed
        .iter()
        .map(|(provider, variable)| (format!("`--provider {}`", provider.name), *variable))
        .unzip();
    Error::new(
        format!("several providers' keys are set: {}", variables.join(", ")),
        format!(
            "Choose with {}, or set SWARM_REVIEW_PROVIDER.",
            flags.join(" or ")
        ),
    )
}
