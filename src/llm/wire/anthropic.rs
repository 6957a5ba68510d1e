//! Anthropic's Messages.

use reqwest::Url;
use serde_json::{Value, json};

use super::{
    ModelRequest, Wire, append, count, effort, items, remove_list_bounds, text, thinking_budget,
};
use crate::llm::fault::Fault;
use crate::llm::parameters::Parameter;
use crate::llm::reply::{Reply, Stop};
use crate::settings::ThinkingLevel;

/// This wire must name a cap, and every model takes this one.
const SAFE_CAP: u64 = 4096;
/// Claude before 4.6 takes a thinking budget, as other makers' models on this wire do.
const BEFORE_ADAPTIVE: [&str; 6] = ["claude-3", "-4-0", "-4-1", "-4-2025", "-4-5", "-4.5"];

pub struct Anthropic;

impl Wire for Anthropic {
    fn locate(&self, url: &mut Url, _model: &str) {
        if !url.path().ends_with("/messages") {
            append(url, "/v1");
            append(url, "/messages");
        }
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-api-key", "")
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn body(&self, request: &ModelRequest) -> Value {
        let cap = request.cap_to_send().unwrap_or(SAFE_CAP);
        let mut body = json!({
            "model": request.model,
            "messages": request.messages("text", "cache_control", json!({"type": "ephemeral"})),
            "max_tokens": cap,
            "stream": true,
        });
        if let Some(system) = request.system() {
            body["system"] = system.into();
        }
        if request.may(Parameter::Schema) {
            let mut schema = request.schema();
            remove_list_bounds(&mut schema);
            body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema});
        }
        let model = request.model;
        let adaptive =
            model.contains("claude") && !BEFORE_ADAPTIVE.iter().any(|old| model.contains(old));
        match request.thinking() {
            None => {}
            Some(ThinkingLevel::Off) => body["thinking"] = json!({"type": "disabled"}),
            Some(level) if adaptive => {
                body["thinking"] = json!({"type": "adaptive"});
                body["output_config"]["effort"] = match level {
                    ThinkingLevel::Minimal => "low".into(),
                    level => effort(level).into(),
                };
            }
            Some(level) => {
                let budget = thinking_budget(level).min(cap / 2);
                body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
            }
        }
        body
    }

    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault> {
        match text(&frame["type"]) {
            "message_start" => count_input(&frame["message"]["usage"], reply),
            "content_block_start" => take(&frame["content_block"], reply),
            "content_block_delta" => take(&frame["delta"], reply),
            "message_delta" => finish(&frame["delta"], &frame["usage"], reply),
            "message_stop" => reply.closed = true,
            "message" => {
                for block in items(&frame["content"]) {
                    take(block, reply);
                }
                finish(frame, &frame["usage"], reply);
            }
            _ => {}
        }
        Ok(())
    }
}

fn take(block: &Value, reply: &mut Reply) {
    reply.begun = true;
    reply.write(text(&block["text"]));
    reply.think(text(&block["thinking"]));
}

/// Counts are running totals, and a later event may leave any of them out.
fn count_input(usage: &Value, reply: &mut Reply) {
    let counts = &mut reply.counts;
    counts.cache_read = count(&usage["cache_read_input_tokens"]).max(counts.cache_read);
    counts.cache_write = count(&usage["cache_creation_input_tokens"]).max(counts.cache_write);
    let cached = counts.cache_read.saturating_add(counts.cache_write);
    let fresh = usage["input_tokens"].as_u64();
    counts.prompt = counts.prompt.max(fresh.map(|n| n.saturating_add(cached)));
}

fn finish(ending: &Value, usage: &Value, reply: &mut Reply) {
    count_input(usage, reply);
    reply.counts.output = usage["output_tokens"].as_u64();
    reply.counts.reasoning = count(&usage["output_tokens_details"]["thinking_tokens"]);
    reply.stop = Some(match text(&ending["stop_reason"]) {
        "" => return,
        "end_turn" | "stop_sequence" => Stop::Finished,
        "max_tokens" | "model_context_window_exceeded" => Stop::OutputCap,
        "refusal" => Stop::Refused(text(&ending["stop_details"]["category"]).to_owned()),
        reason => Stop::Broken(reason.to_owned()),
    });
}
