//! Ollama's own chat. Its Chat Completions cannot set the context, and cuts a prompt to fit.

use reqwest::Url;
use serde_json::{Value, json};

use super::{ModelRequest, Wire, append, effort, text};
use crate::llm::fault::Fault;
use crate::llm::parameters::Parameter;
use crate::llm::reply::{Reply, Stop};
use crate::settings::ThinkingLevel;

pub struct Ollama;

impl Wire for Ollama {
    fn locate(&self, url: &mut Url, _model: &str) {
        append(url, "/api/chat");
    }

    fn streams_lines(&self) -> bool {
        true
    }

    fn body(&self, request: &ModelRequest) -> Value {
        let mut body = json!({
            "model": request.model,
            "messages": request.chat_messages(),
            "stream": true,
            // Neither a long prompt nor a long reply may push the diff out of the context.
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": request.size.window},
        });
        if let Some(cap) = request.cap_to_send() {
            body["options"]["num_predict"] = cap.into();
        }
        if request.may(Parameter::Schema) {
            body["format"] = request.schema();
        } else if request.may(Parameter::JsonMode) {
            body["format"] = "json".into();
        }
        match request.thinking() {
            None => {}
            Some(ThinkingLevel::Off) => body["think"] = false.into(),
            Some(ThinkingLevel::Minimal) => body["think"] = "low".into(),
            Some(level) => body["think"] = effort(level).into(),
        }
        body
    }

    fn read(&self, frame: &Value, reply: &mut Reply) -> Result<(), Fault> {
        reply.think(text(&frame["message"]["thinking"]));
        reply.write(text(&frame["message"]["content"]));
        if frame["done"] == true {
            reply.counts.prompt = frame["prompt_eval_count"].as_u64();
            reply.counts.output = frame["eval_count"].as_u64();
            reply.stop = Some(match text(&frame["done_reason"]) {
                "stop" => Stop::Finished,
                "length" => Stop::OutputCap,
                reason => Stop::Broken(reason.to_owned()),
            });
            reply.closed = true;
        }
        Ok(())
    }
}
