//! How much a model has room for, and the sizes that a request asks for.

use super::fault::{Fault, FaultKind};
use super::http::Server;
use super::providers::ServerKind;
use super::providers::specs::ModelSpec;
use super::wire::Size;

/// Providers count the cap against credit and rate limits, so the first request does not ask for
/// all there is. With no cap, some count all there is, and others leave too little to think in.
const FIRST_CAP: u64 = 32_000;
const LARGEST_CAP: u64 = 128_000;
/// A local model that never stops would otherwise write until its context is full.
const LOCAL_CAP: u64 = 4096;
/// A request that leaves less for the reply is not worth sending.
pub(super) const LEAST_CAP: u64 = 512;
/// Ollama takes memory for all of its context, so it is not asked for all that a model can hold.
const LARGEST_WINDOW: u64 = 32_768;
const SMALLEST_WINDOW: u64 = 8192;

/// All in tokens.
pub(super) struct Room {
    /// What a prompt and its reply may add up to, if that is known.
    pub context: Option<u64>,
    /// Another bound on that sum, and the fault of a request that would pass it.
    allowance: Option<(u64, Fault)>,
    /// The context that Ollama is asked for. It only grows, since each change reloads the model.
    window: Option<u64>,
    knows_max_output: bool,
    first_cap: u64,
    cap: u64,
    largest_cap: u64,
}

impl Room {
    pub fn new(spec: &ModelSpec, providers_cap: Option<u64>) -> Self {
        let largest_cap = spec.max_output.unwrap_or(2 * FIRST_CAP).min(LARGEST_CAP);
        let first_cap = providers_cap.unwrap_or(FIRST_CAP).min(largest_cap);
        Self {
            context: spec.context,
            allowance: None,
            window: None,
            knows_max_output: spec.max_output.is_some(),
            first_cap,
            cap: first_cap,
            largest_cap,
        }
    }

    pub fn learn(&mut self, server: &Server) {
        if server.kind == Some(ServerKind::Ollama) {
            let loaded = server.window.unwrap_or_default();
            let most = self.context.unwrap_or(loaded.max(LARGEST_WINDOW));
            self.window = Some(loaded);
            self.allow_only(most, &too_small(most));
            // It takes a `num_ctx` above the model's own size, and quietly gives less.
            self.context = server.context.map(|own| own.min(most));
        } else {
            self.context = self.context.into_iter().chain(server.context).min();
        }
        if !self.knows_max_output {
            self.first_cap = match server.thinks {
                Some(false) => LOCAL_CAP,
                None => 2 * LOCAL_CAP,
                Some(true) => 4 * LOCAL_CAP,
            };
            (self.cap, self.largest_cap) = (self.first_cap, FIRST_CAP);
        }
    }

    /// The most that a prompt and its reply are given.
    pub fn limit(&self) -> Option<u64> {
        self.context.into_iter().chain(self.allowance.as_ref().map(|(most, _)| *most)).min()
    }

    pub fn is_known_to_hold(&self, prompt_tokens: u64) -> bool {
        self.context.is_some_and(|context| prompt_tokens <= context)
    }

    /// The sizes for a prompt of at most this many tokens, or why it is too large.
    pub fn size_for(&mut self, prompt_tokens: u64) -> Result<Size, Fault> {
        let limit = self.limit().unwrap_or(u64::MAX);
        let left = limit.saturating_sub(prompt_tokens);
        if left < LEAST_CAP {
            return Err(match &self.allowance {
                Some((most, fault)) if *most == limit => fault.clone(),
                _ => too_small(limit),
            });
        }
        let cap = self.cap.min(left);
        let needed = prompt_tokens + cap;
        self.window = self.window.map(|window| match window >= needed {
            true => window.min(limit),
            false => needed.next_power_of_two().max(SMALLEST_WINDOW).min(limit),
        });
        Ok(Size { cap, window: self.window })
    }

    /// Gives every reply from now on all the room there is.
    pub fn raise_cap(&mut self) {
        self.cap = self.largest_cap;
    }

    /// The cap that the server took, if `cap` is a raised one.
    pub fn before_raise(&self, cap: u64) -> Option<u64> {
        Some(self.first_cap).filter(|first| cap > *first)
    }

    pub fn lower_cap(&mut self, most: u64) {
        for cap in [&mut self.first_cap, &mut self.cap, &mut self.largest_cap] {
            *cap = most.min(*cap);
        }
    }

    /// From now on a prompt and its cap add up to no more than `most`, or fail with `fault`.
    pub fn allow_only(&mut self, most: u64, fault: &Fault) {
        if self.allowance.as_ref().is_none_or(|(earlier, _)| most < *earlier) {
            self.allowance = Some((most, fault.clone()));
        }
    }
}

fn too_small(limit: u64) -> Fault {
    FaultKind::Overflow.saying(format!("it has room for {limit} tokens, the reply included"))
}
