//! Our requests that one server has at the same time.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use tokio::sync::{Semaphore, SemaphorePermit};

/// More than there can be requests in flight.
const LANES: u32 = 1 << 16;

pub(super) struct Traffic {
    lanes: Semaphore,
    entered: AtomicU32,
    one_at_a_time: AtomicBool,
}

/// One request's time at the server.
pub(super) struct Visit<'a> {
    /// How many were there already.
    pub ahead: u32,
    number: u32,
    traffic: &'a Traffic,
    _lanes: Option<SemaphorePermit<'a>>,
}

impl Traffic {
    pub fn new() -> Self {
        let lanes = Semaphore::new(LANES as usize);
        Self { lanes, entered: AtomicU32::new(0), one_at_a_time: AtomicBool::new(false) }
    }

    pub async fn enter(&self) -> Visit<'_> {
        let wanted = if self.one_at_a_time.load(Relaxed) { LANES } else { 1 };
        let _lanes = self.lanes.acquire_many(wanted).await.ok();
        let ahead = (LANES - wanted).saturating_sub(self.lanes.available_permits() as u32);
        Visit { ahead, number: self.entered.fetch_add(1, Relaxed) + 1, traffic: self, _lanes }
    }

    pub fn go_one_at_a_time(&self) {
        self.one_at_a_time.store(true, Relaxed);
    }
}

impl Visit<'_> {
    pub fn had_company(&self) -> bool {
        self.ahead > 0 || self.traffic.entered.load(Relaxed) != self.number
    }
}
