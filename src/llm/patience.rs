//! How long a model is waited for.

use std::time::Duration;

use tokio::time::Instant;

const MINUTE: Duration = Duration::from_secs(60);
const LONGEST_STALL: Duration = MINUTE.saturating_mul(2);
/// A CPU may take this long to load a model and read a prompt, and says nothing meanwhile.
const LOCAL_START: Duration = MINUTE.saturating_mul(30);
/// A reply pauses while the server reads another request's prompt.
const LOCAL_STALL: Duration = MINUTE.saturating_mul(10);
const LOCAL_RETRY_WAIT: Duration = MINUTE.saturating_mul(5);
/// The output cap ends a reply long before this, unless the server ignores it.
const LOCAL_END: Duration = MINUTE.saturating_mul(12 * 60);

#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// When to give up on a model that has not begun to answer. `None` waits while a server works.
    start_by: Option<Instant>,
    pub end_by: Instant,
    /// The longest gap between events once tokens flow.
    pub stall: Duration,
}

impl Patience {
    /// `deadline` is where `timeout` ends.
    pub fn until(deadline: Instant, timeout: Duration, has_fallback: bool) -> Self {
        let now = Instant::now();
        // A model that does not answer must leave its fallback some time.
        let start_by = match has_fallback {
            true => now + deadline.saturating_duration_since(now) / 2,
            false => deadline,
        };
        Self { start_by: Some(start_by), end_by: deadline, stall: (timeout / 3).min(LONGEST_STALL) }
    }

    pub fn while_it_works() -> Self {
        Self { start_by: None, end_by: Instant::now() + LOCAL_END, stall: LOCAL_STALL }
    }

    /// For a request that is sent now, with this many of ours before it in the server's queue.
    pub fn start_by(&self, ahead: u32) -> Instant {
        self.start_by.unwrap_or_else(|| Instant::now() + LOCAL_START * ahead.saturating_add(1))
    }

    /// A wait before another attempt has to end before this.
    pub fn retry_by(&self) -> Instant {
        self.start_by.unwrap_or_else(|| Instant::now() + LOCAL_RETRY_WAIT)
    }
}
