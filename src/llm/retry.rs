//! How often and how long to wait before another attempt.

use std::time::Duration;

use super::fault::{Fault, FaultKind};

#[derive(Default)]
pub(super) struct Backoff {
    retries: u32,
}

impl Backoff {
    /// The wait before the next attempt, or `None` if there should be none.
    pub fn after(&mut self, fault: &Fault) -> Option<Duration> {
        let (most_retries, first_wait_ms) = match fault.kind {
            FaultKind::RateLimit => (5, 1000),
            FaultKind::Passing => (4, 500),
            FaultKind::Unreachable => (2, 250),
            FaultKind::Empty | FaultKind::ProgramFailed => (1, 250),
            _ => return None,
        };
        if self.retries >= most_retries {
            return None;
        }
        let longest: u64 = first_wait_ms << self.retries;
        self.retries += 1;
        // Jitter keeps reviewers that failed together from returning together.
        let backoff = Duration::from_millis(fastrand::u64(longest * 3 / 4..=longest));
        Some(fault.wait.unwrap_or(backoff))
    }
}
