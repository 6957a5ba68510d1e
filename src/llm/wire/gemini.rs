//! Google's Gemini.

use reqwest::Url;
use serde_json::{Value, json};

use super::{ModelRequest, Wire, append, count, effort, items, text, thinking_budget};
use crate::llm::fault::Fault;
use crate::llm::parameters::Parameter;
use crate::llm::reply::{Counts, Reply, Stop};
use crate::settings::ThinkingLevel;

pub struct Gemini;

impl Wire for Gemini {
    fn locate(&self, url: &mut Url, model: &str) {
        let model = model.strip_prefix("models/").unwrap_or(model);
        append(url, &format!("/models/{model}:streamGenerateContent"));
        url.query_pairs_mut().append_pair("alt", "sse");
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-goog-api-key", "")
    }

    fn body(&self, request: &ModelRequest) -> Value {
        let prompt = request.prompt;
        let content = |role, text: &str| json!({"role": role, "parts": [{"text": text}]});
        let mut contents = vec![content("user", &request.first_turn())];
        for turn in prompt.later_turns() {
            let role = if turn.by_model { "model" } else { "user" };
            contents.push(content(role, turn.text));
        }

        let mut config = json!({});
        if request.may(Parameter::Schema) || request.may(Parameter::JsonMode) {
            config["responseMimeType"] = "application/json".into();
        }
        if request.may(Parameter::Schema) {
            config["responseJsonSchema"] = request.schema();
        }
        if let Some(cap) = request.cap_to_send() {
            config["maxOutputTokens"] = cap.into();
        }
        if let Some(level) = request.thinking() {
            config["thinkingConfig"] = thinking(request.model, level);
        }
        let mut body = json!({"contents": contents, "generationConfig": config});
        if let Some(system) = request.system() {
            body["systemInstruction"] = json!({"parts": [{"text": system}]});
        }
        body
    }

    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault> {
        let usage = &frame["usageMetadata"];
        if usage["promptTokenCount"].is_u64() {
            let reasoning = count(&usage["thoughtsTokenCount"]);
            reply.counts = Counts {
                prompt: usage["promptTokenCount"].as_u64(),
                cache_read: count(&usage["cachedContentTokenCount"]),
                output: Some(count(&usage["candidatesTokenCount"]).saturating_add(reasoning)),
                reasoning,
                ..Counts::default()
            };
        }
        let candidate = &frame["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            if part["thought"] == true {
                reply.think(text(&part["text"]));
            } else {
                reply.write(text(&part["text"]));
            }
        }
        let blocked = text(&frame["promptFeedback"]["blockReason"]);
        reply.stop = Some(match text(&candidate["finishReason"]) {
            _ if !blocked.is_empty() => Stop::Refused(blocked.to_owned()),
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            "STOP" => Stop::Finished,
            "MAX_TOKENS" | "CONTINUATION" => Stop::OutputCap,
            reason @ ("SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII") => {
                Stop::Refused(reason.to_owned())
            }
            reason => Stop::Broken(reason.to_owned()),
        });
        Ok(())
    }
}

fn thinking(model: &str, level: ThinkingLevel) -> Value {
    let mut config = match level {
        _ if model.contains("gemini-2") => json!({"thinkingBudget": thinking_budget(level)}),
        ThinkingLevel::Off | ThinkingLevel::Minimal => json!({"thinkingLevel": "MINIMAL"}),
        _ => json!({"thinkingLevel": effort(level).to_uppercase()}),
    };
    // Without its thoughts the stream is silent until the answer, and siblings wait that long.
    if level != ThinkingLevel::Off {
        config["includeThoughts"] = true.into();
    }
    config
}
