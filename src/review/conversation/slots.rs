//! The bound on requests in flight, with each role's progress and the way to stop them all.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::error::Error;
use crate::llm::{Failure, Role};
use crate::progress::{Controls, Event};

pub struct Slots {
    pub count: usize,
    pub timeout: Duration,
    controls: Controls,
    free: Semaphore,
    stop: CancellationToken,
    fatal: OnceLock<Error>,
    /// When each role first began and last ended.
    times: Mutex<HashMap<Role, (Instant, Instant)>>,
}

/// The right to have one request in flight. The clock runs from when it is granted.
pub struct Slot<'a> {
    pub(super) role: &'a Role,
    pub(super) deadline: Instant,
    /// Cancelled when the model begins to answer.
    pub answering: CancellationToken,
    controls: &'a Controls,
    _permit: SemaphorePermit<'a>,
}

impl Slot<'_> {
    pub fn with_twice_the_time(self) -> Self {
        Self { deadline: self.deadline + (self.deadline - Instant::now()), ..self }
    }

    pub(super) fn activity(&self, what: String) {
        self.controls.emit(Event::Activity { role: self.role.name().into(), what });
    }
}

impl Slots {
    pub fn new(count: usize, timeout: Duration, controls: &Controls) -> Self {
        Self {
            free: Semaphore::new(count.min(Semaphore::MAX_PERMITS)),
            stop: controls.cancel.child_token(),
            fatal: OnceLock::new(),
            times: Mutex::default(),
            controls: controls.clone(),
            count,
            timeout,
        }
    }

    pub fn queued(&self, role: &Role, tasks: usize) {
        if tasks > 0 {
            self.controls.emit(Event::Queued { role: role.name().into(), tasks });
        }
    }

    pub async fn take<'a>(&'a self, role: &'a Role) -> Result<Slot<'a>, Error> {
        let permit = self.stop.run_until_cancelled(self.free.acquire()).await;
        let _permit = permit.and_then(Result::ok).ok_or_else(|| self.why_stopped())?;
        let (now, controls) = (Instant::now(), &self.controls);
        self.times.lock().entry(role.clone()).or_insert((now, now));
        controls.emit(Event::Started { role: role.name().into() });
        let deadline = now + self.timeout * if *role == Role::Coordinator { 2 } else { 1 };
        Ok(Slot { role, deadline, answering: CancellationToken::new(), controls, _permit })
    }

    pub fn finished(&self, role: &Role, findings: usize, error: Option<&Error>) {
        self.times.lock().entry(role.clone()).and_modify(|(_, ended)| *ended = Instant::now());
        let error = error.map(|error| error.cause.clone());
        self.controls.emit(Event::Finished { role: role.name().into(), findings, error });
    }

    /// A fatal failure of one conversation ends them all.
    pub(super) async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        match self.stop.run_until_cancelled(work).await {
            Some(Err(Failure::Fatal(error))) => drop(self.fatal.set(error)),
            Some(outcome) => return outcome,
            None => {}
        }
        self.stop.cancel();
        Err(Failure::Fatal(self.why_stopped()))
    }

    pub fn are_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub fn duration(&self, role: &Role) -> Duration {
        self.times.lock().get(role).map_or(Duration::ZERO, |(began, ended)| *ended - *began)
    }

    fn why_stopped(&self) -> Error {
        self.fatal.get().cloned().unwrap_or_else(|| {
            Error::new("the review was interrupted", "Run it again to review what is missing.")
        })
    }
}
