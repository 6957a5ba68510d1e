//! Conversations with models: the bound on how many run at once, look-ups, asking again, and stopping them all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::schema::Form;
use super::subject::Subject;
use super::{Controls, prompt, reply};
use crate::change::clip;
use crate::context;
use crate::error::Error;
use crate::llm::{Call, Failure, Models, Notice, Prompt, Role};
use crate::lookup::Lookup;
use crate::progress::Event;
use crate::secrets::Masked;
use crate::store::{Evidence, digest};

const MOST_ROUNDS: usize = 2;
const MOST_LOOKUPS: usize = 8;

pub(super) struct Panel {
    pub subject: Arc<Subject>,
    pub models: Arc<Models>,
    pub concurrency: usize,
    controls: Controls,
    seats: Semaphore,
    stop: CancellationToken,
    fatal: OnceLock<Error>,
    /// When each role first began and last ended.
    times: Mutex<HashMap<Role, (Instant, Instant)>>,
}

/// The right to have one request in flight. The clock runs from when it is granted.
pub(super) struct Seat<'a> {
    role: &'a Role,
    deadline: Instant,
    /// Cancelled when the model begins to answer.
    pub answering: CancellationToken,
    _permit: SemaphorePermit<'a>,
}

pub(super) struct Question<'a, T> {
    pub system: &'a str,
    pub shared: Arc<Masked>,
    pub own: &'a str,
    pub form: &'static Form,
    /// `None` if the object is not a usable answer.
    pub read: fn(Value) -> Option<T>,
}

impl Panel {
    pub fn new(
        subject: Arc<Subject>,
        models: Arc<Models>,
        controls: Controls,
        concurrency: usize,
    ) -> Self {
        Self {
            seats: Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS)),
            stop: controls.cancel.child_token(),
            fatal: OnceLock::new(),
            times: Mutex::default(),
            subject,
            models,
            concurrency,
            controls,
        }
    }

    pub fn mask(&self, text: &str) -> Masked {
        self.subject.change.masker.mask(text)
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    pub fn why_stopped(&self) -> Error {
        self.fatal.get().cloned().unwrap_or_else(|| {
            Error::new("the review was interrupted", "Run it again to review what is missing.")
        })
    }

    pub fn queued(&self, role: &Role, tasks: usize) {
        self.controls.emit(Event::Queued { role: role.name().into(), tasks });
    }

    pub fn finished(&self, role: &Role, findings: usize, error: Option<&Error>) {
        self.times().entry(role.clone()).and_modify(|(_, ended)| *ended = Instant::now());
        self.controls.emit(Event::Finished {
            role: role.name().into(),
            findings,
            error: error.map(|error| error.cause.clone()),
        });
    }

    pub fn duration(&self, role: &Role) -> Duration {
        self.times().get(role).map_or(Duration::ZERO, |(began, ended)| *ended - *began)
    }

    fn times(&self) -> MutexGuard<'_, HashMap<Role, (Instant, Instant)>> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn activity(&self, role: &Role, what: String) {
        self.controls.emit(Event::Activity { role: role.name().into(), what });
    }

    pub async fn seat<'a>(&'a self, role: &'a Role) -> Result<Seat<'a>, Error> {
        let permit = self
            .stop
            .run_until_cancelled(self.seats.acquire())
            .await
            .and_then(Result::ok)
            .ok_or_else(|| self.why_stopped())?;
        let (now, timeout) = (Instant::now(), self.subject.options.models.timeout());
        self.times().entry(role.clone()).or_insert((now, now));
        self.controls.emit(Event::Started { role: role.name().into() });
        Ok(Seat {
            deadline: now + if *role == Role::Coordinator { timeout * 2 } else { timeout },
            answering: CancellationToken::new(),
            _permit: permit,
            role,
        })
    }

    /// The answer, and the look-ups that it rests on.
    pub async fn ask<T>(
        &self,
        seat: &Seat<'_>,
        question: Question<'_, T>,
    ) -> Result<(T, Evidence), Failure> {
        match self.stop.run_until_cancelled(self.converse(seat, question)).await {
            Some(Err(Failure::Fatal(error))) => {
                self.fatal.get_or_init(|| error);
                self.stop.cancel();
                Err(Failure::Fatal(self.why_stopped()))
            }
            Some(outcome) => outcome,
            None => Err(Failure::Fatal(self.why_stopped())),
        }
    }

    async fn converse<T>(
        &self,
        seat: &Seat<'_>,
        question: Question<'_, T>,
    ) -> Result<(T, Evidence), Failure> {
        let form = question.form;
        let mut prompt = Prompt {
            system: self.mask(question.system),
            shared: question.shared,
            turns: vec![self.mask(question.own)],
            schema: &form.schema,
        };
        let mut rounds_left = if form.allows_lookups() { MOST_ROUNDS } else { 0 };
        let (mut evidence, mut has_asked_again) = (Evidence::new(), false);
        loop {
            let text = match self.request(seat, &prompt).await {
                Err(Failure::Refused(_)) if !std::mem::replace(&mut has_asked_again, true) => {
                    continue;
                }
                answer => answer?,
            };
            let object = reply::object(&text, form.key, &self.subject.change.masker);
            let lookups = object.as_ref().map(reply::lookups).unwrap_or_default();
            let (said, next) = match object {
                Some(object) if !lookups.is_empty() && rounds_left > 0 => {
                    rounds_left -= 1;
                    let results = self.look_up(seat, lookups, &mut evidence).await?;
                    (
                        object.to_string(),
                        results
                            + if rounds_left > 0 {
                                prompt::ONE_MORE_ROUND
                            } else {
                                prompt::LAST_ROUND
                            },
                    )
                }
                object => {
                    // An empty list beside more look-ups is a model that has not finished.
                    let object = object.filter(|object| {
                        lookups.is_empty() || !reply::list(object, form.key).is_empty()
                    });
                    if let Some(answer) = object.and_then(question.read) {
                        return Ok((answer, evidence));
                    }
                    let said = self.mask(text.trim());
                    if std::mem::replace(&mut has_asked_again, true) {
                        return Err(Failure::Failed(Error::new(
                            format!(
                                "the model twice gave no JSON object with \"{}\"; it said {:?}",
                                form.key,
                                clip(&said, 120)
                            ),
                            "Try again, or choose a stronger model. --session-log keeps its replies.",
                        )));
                    }
                    self.activity(seat.role, "asking again".into());
                    (
                        if said.is_empty() {
                            "(nothing)".into()
                        } else {
                            clip(&said, 6_000).into_owned()
                        },
                        prompt::ask_again(form.key),
                    )
                }
            };
            prompt.turns.extend([self.mask(&said), self.mask(&next)]);
        }
    }

    async fn request(&self, seat: &Seat<'_>, prompt: &Prompt) -> Result<String, Failure> {
        let notify = |notice| match notice {
            Notice::Answering => seat.answering.cancel(),
            Notice::Retrying(wait) => {
                self.activity(seat.role, format!("retrying in {:.0} s", wait.as_secs_f64().ceil()))
            }
            Notice::FallingBack(model) => {
                self.activity(seat.role, format!("falling back to {model}"))
            }
        };
        Ok(self
            .models
            .ask(Call { role: seat.role, prompt, deadline: seat.deadline, notify: &notify })
            .await?
            .text)
    }

    async fn look_up(
        &self,
        seat: &Seat<'_>,
        mut lookups: Vec<Lookup>,
        evidence: &mut Evidence,
    ) -> Result<String, Failure> {
        let too_many = lookups.len() > MOST_LOOKUPS;
        lookups.truncate(MOST_LOOKUPS);
        self.activity(seat.role, format!("looking up {}", lookups[0]));
        let answered =
            self.subject.blocking(|subject| (context::answer(&subject.change, &lookups), lookups));
        let (answers, lookups) = answered.await.map_err(Failure::Failed)?;
        let mut text = String::new();
        for (lookup, answer) in lookups.into_iter().zip(answers) {
            text += &format!("## {lookup}\n{}\n", answer.trim_end());
            // History is not code: an amended message must not void a review.
            if lookup.kind != "history" {
                evidence.insert(evidence_key(&lookup, &answer), lookup);
            }
        }
        let heading = if too_many {
            "The results of your first eight look-ups; the rest were not run:"
        } else {
            "The results of your look-ups:"
        };
        Ok(prompt::section("results", heading, &text))
    }
}

/// The same for as long as the look-up finds the same code, on whichever lines.
pub(super) fn evidence_key(lookup: &Lookup, answer: &str) -> String {
    let question = format!("{lookup:?}");
    let code = answer.lines().map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit()));
    digest(std::iter::once(question.as_str()).chain(code))
}
