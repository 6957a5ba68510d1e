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
/// The parts of a body that no repair may take out, and that no setting may replace.
pub(super) const ESSENTIAL_FIELDS: [&str; 10] = [
    "/model",
    "/messages",
    "/input",
    "/contents",
    "/system",
    "/instructions",
    "/systemInstruction",
    "/truncate",
    "/shift",
    "/options/num_ctx",
];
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
    pub parameters: &'a Parameters,
}

/// In tokens.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// The most that the reply may have.
    pub cap: u64,
    /// The context to load the model with, where the request decides that.
    pub window: Option<u64>,
}

impl ModelRequest<'_> {
    fn may(&self, parameter: Parameter) -> bool {
        self.parameters.has(parameter)
    }

    fn cap_to_send(&self) -> Option<u64> {
        self.may(Parameter::Cap).then_some(self.size.cap)
    }

    fn schema(&self) -> Value {
        let mut schema = self.prompt.schema.clone();
        if !self.may(Parameter::ListBounds) {
            remove_list_bounds(&mut schema);
        }
        schema
    }

    /// `None` if it has to go into the first turn.
    fn system(&self) -> Option<&str> {
        self.may(Parameter::SystemRole).then_some(&self.prompt.system)
    }

    /// The start of the first turn, which siblings have too.
    fn shared(&self) -> String {
        match self.system() {
            Some(_) => self.prompt.shared.to_string(),
            None => format!("{}\n\n{}", self.prompt.system, self.prompt.shared),
        }
    }

    fn first_turn(&self) -> String {
        self.shared() + self.prompt.after_shared()
    }

    /// `messages` in the way of Chat Completions, where the system text is the first of them.
    fn chat_messages(&self) -> Vec<Value> {
        let system = self.system().map(|text| json!({"role": "system", "content": text}));
        let turns = self.messages("text", "cache_control", json!({"type": "ephemeral"}));
        system.into_iter().chain(turns).collect()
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
        let shared = || json!({"type": part_type, "text": self.shared(), field: mark});
        let first_turn = match self.prompt.after_shared() {
            _ if !self.marks_prefix() => self.first_turn().into(),
            rest if rest.trim().is_empty() => json!([shared()]),
            rest => json!([shared(), {"type": part_type, "text": rest}]),
        };
        let later = (2..).zip(self.prompt.later_turns()).map(|(count, turn)| {
            let role = if turn.by_model { "assistant" } else { "user" };
            match self.marks_prefix() && count == self.prompt.cached_turns {
                true => json!({"role": role, "content": [{"type": part_type, "text": turn.text, field: mark}]}),
                false => json!({"role": role, "content": turn.text}),
            }
        });
        let first = json!({"role": "user", "content": first_turn});
        [first].into_iter().chain(later).collect()
    }
}

fn remove_list_bounds(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.shift_remove("maxItems");
            fields.values_mut().for_each(remove_list_bounds);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_list_bounds),
        _ => {}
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

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;
    use crate::secrets::Masker;

    static SCHEMA: LazyLock<Value> =
        LazyLock::new(|| json!({"properties": {"list": {"uniqueItems": true, "maxItems": 8}}}));

    #[test]
    fn lists_are_bounded_until_a_server_refuses_that_and_the_schema_stays() {
        let text = || Masker::default().mask("text");
        let prompt = Prompt {
            system: text(),
            shared: text().into(),
            turns: vec![],
            cached_turns: 0,
            schema: SCHEMA.clone(),
        };
        let body = |wire, parameters: &Parameters| {
            let request = ModelRequest {
                model: "model",
                prompt: &prompt,
                level: ThinkingLevel::Low,
                thinking_switch: ThinkingSwitch::Effort,
                size: Size { cap: 4096, window: None },
                parameters,
            };
            named(wire).body(&request).to_string()
        };
        let all = Parameters::default();
        let complaint = "in the schema of response_format, 'maxitems' is not permitted";
        let repaired = all.after(complaint, [].into_iter()).next().unwrap();
        for wire in [WireName::Chat, WireName::Gemini, WireName::Ollama, WireName::Responses] {
            assert!(body(wire, &all).contains("maxItems"));
            assert!(body(wire, &repaired).contains(r#"{"uniqueItems":true}"#));
        }
        assert!(body(WireName::Anthropic, &all).contains(r#"{"uniqueItems":true}"#));
    }
}
