//! Asking one model until it answers, or until it is clear that it will not.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::budget::{Budget, Reservation};
use super::call::{Call, Failure, Notice};
use super::explain::explain;
use super::fault::{Fault, FaultKind};
use super::http::ReplyReader;
use super::parameters::Parameters;
use super::patience::Patience;
use super::repair::repair;
use super::reply::{Reply, Stop};
use super::session_log::SessionLog;
use super::target::{Backend, Target};
use super::tokens::{estimate_tokens, most_tokens, was_truncated};
use super::traffic::Visit;
use super::wire::ModelRequest;
use crate::secrets::Masker;
use crate::settings::ThinkingLevel;

/// What all the attempts of a run share.
pub(super) struct Attempts {
    pub thinking: ThinkingLevel,
    pub budget: Budget,
    pub log: SessionLog,
    pub masker: Arc<Masker>,
}

impl Attempts {
    /// Tries one model until it answers, with the request repaired or after a wait.
    pub async fn ask(
        &self,
        target: &Target,
        call: &Call<'_>,
        patience: Patience,
    ) -> Result<String, Failure> {
        let end = |fault: Fault| explain(&fault, target, &self.masker);
        let timed_out = |_| end(FaultKind::TimedOut.into());
        let most_tokens = most_tokens(call.prompt);
        let (mut parameters, mut retries, mut cut_at) = (Parameters::default(), 0, 0);
        loop {
            wait_out_rate_limit(target, patience.retry_by()).await.map_err(end)?;
            let visit =
                timeout_at(patience.end_by, target.traffic.enter()).await.map_err(timed_out)?;
            parameters.narrow_to(&target.state.lock().parameters);
            let size = target.state.lock().room.size_for(most_tokens).map_err(end)?;
            // The server has no more room to give.
            if size.cap <= cut_at {
                return Err(end(FaultKind::OutputCap.into()));
            }
            let request = ModelRequest {
                thinking_switch: target.provider.thinking,
                model: &target.profile.model,
                prompt: call.prompt,
                level: self.thinking,
                size,
                parameters: &parameters,
            };
            let tokens = estimate_tokens(call.prompt.bytes());
            let reserved = self.budget.reserve(call.role, &target.profile, tokens);
            let reserved = timeout_at(patience.end_by, reserved).await.map_err(timed_out)?;
            let mut reservation = reserved.map_err(Failure::Fatal)?;
            let attempt = self.attempt(target, call, &request, patience, &visit, &mut reservation);
            let Err(fault) = attempt.await else {
                return Ok(reservation.reply.text.clone());
            };

            if fault.kind == FaultKind::Crowded && visit.had_company() {
                target.traffic.go_one_at_a_time();
                continue;
            }
            if let Some(better) = repair(target, &request, &fault, &reservation.reply) {
                if fault.kind == FaultKind::OutputCap {
                    cut_at = size.cap;
                }
                parameters = better;
                continue;
            }
            drop((visit, reservation));
            let resume = backoff(&fault, retries).and_then(|wait| {
                let resume = Instant::now().checked_add(wait)?;
                if fault.kind == FaultKind::RateLimit {
                    let mut state = target.state.lock();
                    state.paused_until = state.paused_until.max(resume);
                }
                (resume < patience.retry_by()).then_some((wait, resume))
            });
            let (wait, resume) = resume.ok_or_else(|| end(fault))?;
            retries += 1;
            (call.notify)(Notice::Retrying(wait));
            sleep_until(resume).await;
        }
    }

    /// One request. `Ok` means that `reservation` holds a whole reply to the whole prompt.
    async fn attempt(
        &self,
        target: &Target,
        call: &Call<'_>,
        request: &ModelRequest<'_>,
        patience: Patience,
        visit: &Visit<'_>,
        reservation: &mut Reservation<'_>,
    ) -> Result<(), Fault> {
        let (prompt, reply) = (call.prompt, &mut reservation.reply);
        self.log.record(call.role, &target.profile, || {
            json!({"type": "request", "system": prompt.system, "shared": prompt.shared, "turns": prompt.turns})
        });
        let on_answering = || {
            // Only now is it certain that what was left out was the trouble.
            let mut state = target.state.lock();
            state.parameters.narrow_to(request.parameters);
            state.down = false;
            drop(state);
            (call.notify)(Notice::Answering);
        };
        let exchange = async {
            match &target.backend {
                Backend::Command(program) => program.run(call.role, prompt, reply).await,
                Backend::Http(endpoint) => {
                    let (wire, stall) = (endpoint.wire(), patience.stall);
                    let start_by = patience.start_by(visit.ahead);
                    let reader =
                        ReplyReader { wire, reply, start_by, stall, on_answering: &on_answering };
                    endpoint.send(call.role, request, reader).await
                }
                Backend::Missing(_) => Err(FaultKind::NoProgram.into()),
            }
        };
        let outcome = timeout_at(patience.end_by, exchange)
            .await
            .unwrap_or_else(|_| Err(FaultKind::TimedOut.into()))
            .and_then(|()| match reply.counts.prompt {
                Some(read) if was_truncated(prompt, read, target.provider.cuts_prompts()) => {
                    let detail = format!("it read only {read} tokens and dropped the rest");
                    Err(FaultKind::Overflow.saying(detail))
                }
                // A server that makes room by forgetting the start ends as if nothing had happened.
                Some(read)
                    if reply.stop == Some(Stop::Finished)
                        && overruns(target, request, read, reply) =>
                {
                    Err(FaultKind::Overflow.saying("the reply filled the context"))
                }
                // llama.cpp's Responses calls such a reply complete.
                _ if reply.counts.output == Some(request.size.cap) => {
                    Err(FaultKind::OutputCap.into())
                }
                _ => reply.check_whole(),
            });
        self.log.record(call.role, &target.profile, || {
            let fault = outcome.as_ref().err();
            let error = fault.map(|f| explain(f, target, &self.masker).into_error().cause);
            let text = self.masker.mask(&reservation.reply.text);
            json!({"type": "reply", "text": text, "usage": reservation.usage(), "error": error})
        });
        outcome
    }
}

fn overruns(target: &Target, request: &ModelRequest, read: u64, reply: &Reply) -> bool {
    let context =
        request.size.window.or(target.state.lock().room.context).filter(|_| target.is_local());
    context.is_some_and(|context| read.saturating_add(reply.counts.output.unwrap_or(0)) > context)
}

/// The wait before the next attempt, or `None` if there should be none.
fn backoff(fault: &Fault, retries: u32) -> Option<Duration> {
    let (most_retries, first_wait_ms) = match fault.kind {
        FaultKind::RateLimit => (5, 1000),
        FaultKind::Passing => (4, 500),
        FaultKind::Unreachable | FaultKind::Proxy => (2, 250),
        FaultKind::Empty | FaultKind::ProgramFailed => (1, 250),
        _ => return None,
    };
    let longest: u64 = (retries < most_retries).then(|| first_wait_ms << retries)?;
    // Jitter keeps reviewers that failed together from returning together.
    let jittered = Duration::from_millis(fastrand::u64(longest * 3 / 4..=longest));
    Some(fault.wait.unwrap_or(jittered))
}

/// A rate limit that any call has met holds back all of them.
async fn wait_out_rate_limit(target: &Target, start_by: Instant) -> Result<(), Fault> {
    loop {
        let (paused_until, now) = (target.state.lock().paused_until, Instant::now());
        if now >= start_by {
            return Err(FaultKind::TimedOut.into());
        }
        if paused_until <= now {
            return Ok(());
        }
        if paused_until >= start_by {
            let seconds = (paused_until - now).as_secs_f64().ceil();
            return Err(FaultKind::RateLimit.saying(format!("it asks for a wait of {seconds} s")));
        }
        sleep_until(paused_until).await;
    }
}
