//! What we know of one provider: a row of the table in `providers`.

use super::wire::{Anthropic, ChatCompletions, Gemini, Responses, Wire};
use crate::settings::Environment;

#[derive(Clone, Copy)]
pub struct Provider {
    pub name: &'static str,
    /// The first of these that is set holds the key.
    pub key_variables: &'static [&'static str],
    pub default_model: Option<&'static str>,
    pub(super) kind: Kind,
    pub(super) route: Route,
    /// Other routes, by how the model's name starts.
    pub(super) routes: &'static [(&'static str, Route)],
    /// A variable that replaces the URL.
    pub(super) url_variable: Option<&'static str>,
    /// Its key being set shows that the user means this provider. Not so for general tokens.
    pub(super) chosen_by_key: bool,
    /// A header for the key, and what precedes the key in it, in place of the wire's usual one.
    pub(super) key_header: Option<(&'static str, &'static str)>,
    /// A header that must hold an id for the run.
    pub(super) session_header: Option<&'static str>,
    pub(super) thinking: Thinking,
    /// It has JSON mode but takes no schema.
    pub(super) schemaless: bool,
    pub(super) cache: Cache,
    /// It cuts a prompt to fit its context, and does not say so.
    pub(super) cuts_prompts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Serves its own models.
    Maker,
    /// Serves many makers' models, under names such as `openai/gpt-oss-120b`.
    Gateway,
    /// The user's own server. It needs no key and caps no reply unless asked to.
    Local,
    /// Any server, at the URL that the user gives. It needs no key.
    Custom,
    Command,
}

/// `{NAME}` in the URL stands for that environment variable.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub wire: &'static dyn Wire,
    pub url: &'static str,
}

/// How a Chat Completions host is told how much to think.
#[derive(Clone, Copy)]
pub(super) enum Thinking {
    /// `reasoning_effort`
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

/// Whether sibling requests can read one another's prefix, and from how many tokens.
#[derive(Clone, Copy)]
pub(super) enum Cache {
    Unknown,
    Automatic(u64),
    /// Only if the prefix is marked.
    Marked(u64),
}

pub(super) const fn chat(url: &'static str) -> Route {
    let wire = &ChatCompletions;
    Route { wire, url }
}

pub(super) const fn responses(url: &'static str) -> Route {
    let wire = &Responses;
    Route { wire, url }
}

pub(super) const fn anthropic(url: &'static str) -> Route {
    let wire = &Anthropic;
    Route { wire, url }
}

pub(super) const fn gemini(url: &'static str) -> Route {
    let wire = &Gemini;
    Route { wire, url }
}

impl Provider {
    /// The variable that holds its key, and the key.
    pub fn key<'a>(&self, environment: &'a Environment) -> Option<(&'static str, &'a str)> {
        self.key_variables.iter().find_map(|&variable| Some((variable, environment.get(variable)?)))
    }

    pub fn needs_key(&self) -> bool {
        matches!(self.kind, Kind::Maker | Kind::Gateway)
    }

    pub(super) fn route_for(&self, model: &str) -> Route {
        self.routes
            .iter()
            .find(|(start, _)| model.starts_with(start))
            .map_or(self.route, |(_, route)| *route)
    }

    pub(super) const fn new(
        kind: Kind,
        name: &'static str,
        key_variables: &'static [&'static str],
        route: Route,
    ) -> Self {
        Self {
            name,
            key_variables,
            default_model: None,
            kind,
            route,
            routes: &[],
            url_variable: None,
            chosen_by_key: matches!(kind, Kind::Maker | Kind::Gateway),
            key_header: None,
            session_header: None,
            thinking: Thinking::Effort,
            schemaless: false,
            cache: Cache::Unknown,
            cuts_prompts: false,
        }
    }

    pub(super) const fn model(mut self, model: &'static str) -> Self {
        self.default_model = Some(model);
        self
    }

    pub(super) const fn routes(mut self, routes: &'static [(&'static str, Route)]) -> Self {
        self.routes = routes;
        self
    }

    pub(super) const fn url_variable(mut self, variable: &'static str) -> Self {
        self.url_variable = Some(variable);
        self
    }

    pub(super) const fn only_if_named(mut self) -> Self {
        self.chosen_by_key = false;
        self
    }

    pub(super) const fn key_header(mut self, name: &'static str, scheme: &'static str) -> Self {
        self.key_header = Some((name, scheme));
        self
    }

    pub(super) const fn session_header(mut self, name: &'static str) -> Self {
        self.session_header = Some(name);
        self
    }

    pub(super) const fn thinking(mut self, thinking: Thinking) -> Self {
        self.thinking = thinking;
        self
    }

    pub(super) const fn schemaless(mut self) -> Self {
        self.schemaless = true;
        self
    }

    pub(super) const fn cuts_prompts(mut self) -> Self {
        self.cuts_prompts = true;
        self
    }

    pub(super) const fn cache(mut self, cache: Cache) -> Self {
        self.cache = cache;
        self
    }
}
