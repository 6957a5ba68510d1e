//! One attempt's reply, as it builds up.

use super::fault::{Fault, FaultKind};
use super::tokens::estimate_tokens;
use crate::report::Usage;

/// Several times what the largest output cap holds.
pub(super) const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_REASONING_BYTES: usize = 4 << 20;
const SHORTEST_LOOP: usize = 1_200;
const LONGEST_PERIOD: usize = 4_000;

#[derive(Default)]
pub(super) struct Reply {
    pub text: String,
    pub reasoning_bytes: usize,
    /// The model is at work, even if it shows nothing yet.
    pub begun: bool,
    /// The server turned the request down or never got it, so it is not billed.
    pub turned_down: bool,
    pub stop: Option<Stop>,
    /// The model's own words, if it declined.
    pub refusal: String,
    /// Nothing more will come.
    pub closed: bool,
    pub counts: Counts,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Stop {
    Finished,
    OutputCap,
    /// These hold the provider's name for the reason.
    Refused(String),
    Broken(String),
}

/// What the provider says of usage. It may say nothing.
#[derive(Default, Clone, Copy)]
pub(super) struct Counts {
    /// Cached tokens included.
    pub prompt: Option<u64>,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Reasoning included.
    pub output: Option<u64>,
    pub reasoning: u64,
    /// Dollars.
    pub billed: Option<f64>,
}

impl Reply {
    pub fn write(&mut self, text: &str) {
        self.begun |= !text.is_empty();
        self.text.push_str(text);
    }

    pub fn think(&mut self, reasoning: &str) {
        self.begun |= !reasoning.is_empty();
        self.reasoning_bytes += reasoning.len();
    }

    /// Tokens have arrived, so a long silence is no longer a model that thinks unseen.
    pub fn is_flowing(&self) -> bool {
        !self.text.is_empty() || self.reasoning_bytes > 0
    }

    /// Most of what it has written is thought, not answer. Some servers leave that in the text.
    pub fn is_thinking(&self) -> bool {
        self.text.len() <= self.reasoning_bytes || self.text.trim_start().starts_with("<think")
    }

    pub fn check_size(&self) -> Result<(), Fault> {
        if self.text.len() + self.refusal.len() > MAX_TEXT_BYTES
            || self.reasoning_bytes > MAX_REASONING_BYTES
        {
            return Err(Fault::over_size_limit());
        }
        if is_looping(self.text.as_bytes()) {
            return Err(FaultKind::Endless.saying("it kept repeating itself"));
        }
        Ok(())
    }

    /// `Ok` only for a reply that the model itself brought to an end.
    pub fn check_whole(&self) -> Result<(), Fault> {
        if !self.refusal.is_empty() {
            return Err(FaultKind::Refused.saying(&self.refusal));
        }
        match &self.stop {
            None => Err(FaultKind::Passing.saying("the reply broke off")),
            Some(Stop::Broken(reason)) => Err(FaultKind::Passing.saying(reason)),
            Some(Stop::Refused(reason)) => Err(FaultKind::Refused.saying(reason)),
            Some(Stop::OutputCap) => Err(FaultKind::OutputCap.into()),
            Some(Stop::Finished) if !self.text.trim().is_empty() => Ok(()),
            Some(Stop::Finished) if self.reasoning_bytes > 0 || self.counts.reasoning > 0 => {
                Err(FaultKind::Empty.saying("it reasoned but wrote no answer"))
            }
            Some(Stop::Finished) => Err(FaultKind::Empty.into()),
        }
    }

    /// The provider's counts, and estimates for those that it did not give. The cost is left unknown
    /// unless the provider gave it.
    pub fn usage(&self, prompt_estimate: u64) -> Usage {
        let counts = self.counts;
        let prompt_estimate = if self.turned_down { 0 } else { prompt_estimate };
        let prompt = counts.prompt.filter(|&tokens| tokens > 0);
        let cached = counts.cache_read.saturating_add(counts.cache_write);
        let written = || estimate_tokens(self.text.len() + self.reasoning_bytes);
        Usage {
            input_tokens: prompt.unwrap_or(prompt_estimate).saturating_sub(cached),
            output_tokens: counts.output.unwrap_or_else(written),
            cache_read_tokens: counts.cache_read,
            cache_write_tokens: counts.cache_write,
            reasoning_tokens: counts.reasoning,
            requests: 1,
            cost: counts.billed,
        }
    }
}

/// Whether it ends in the same bytes three times over. A weak model would go on so up to its cap.
fn is_looping(text: &[u8]) -> bool {
    let repeats = || {
        let end = text.last_chunk::<64>()?;
        let before = &text[text.len().saturating_sub(LONGEST_PERIOD)..text.len() - 1];
        let period = before.len() + 1 - end.len() - memchr::memmem::rfind(before, end)?;
        let stretch = &text[text.len().checked_sub(SHORTEST_LOOP.max(3 * period))?..];
        Some(stretch[period..] == stretch[..stretch.len() - period])
    };
    repeats().unwrap_or(false)
}
