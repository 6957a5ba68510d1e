//! The protocols. Each only builds a request and reads the frames of its reply.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use reqwest::Url;
use serde_json::{Value, json};

use super::call::Prompt;
use super::fault::Fault;
use super::parameters::{Parameter, Parameters};
use super::providers::{ThinkingSwitch, WireName};
use super::reply::Reply;
use crate::settings::ThinkingLevel;

const SCHEMA_NAME: &str = "reply";
pub(super) const BEARER: (&str, &str) = ("authorization", "Bearer ");

pub(super) fn named(name: WireName) -> &'static dyn Wire {
    match name {
        WireName::Anthropic => &anthropic::Anthropic,
        WireName::Chat => &chat::ChatCompletions,
        WireName::Gemini => &gemini::Gemini,
        WireName::Ollama => &ollama::Ollama,
        WireName::Responses => &responses::Responses,
    }
}

pub(super) trait Wire: Sync {
    /// Turns a base URL into the one to post to.
    fn locate(&self, url: &mut Url, model: &str);

    /// The header that takes the key, and what precedes the key in it.
    fn key_header(&self) -> (&'static str, &'static str) {
        BEARER
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Its stream is a line of JSON for each frame, not server-sent events.
    fn streams_lines(&self) -> bool {
        false
    }

    fn body(&self, request: &ModelRequest) -> Value;

    /// Takes one event of a stream, or a whole reply that was not streamed.
    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault>;
}

#[derive(Clone, Copy)]
pub(super) struct ModelRequest<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub level: ThinkingLevel,
    pub thinking_switch: ThinkingSwitch,
    pub size: Size,
    pub parameters: Parameters,
}

/// In tokens.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// The most that the reply may have. `None` leaves it to the server.
    pub cap: Option<u64>,
    /// The context to load the model with, where the request decides that.
    pub window: Option<u64>,
}

impl ModelRequest<'_> {
    fn may(&self, parameter: Parameter) -> bool {
        self.parameters.has(parameter)
    }

    fn cap_to_send(&self) -> Option<u64> {
        self.size.cap.filter(|_| self.may(Parameter::Cap))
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

    fn marks_prefix(&self) -> bool {
        self.may(Parameter::CacheMarks) && !self.prompt.shared.trim().is_empty()
    }

    /// The conversation as `role` and `content` pairs. Where the prefix is to be marked, the first
    /// turn is two parts of this type, and the first part has `mark` under the name `field`.
    fn messages(&self, part_type: &str, field: &str, mark: Value) -> Vec<Value> {
        let shared = || json!({"type": part_type, "text": self.prompt.shared, field: mark});
        let first_turn = match self.prompt.after_shared() {
            _ if !self.marks_prefix() => self.prompt.first_turn().into(),
            rest if rest.trim().is_empty() => json!([shared()]),
            rest => json!([shared(), {"type": part_type, "text": rest}]),
        };
        let later = self.prompt.later_turns().map(|turn| {
            let role = if turn.by_model { "assistant" } else { "user" };
            json!({"role": role, "content": turn.text})
        });
        let first = json!({"role": "user", "content": first_turn});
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

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}
