//! The providers that we know, read from `providers.toml`.

pub(super) mod choice;
pub(super) mod keys;
pub(super) mod specs;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::parameters::Parameter;
use crate::error::{Error, Result};
use crate::settings::Environment;

const OPENAI_COMPATIBLE: &str = "openai-compatible";
const COMMAND: &str = "command";

static TABLE: LazyLock<ProviderTable> = LazyLock::new(|| {
    toml::from_str(include_str!("providers.toml")).expect("a unit test reads this table")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
struct ProviderTable {
    providers: Vec<Provider>,
    aliases: BTreeMap<String, String>,
    out_of_reach: BTreeMap<String, OutOfReach>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct OutOfReach {
    why: String,
    next_step: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Provider {
    pub name: &'static str,
    /// The first of these that is set holds the key.
    #[serde(rename = "keys")]
    pub key_variables: Vec<&'static str>,
    pub default_model: Option<&'static str>,
    pub(super) kind: ProviderKind,
    wire: WireName,
    /// `{NAME}` stands for that environment variable.
    url: Option<&'static str>,
    routes: Vec<Route>,
    /// A variable that replaces the URL.
    pub(super) url_variable: Option<&'static str>,
    /// Its key being set does not show that the user means it, as with a general token.
    only_if_named: bool,
    /// A header for the key, and what precedes the key in it, in place of the wire's usual one.
    pub(super) key_header: Option<(&'static str, &'static str)>,
    /// A header that must hold an id for the run.
    pub(super) session_header: Option<&'static str>,
    /// A header that is sent if its variable is set, and that variable.
    pub(super) optional_header: Option<(&'static str, &'static str)>,
    pub(super) thinking: ThinkingSwitch,
    /// What it is known to reject.
    pub(super) refuses: Vec<Parameter>,
    /// The cap to start with, where its models think for longer than most.
    pub(super) first_cap: Option<u64>,
    pub(super) cache: Option<PromptCache>,
    /// The program that a local provider stands for.
    pub(super) server: Option<ServerKind>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ProviderKind {
    /// Serves its own models.
    #[default]
    Maker,
    /// Serves many makers' models, under names such as `openai/gpt-oss-120b`.
    Gateway,
    /// The user's own server. It needs no key.
    Local,
    /// Any server, at the URL that the user gives. It needs no key.
    Custom,
    Command,
}

/// The local servers that can be asked how much they hold.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ServerKind {
    LlamaCpp,
    LmStudio,
    Ollama,
    Vllm,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum WireName {
    Anthropic,
    #[default]
    Chat,
    Gemini,
    Ollama,
    Responses,
}

/// Another wire and URL, for the models whose names start with one of `prefixes`.
#[derive(Deserialize)]
struct Route {
    prefixes: Vec<&'static str>,
    wire: WireName,
    url: &'static str,
}

/// How a Chat Completions host is told how much to think.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ThinkingSwitch {
    /// `reasoning_effort`
    #[default]
    Effort,
    /// `reasoning.effort`
    NestedEffort,
    /// `thinking.type`
    Type,
    /// `thinking.type` and `reasoning_effort`
    TypeAndEffort,
    /// `reasoning.enabled`
    Enabled,
    /// `enable_thinking`
    Flag,
    /// `chat_template_kwargs.enable_thinking`
    TemplateFlag,
}

/// How sibling requests can read one another's prefix, and from how many tokens.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum PromptCache {
    Automatic(u64),
    /// Only if the prefix is marked.
    Marked(u64),
}

impl Provider {
    pub fn all() -> &'static [Self] {
        &TABLE.providers
    }

    /// `None` if no provider has this name, and an error if the one that has it is out of reach.
    fn find(name: &str) -> Result<Option<&'static Self>> {
        if let Some(OutOfReach { why, next_step }) = TABLE.out_of_reach.get(name) {
            return Err(Error::new(format!("the provider `{name}` {why}"), next_step));
        }
        let name = TABLE.aliases.get(name).map_or(name, String::as_str);
        Ok(Self::all().iter().find(|provider| provider.name == name))
    }

    pub(super) fn named(name: &str) -> Result<&'static Self> {
        let names = Self::all().iter().map(|provider| provider.name);
        Self::find(name)?.ok_or_else(|| Error::unknown("provider", name, names))
    }

    /// The variable that holds its key, and the key.
    pub fn key<'a>(&self, environment: &'a Environment) -> Option<(&'static str, &'a str)> {
        self.key_variables.iter().find_map(|&variable| Some((variable, environment.get(variable)?)))
    }

    pub fn needs_key(&self) -> bool {
        matches!(self.kind, ProviderKind::Maker | ProviderKind::Gateway)
    }

    /// It may cut a prompt to fit its context, and not say so.
    pub(super) fn cuts_prompts(&self) -> bool {
        matches!(self.server, Some(ServerKind::LmStudio | ServerKind::Ollama))
    }

    pub(super) fn wire_and_url(&self, model: &str) -> (WireName, Option<&'static str>) {
        let fits = |route: &&Route| route.prefixes.iter().any(|prefix| model.starts_with(prefix));
        let route = self.routes.iter().find(fits);
        route.map_or((self.wire, self.url), |route| (route.wire, Some(route.url)))
    }
}

#[test]
fn every_provider_in_the_table_can_be_used() {
    use reqwest::{Url, header::HeaderName};
    for provider in Provider::all() {
        let name = provider.name;
        assert!(
            !name.is_empty() && std::ptr::eq(provider, Provider::named(name).unwrap()),
            "{name}"
        );
        assert!(!provider.needs_key() || !provider.key_variables.is_empty(), "{name}");
        let needs_url = !matches!(provider.kind, ProviderKind::Custom | ProviderKind::Command);
        assert_eq!(provider.url.is_some(), needs_url, "{name}");
        for url in provider.routes.iter().map(|route| route.url).chain(provider.url) {
            Url::parse(&url.replace(['{', '}'], "")).expect(name);
        }
        for header in provider
            .key_header
            .iter()
            .chain(&provider.optional_header)
            .map(|key| key.0)
            .chain(provider.session_header)
        {
            HeaderName::from_lowercase(header.as_bytes()).expect(name);
        }
    }
    for name in TABLE.aliases.keys().map(String::as_str).chain([OPENAI_COMPATIBLE, COMMAND]) {
        Provider::named(name).unwrap();
    }
}
