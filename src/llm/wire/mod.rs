//! The protocols. Each only builds a request and reads the frames of its reply.

mod anthropic;
mod chat;
mod gemini;
mod responses;

pub(super) use anthropic::Anthropic;
pub(super) use chat::ChatCompletions;
pub(super) use gemini::Gemini;
pub(super) use responses::Responses;

use reqwest::Url;
use serde_json::{Value, json};

use super::call::Prompt;
use super::fault::Fault;
use super::parameters::{Parameter, Parameters};
use super::provider::Provider;
use super::reply::Reply;
use crate::settings::ThinkingLevel;

const SCHEMA_NAME: &str = "reply";

pub(super) trait Wire: Sync {
    /// Turns a base URL into the one to post to.
    fn locate(&self, url: &mut Url, model: &str);

    /// The header that takes the key, and what precedes the key in it.
    fn key_header(&self) -> (&'static str, &'static str) {
        ("authorization", "Bearer ")
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn body(&self, request: &Request) -> Value;

    /// Takes one event of a stream, or a whole reply that was not streamed.
    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault>;
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub provider: &'a Provider,
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub level: ThinkingLevel,
    /// Output tokens. `None` leaves it to the server.
    pub room: Option<u64>,
    pub parameters: Parameters,
}

impl Request<'_> {
    fn may(&self, parameter: Parameter) -> bool {
        self.parameters.has(parameter)
    }

    fn cap(&self) -> Option<u64> {
        self.room.filter(|_| self.may(Parameter::Cap))
    }

    /// The nearest level that the model takes, if it takes any.
    fn thinking(&self) -> Option<ThinkingLevel> {
        let level = match self.level {
            ThinkingLevel::Off | ThinkingLevel::Minimal if !self.may(Parameter::NoThinking) => {
                ThinkingLevel::Low
            }
            level => level,
        };
        self.may(Parameter::Thinking).then_some(level)
    }

    /// The first user turn's content. Where the prefix is to be marked, it is two parts of this
    /// type, and the first has `mark` under the name `field`.
    fn opening(&self, part_type: &str, field: &str, mark: Value) -> Value {
        if !self.marks_prefix() {
            return self.prompt.opening().into();
        }
        let shared = json!({"type": part_type, "text": self.prompt.shared, field: mark});
        match self.prompt.brief() {
            brief if brief.trim().is_empty() => json!([shared]),
            brief => json!([shared, {"type": part_type, "text": brief}]),
        }
    }

    fn marks_prefix(&self) -> bool {
        self.may(Parameter::CacheMarks) && !self.prompt.shared.trim().is_empty()
    }

    /// The conversation as `role` and `content` pairs.
    fn messages(&self, opening: Value) -> Vec<Value> {
        let later = self.prompt.later_turns().map(|turn| {
            let role = if turn.by_model { "assistant" } else { "user" };
            json!({"role": role, "content": turn.text})
        });
        let first = json!({"role": "user", "content": opening});
        [first].into_iter().chain(later).collect()
    }
}

/// Adds `path` to a base URL, unless the user gave the whole URL.
fn append(url: &mut Url, path: &str) {
    let base = url.path().trim_end_matches('/');
    let base = base.strip_suffix(path).unwrap_or(base);
    url.set_path(&format!("{base}{path}"));
}

fn effort(level: ThinkingLevel) -> &'static str {
    match level {
        ThinkingLevel::Off => "none",
        ThinkingLevel::Minimal => "minimal",
        ThinkingLevel::Low => "low",
        ThinkingLevel::Medium => "medium",
        ThinkingLevel::High => "high",
    }
}

/// For models that take a number of tokens to think with.
fn thinking_budget(level: ThinkingLevel) -> u64 {
    match level {
        ThinkingLevel::Off => 0,
        ThinkingLevel::Minimal => 1024,
        ThinkingLevel::Low => 2048,
        ThinkingLevel::Medium => 8192,
        ThinkingLevel::High => 16_384,
    }
}

// Servers leave out and null fields freely, so these read what is missing as empty.

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}
