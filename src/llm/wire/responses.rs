//! OpenAI's Responses.

use std::hash::{DefaultHasher, Hash, Hasher};

use reqwest::Url;
use serde_json::{Value, json};

use super::{ModelRequest, SCHEMA_NAME, Wire, append, count, effort, items, text};
use crate::llm::fault::Fault;
use crate::llm::parameters::Parameter;
use crate::llm::reply::{Counts, Reply, Stop};

pub struct Responses;

impl Wire for Responses {
    fn locate(&self, url: &mut Url, _model: &str) {
        // Azure's portal shows only the resource's host.
        let at_azure = url.domain().is_some_and(|d| d.ends_with(".azure.com"));
        if at_azure && url.path() == "/" {
            url.set_path("/openai/v1");
        }
        append(url, "/responses");
    }

    fn body(&self, request: &ModelRequest) -> Value {
        let prompt = request.prompt;
        let explicit = json!({"mode": "explicit"});
        let mut input = request.messages("input_text", "prompt_cache_breakpoint", explicit.clone());
        // Optional at OpenAI, but llama.cpp needs it.
        for item in &mut input {
            item["type"] = "message".into();
        }
        let mut body = json!({
            "model": request.model,
            "input": input,
            "stream": true,
            "store": false,
        });
        if let Some(system) = request.system() {
            body["instructions"] = system.into();
        }
        if request.marks_prefix() {
            // Siblings with the same key reach the same cache.
            let mut hasher = DefaultHasher::new();
            (&*prompt.system, &**prompt.shared).hash(&mut hasher);
            body["prompt_cache_key"] = format!("{:x}", hasher.finish()).into();
            body["prompt_cache_options"] = explicit;
        }
        if request.may(Parameter::Schema) {
            body["text"]["format"] = json!({"type": "json_schema", "name": SCHEMA_NAME, "strict": true, "schema": request.schema()});
        } else if request.may(Parameter::JsonMode) {
            body["text"]["format"] = json!({"type": "json_object"});
        }
        if let Some(cap) = request.cap_to_send() {
            body["max_output_tokens"] = cap.into();
        }
        if let Some(level) = request.thinking() {
            body["reasoning"] = json!({"effort": effort(level)});
        }
        body
    }

    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault> {
        let delta = text(&frame["delta"]);
        match text(&frame["type"]) {
            "response.output_item.added" => reply.begun = true,
            "response.output_text.delta" => reply.write(delta),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => {
                reply.think(delta);
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                return finish(&frame["response"], reply);
            }
            "error" => return Err(Fault::in_stream(frame)),
            _ if frame["object"] == "response" => return finish(frame, reply),
            _ => {}
        }
        Ok(())
    }
}

fn finish(response: &Value, reply: &mut Reply) -> Result<(), Fault> {
    let usage = &response["usage"];
    reply.counts = Counts {
        prompt: usage["input_tokens"].as_u64(),
        cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        output: usage["output_tokens"].as_u64(),
        reasoning: count(&usage["output_tokens_details"]["reasoning_tokens"]),
        billed: None,
    };
    if response["error"].is_object() {
        return Err(Fault::in_stream(&response["error"]));
    }
    let streamed = !reply.text.is_empty();
    let output = items(&response["output"]).iter();
    for part in output.flat_map(|item| items(&item["content"])) {
        reply.refusal.push_str(text(&part["refusal"]));
        if !streamed && part["type"] == "output_text" {
            reply.write(text(&part["text"]));
        }
    }
    let reason = text(&response["incomplete_details"]["reason"]);
    reply.stop = Some(match (text(&response["status"]), reason) {
        ("completed", _) => Stop::Finished,
        (_, "max_output_tokens") => Stop::OutputCap,
        (_, "content_filter") => Stop::Refused(reason.to_owned()),
        (status, _) => Stop::Broken(format!("{status} {reason}")),
    });
    reply.closed = true;
    Ok(())
}
