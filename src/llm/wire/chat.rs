//! OpenAI's Chat Completions, which most other hosts speak too.

use reqwest::Url;
use serde_json::{Value, json};

use super::{ModelRequest, SCHEMA_NAME, Wire, append, count, effort, items, text};
use crate::llm::fault::Fault;
use crate::llm::parameters::Parameter;
use crate::llm::providers::ThinkingSwitch;
use crate::llm::reply::{Counts, Reply, Stop};
use crate::settings::ThinkingLevel;

pub struct ChatCompletions;

impl Wire for ChatCompletions {
    fn locate(&self, url: &mut Url, _model: &str) {
        append(url, "/chat/completions");
    }

    fn body(&self, request: &ModelRequest) -> Value {
        let messages = request.chat_messages();
        let mut body = json!({"model": request.model, "messages": messages, "stream": true});
        if request.may(Parameter::StreamUsage) {
            body["stream_options"] = json!({"include_usage": true});
        }
        if request.may(Parameter::Schema) {
            let schema = request.schema();
            let schema = json!({"name": SCHEMA_NAME, "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        } else if request.may(Parameter::JsonMode) {
            body["response_format"] = json!({"type": "json_object"});
        }
        match request.cap_to_send() {
            Some(cap) if request.may(Parameter::MaxTokens) => body["max_tokens"] = cap.into(),
            Some(cap) => body["max_completion_tokens"] = cap.into(),
            None => {}
        }
        if let Some(level) = request.thinking() {
            set_thinking(&mut body, request.thinking_switch, level);
        }
        body
    }

    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault> {
        if frame["usage"].is_object() {
            reply.counts = counts(&frame["usage"]);
        }
        let choice = &frame["choices"][0];
        if choice["error"].is_object() {
            return Err(Fault::in_stream(&choice["error"]));
        }
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        // Some hosts send the same reasoning under two of these names.
        let reasoning = ["reasoning_content", "reasoning", "reasoning_text"];
        let mut reasoning = reasoning.into_iter().map(|name| text(&delta[name]));
        reply.think(reasoning.find(|r| !r.is_empty()).unwrap_or_default());
        reply.write(text(&delta["content"]));
        // Mistral's content is a list of parts.
        for part in items(&delta["content"]) {
            reply.write(text(&part["text"]));
            for thought in items(&part["thinking"]) {
                reply.think(text(&thought["text"]));
            }
        }
        reply.refusal.push_str(text(&delta["refusal"]));

        let stop = match text(&choice["finish_reason"]) {
            "" => return Ok(()),
            "length" | "model_length" | "max_tokens" | "model_context_window_exceeded" => {
                Stop::OutputCap
            }
            reason @ ("content_filter" | "sensitive") => Stop::Refused(reason.to_owned()),
            reason @ ("error"
            | "network_error"
            | "abort"
            | "aborted"
            | "insufficient_system_resource") => Stop::Broken(reason.to_owned()),
            _ => Stop::Finished,
        };
        // A gateway may add a plain `stop` of its own after the real reason.
        reply.stop.get_or_insert(stop);
        Ok(())
    }
}

fn set_thinking(body: &mut Value, style: ThinkingSwitch, level: ThinkingLevel) {
    let on = level != ThinkingLevel::Off;
    let switch = json!({"type": if on { "enabled" } else { "disabled" }});
    match style {
        ThinkingSwitch::Effort => body["reasoning_effort"] = effort(level).into(),
        ThinkingSwitch::NestedEffort => body["reasoning"] = json!({"effort": effort(level)}),
        ThinkingSwitch::Enabled => body["reasoning"] = json!({"enabled": on}),
        ThinkingSwitch::Flag => body["enable_thinking"] = on.into(),
        ThinkingSwitch::TemplateFlag => {
            body["chat_template_kwargs"] = json!({"enable_thinking": on})
        }
        ThinkingSwitch::Type => body["thinking"] = switch,
        ThinkingSwitch::TypeAndEffort => {
            body["thinking"] = switch;
            // DeepSeek has no level between these two.
            let is_low = matches!(level, ThinkingLevel::Minimal | ThinkingLevel::Low);
            if on {
                body["reasoning_effort"] = if is_low { "low" } else { "high" }.into();
            }
        }
    }
}

fn counts(usage: &Value) -> Counts {
    let details = &usage["prompt_tokens_details"];
    let cached =
        [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]];
    // With the user's own key at OpenRouter, `cost` is only OpenRouter's fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true);
    Counts {
        prompt: usage["prompt_tokens"].as_u64(),
        cache_read: cached.into_iter().map(count).max().unwrap_or_default(),
        cache_write: count(&details["cache_write_tokens"]),
        output: usage["completion_tokens"].as_u64(),
        reasoning: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
        billed: (usage["cost"].as_f64()).map(|cost| cost + upstream.unwrap_or_default()),
    }
}
