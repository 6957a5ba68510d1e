//! Why an attempt failed, whatever the wire.

use std::time::Duration;

use serde_json::Value;

use super::parameters::{SYSTEM_ROLE, mentions};

#[derive(Debug, Clone)]
pub(super) struct Fault {
    pub kind: FaultKind,
    /// Often the server's words, so not to be shown unmasked.
    pub detail: String,
    /// How long the server asks us to wait.
    pub wait: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum FaultKind {
    BadKey,
    NoWorkspace,
    NoCredit,
    UnknownModel,
    Redirected,
    Certificate,
    NoProgram,
    RateLimit,
    /// An overload, a server error, or a stream that broke off.
    Passing,
    Unreachable,
    /// A proxy could not be reached, or did not pass the request on.
    Proxy,
    Empty,
    ProgramFailed,
    Overflow,
    /// The context is full, perhaps because it is shared with other requests.
    Crowded,
    /// More than a whole minute's allowance of tokens, so waiting cannot help.
    OverMinuteLimit,
    /// The machine cannot hold the model with the context that was asked for.
    NoMemory,
    OutputCap,
    Endless,
    Refused,
    /// Holds the whole complaint in lower case, which may name a parameter.
    BadRequest(String),
    TimedOut,
}

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "billing_error",
    "credit_balance",
    "credit balance",
    "insufficient balance",
    "spend_limit",
    "perday",
];
const RATE_LIMIT: &[&str] = &["rate_limit", "resource_exhausted", "slow_down"];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "context limit",
    "context size",
    "context window",
    "context length",
    "exceeds the maximum number of tokens",
    "input is too long",
    "input token count",
    "maximum prompt length",
    "prompt is too long",
    "prompt too long",
    "range of input length",
    "reduce the length",
    "request_too_large",
    "tokens + `max_new_tokens`",
];
const CROWDED: &[&str] = &["context size has been exceeded", "failed to find a memory slot"];
const NO_MEMORY: &[&str] = &["requires more system memory", "memory layout cannot be allocated"];
const REFUSED: &[&str] = &[
    "content_filter",
    "content_policy",
    "cyber_policy",
    "flagged",
    "invalid_prompt",
    "moderation",
];
const BAD_KEY: &[&str] =
    &["api_key_invalid", "authentication_error", "incorrect api key", "invalid_api_key"];
const UNKNOWN_MODEL: &[&str] = &[
    "invalid model",
    "model not exist",
    "model not found",
    "model_not_found",
    "not a valid model",
    "unknown model",
];

impl FaultKind {
    pub fn saying(self, detail: impl Into<String>) -> Fault {
        Fault { kind: self, detail: detail.into(), wait: None }
    }

    fn of(status: u16, body: &str) -> Self {
        let body = body.to_lowercase();
        let says = |words: &[&str]| mentions(&body, words);
        match status {
            300..=399 => Self::Redirected,
            400..=403 if says(&["anthropic-workspace-id"]) => Self::NoWorkspace,
            401 => Self::BadKey,
            // OpenRouter's answer to many requests at once.
            402 if says(&["in_flight_budget"]) => Self::RateLimit,
            402 => Self::NoCredit,
            413 | 429 if says(&["request too large"]) && says(&["per min"]) => {
                Self::OverMinuteLimit
            }
            413 => Self::Overflow,
            _ if says(NO_CREDIT) => Self::NoCredit,
            429 if says(&["request too large"]) => Self::Overflow,
            429 => Self::RateLimit,
            _ if says(RATE_LIMIT) => Self::RateLimit,
            _ if says(CROWDED) => Self::Crowded,
            _ if says(NO_MEMORY) => Self::NoMemory,
            _ if says(OVERFLOW) => Self::Overflow,
            _ if says(REFUSED) => Self::Refused,
            _ if status == 403 || says(BAD_KEY) => Self::BadKey,
            _ if matches!(status, 404 | 405 | 410) || says(UNKNOWN_MODEL) => Self::UnknownModel,
            407 => Self::Proxy,
            // llama.cpp reports what a chat template rejects as an error of its own.
            500 if says(SYSTEM_ROLE) => Self::BadRequest(body),
            408 | 409 | 500.. => Self::Passing,
            _ => Self::BadRequest(body),
        }
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        kind.saying("")
    }
}

impl Fault {
    pub fn over_size_limit() -> Self {
        FaultKind::Endless.saying("it passed the size limit")
    }

    pub fn of_response(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let detail = match message(error).unwrap_or(body).trim() {
            "" => format!("HTTP {status}"),
            words => format!("HTTP {status}: {words}"),
        };
        Self { kind: FaultKind::of(status, body), detail, wait: retry_delay(error) }
    }

    /// An error object that came with HTTP 200.
    pub fn in_stream(error: &Value) -> Self {
        let body = error.to_string();
        let code = error["code"].as_u64().and_then(|c| u16::try_from(c).ok());
        let status = match code {
            Some(status @ 400..=599) => status,
            _ if body.contains("invalid_request") => 400,
            _ => 500,
        };
        Self {
            kind: FaultKind::of(status, &body),
            detail: message(error).unwrap_or(&body).to_owned(),
            wait: retry_delay(error),
        }
    }

    pub fn of_program(status: impl std::fmt::Display, output: &str) -> Self {
        let kind = match FaultKind::of(500, output) {
            FaultKind::Overflow | FaultKind::Crowded => FaultKind::Overflow,
            _ => FaultKind::ProgramFailed,
        };
        // A program's last words are those that say what went wrong.
        let lines = output.lines().filter(|line| !line.trim().is_empty());
        let mut last: Vec<&str> = lines.rev().take(3).collect();
        last.reverse();
        kind.saying(format!("{status} {}", last.join("\n")))
    }
}

fn message(error: &Value) -> Option<&str> {
    // OpenRouter's own message is only "Provider returned error".
    [&error["metadata"]["raw"], &error["message"], &error["detail"], error]
        .into_iter()
        .find_map(Value::as_str)
}

/// Gemini's wait hint.
fn retry_delay(error: &Value) -> Option<Duration> {
    let details = error["details"].as_array()?;
    let delay = details.iter().find_map(|d| d["retryDelay"].as_str())?;
    seconds(delay.strip_suffix('s')?)
}

pub(super) fn seconds(number: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(number.trim().parse().ok()?).ok()
}
