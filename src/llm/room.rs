//! How much a model has room for, and the sizes that a request asks for.

use super::fault::{Fault, FaultKind};
use super::http::Server;
use super::providers::ServerKind;
use super::providers::specs::ModelSpec;
use super::wire::Size;

/// Providers count the cap against rate limits, so the first request does not ask for all there is.
const FIRST_CAP: u64 = 32_000;
const LARGEST_CAP: u64 = 128_000;
/// A local model that never stops would otherwise write until its context is full.
const LOCAL_CAP: u64 = 4096;
const LOCAL_THINKING_CAP: u64 = 16_384;
/// A request that leaves less for the reply is not worth sending.
const LEAST_CAP: u64 = 512;
/// Ollama takes memory for all of its context, so it is not asked for all that a model can hold.
const LARGEST_WINDOW: u64 = 32_768;
const SMALLEST_WINDOW: u64 = 8192;

/// All in tokens.
pub(super) struct Room {
    /// What a prompt and its reply may add up to, if that is known.
    pub context: Option<u64>,
    /// The context that Ollama is asked for. It only grows, since each change reloads the model.
    window: Option<u64>,
    /// Stands in for the context of an Ollama model that does not give its own.
    allowance: Option<u64>,
    max_output: Option<u64>,
    cap: Option<u64>,
    largest_cap: u64,
}

impl Room {
    pub fn new(spec: &ModelSpec) -> Self {
        Self {
            context: spec.context,
            window: None,
            allowance: None,
            max_output: spec.max_output,
            cap: spec.max_output.map(|most| most.min(FIRST_CAP)),
            largest_cap: spec.max_output.unwrap_or(2 * FIRST_CAP).min(LARGEST_CAP),
        }
    }

    pub fn learn(&mut self, server: &Server) {
        if server.kind == Some(ServerKind::Ollama) {
            let loaded = server.window.unwrap_or_default();
            let most = self.context.unwrap_or(loaded.max(LARGEST_WINDOW));
            (self.window, self.allowance) = (Some(loaded), Some(most));
            // It takes a `num_ctx` above the model's own size, and quietly gives less.
            self.context = server.context.map(|own| own.min(most));
        } else {
            self.context = least(self.context, server.context);
        }
        if self.max_output.is_none() && server.kind.is_some() {
            let thinks = server.thinks != Some(false);
            self.largest_cap = if thinks { LOCAL_THINKING_CAP } else { LOCAL_CAP };
            self.cap = Some(self.largest_cap);
        }
    }

    /// The most that a prompt and its reply are given.
    pub fn limit(&self) -> Option<u64> {
        least(self.context, self.allowance)
    }

    pub fn is_known_to_hold(&self, prompt_tokens: u64) -> bool {
        self.context.is_some_and(|context| prompt_tokens + LEAST_CAP <= context)
    }

    /// The sizes for a prompt of at most this many tokens, or an overflow.
    pub fn size_for(&mut self, prompt_tokens: u64) -> Result<Size, Fault> {
        let Some(limit) = self.limit() else {
            return Ok(Size { cap: self.cap, window: None });
        };
        let left = limit.saturating_sub(prompt_tokens);
        if left < LEAST_CAP {
            let needed = prompt_tokens + LEAST_CAP;
            let detail = format!("it has room for {limit} tokens, and up to {needed} are needed");
            return Err(FaultKind::Overflow.saying(detail));
        }
        let cap = self.cap.map(|cap| cap.min(left));
        let needed = prompt_tokens + cap.unwrap_or_default();
        self.window = self.window.map(|window| match window >= needed {
            true => window.min(limit),
            false => needed.next_power_of_two().max(SMALLEST_WINDOW).min(limit),
        });
        Ok(Size { cap, window: self.window })
    }

    /// Gives every reply from now on all the room there is.
    pub fn raise_cap(&mut self) {
        self.cap = Some(self.largest_cap);
    }

    /// The server has no more than the first cap to give.
    pub fn take_back_raise(&mut self) {
        self.cap = self.max_output.map(|most| most.min(FIRST_CAP));
    }
}

fn least(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    one.into_iter().chain(other).min()
}
