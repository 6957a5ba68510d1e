//! How each wire words a request, a stream and an error.

use serde_json::{Value, json};

const THOUGHT: &str = "Reading the change.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Finished,
    OutputCap,
    Refused,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Trouble {
    BadKey,
    NoCredit,
    UnknownModel,
    RateLimit,
    Overloaded,
    Overflow,
}

/// None of these includes another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tokens {
    pub fresh: u64,
    pub cached: u64,
    pub text: u64,
    pub reasoning: u64,
}

impl Wire {
    pub const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini];

    /// A provider that speaks it, and that provider's key variable.
    pub(super) fn provider(self) -> (&'static str, &'static str) {
        match self {
            Self::Chat => ("deepseek", "DEEPSEEK_API_KEY"),
            Self::Responses => ("openai", "OPENAI_API_KEY"),
            Self::Anthropic => ("anthropic", "ANTHROPIC_API_KEY"),
            Self::Gemini => ("google", "GEMINI_API_KEY"),
        }
    }

    pub(super) fn of(path: &str) -> Self {
        match path.split('?').next().unwrap_or(path) {
            path if path.ends_with("/responses") => Self::Responses,
            path if path.ends_with("/messages") => Self::Anthropic,
            path if path.ends_with(":streamGenerateContent") => Self::Gemini,
            _ => Self::Chat,
        }
    }

    /// All the text of a request, and how many turns the model has had.
    pub(super) fn conversation(self, body: &Value) -> (String, usize) {
        let (system, turns) = match self {
            Self::Chat => (&Value::Null, &body["messages"]),
            Self::Responses => (&body["instructions"], &body["input"]),
            Self::Anthropic => (&body["system"], &body["messages"]),
            Self::Gemini => (&body["systemInstruction"], &body["contents"]),
        };
        let turns = turns.as_array().map_or(&[][..], Vec::as_slice);
        let by_model = |turn: &&Value| turn["role"] == "assistant" || turn["role"] == "model";
        let all = [system].into_iter().chain(turns).filter(|v| !v.is_null());
        let texts: Vec<String> = all.map(text_in).collect();
        (texts.join("\n"), turns.iter().filter(by_model).count())
    }

    /// The frames up to the first word of the text.
    #[rustfmt::skip]
    pub(super) fn opening(self, tokens: Tokens) -> Vec<Value> {
        match self {
            Self::Chat => vec![chunk(json!({"role": "assistant", "reasoning_content": THOUGHT}), None)],
            Self::Responses => vec![
                json!({"type": "response.created", "sequence_number": 0, "response": response("in_progress")}),
                json!({"type": "response.output_item.added", "sequence_number": 1, "output_index": 0, "item": {"type": "reasoning", "id": "rs_1", "summary": []}}),
            ],
            Self::Anthropic => vec![
                json!({"type": "message_start", "message": {
                    "id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": [],
                    "usage": {"input_tokens": tokens.fresh, "cache_read_input_tokens": tokens.cached, "cache_creation_input_tokens": 0, "output_tokens": 1},
                }}),
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": "", "signature": ""}}),
                json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": THOUGHT}}),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}),
            ],
            Self::Gemini => vec![json!({"candidates": [{"content": {"role": "model", "parts": [{"text": THOUGHT, "thought": true}]}}]})],
        }
    }

    #[rustfmt::skip]
    pub(super) fn delta(self, text: &str) -> Value {
        match self {
            Self::Chat => chunk(json!({"content": text}), None),
            Self::Responses => json!({"type": "response.output_text.delta", "sequence_number": 2, "item_id": "msg_1", "output_index": 1, "content_index": 0, "logprobs": [], "delta": text}),
            Self::Anthropic => json!({"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": text}}),
            Self::Gemini => json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}),
        }
    }

    #[rustfmt::skip]
    pub(super) fn ending(self, text: &str, stop: Stop, tokens: Tokens) -> Vec<Value> {
        let Tokens { cached, reasoning, .. } = tokens;
        let (input, output) = (tokens.fresh + cached, tokens.text + reasoning);
        let reason = |names: [&'static str; 3]| names[stop as usize];
        match self {
            Self::Chat => {
                let mut usage = chunk(Value::Null, None);
                usage["choices"] = json!([]);
                usage["usage"] = json!({
                    "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output,
                    "prompt_tokens_details": {"cached_tokens": cached},
                    "completion_tokens_details": {"reasoning_tokens": reasoning},
                });
                vec![chunk(json!({}), Some(reason(["stop", "length", "content_filter"]))), usage]
            }
            Self::Responses => {
                let status = reason(["completed", "incomplete", "completed"]);
                let part = match stop {
                    Stop::Refused => json!({"type": "refusal", "refusal": "I cannot help with that."}),
                    _ => json!({"type": "output_text", "text": text, "annotations": []}),
                };
                let mut response = response(status);
                response["output"] = json!([{"type": "message", "id": "msg_1", "role": "assistant", "status": status, "content": [part]}]);
                response["usage"] = json!({
                    "input_tokens": input, "output_tokens": output, "total_tokens": input + output,
                    "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
                    "output_tokens_details": {"reasoning_tokens": reasoning},
                });
                if stop == Stop::OutputCap {
                    response["incomplete_details"] = json!({"reason": "max_output_tokens"});
                }
                vec![
                    json!({"type": "response.output_item.done", "sequence_number": 3, "output_index": 1, "item": response["output"][0]}),
                    json!({"type": format!("response.{status}"), "sequence_number": 4, "response": response}),
                ]
            }
            Self::Anthropic => vec![
                json!({"type": "content_block_stop", "index": 1}),
                json!({
                    "type": "message_delta",
                    "delta": {"stop_reason": reason(["end_turn", "max_tokens", "refusal"])},
                    "usage": {"output_tokens": output, "output_tokens_details": {"thinking_tokens": reasoning}},
                }),
                json!({"type": "message_stop"}),
            ],
            Self::Gemini => vec![json!({
                "candidates": [{"finishReason": reason(["STOP", "MAX_TOKENS", "SAFETY"])}],
                "usageMetadata": {"promptTokenCount": input, "cachedContentTokenCount": cached, "candidatesTokenCount": tokens.text, "thoughtsTokenCount": reasoning},
            })],
        }
    }

    pub(super) fn error_event(self) -> Value {
        match self {
            Self::Responses => {
                let mut failed = response("failed");
                failed["error"] = json!({"code": "server_error", "message": "Overloaded"});
                json!({"type": "response.failed", "sequence_number": 3, "response": failed})
            }
            _ => self.error(Trouble::Overloaded).1,
        }
    }

    #[rustfmt::skip]
    pub(super) fn error(self, trouble: Trouble) -> (u16, Value) {
        let openai = |status, kind, code, message| (status, json!({"error": {"message": message, "type": kind, "code": code, "param": null}}));
        let anthropic = |status, kind, message| (status, json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_1"}));
        let gemini = |status, name, detail: Value, message| (status, json!({"error": {"code": status, "message": message, "status": name, "details": [detail]}}));
        let quota = |id| json!({"violations": [{"quotaId": id}]});
        match (self, trouble) {
            (Self::Anthropic, Trouble::BadKey) => anthropic(401, "authentication_error", "invalid x-api-key"),
            (Self::Anthropic, Trouble::NoCredit) => anthropic(400, "invalid_request_error", "Your credit balance is too low"),
            (Self::Anthropic, Trouble::UnknownModel) => anthropic(404, "not_found_error", "model: mock"),
            (Self::Anthropic, Trouble::RateLimit) => anthropic(429, "rate_limit_error", "Too many requests"),
            (Self::Anthropic, Trouble::Overloaded) => anthropic(529, "overloaded_error", "Overloaded"),
            (Self::Anthropic, Trouble::Overflow) => anthropic(400, "invalid_request_error", "prompt is too long"),
            (Self::Gemini, Trouble::BadKey) => gemini(400, "INVALID_ARGUMENT", json!({"reason": "API_KEY_INVALID"}), "API key not valid"),
            (Self::Gemini, Trouble::NoCredit) => gemini(429, "RESOURCE_EXHAUSTED", quota("RequestsPerDay"), "Quota exceeded: check your billing"),
            (Self::Gemini, Trouble::UnknownModel) => gemini(404, "NOT_FOUND", json!({}), "models/mock is not found"),
            (Self::Gemini, Trouble::RateLimit) => gemini(429, "RESOURCE_EXHAUSTED", quota("RequestsPerMinute"), "Quota exceeded: check your billing"),
            (Self::Gemini, Trouble::Overloaded) => gemini(503, "UNAVAILABLE", json!({}), "Overloaded"),
            (Self::Gemini, Trouble::Overflow) => gemini(400, "INVALID_ARGUMENT", json!({}), "The input token count exceeds the maximum"),
            (Self::Chat, Trouble::NoCredit) => openai(402, "unknown_error", "invalid_request_error", "Insufficient Balance"),
            (_, Trouble::BadKey) => openai(401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided"),
            (_, Trouble::NoCredit) => openai(429, "insufficient_quota", "insufficient_quota", "Quota exceeded"),
            (_, Trouble::UnknownModel) => openai(404, "invalid_request_error", "model_not_found", "The model does not exist"),
            (_, Trouble::RateLimit) => openai(429, "requests", "rate_limit_exceeded", "Too many requests"),
            (_, Trouble::Overloaded) => openai(503, "server_error", "server_is_overloaded", "Overloaded"),
            (_, Trouble::Overflow) => openai(400, "invalid_request_error", "context_length_exceeded", "The input is too large"),
        }
    }
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_in).collect(),
        Value::Object(fields) => ["content", "parts", "text"]
            .iter()
            .filter_map(|name| fields.get(*name))
            .map(text_in)
            .collect(),
        _ => String::new(),
    }
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({
        "id": "c", "object": "chat.completion.chunk", "created": 0, "model": "mock",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    })
}

fn response(status: &str) -> Value {
    json!({
        "id": "resp_1", "object": "response", "created_at": 0, "model": "mock", "status": status,
        "output": [], "parallel_tool_calls": false, "tool_choice": "auto", "tools": [],
    })
}
