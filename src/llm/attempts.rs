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
use super::reply::{Reply, Stop};
use super::session_log::SessionLog;
use super::target::{Backend, Target};
use super::tokens::{estimate_tokens, most_tokens, was_truncated};
use super::wire::ModelRequest;
use crate::secrets::Masker;
use crate::settings::ThinkingLevel;

/// What all the attempts of a run share.
pub(super) struct Attempts {
    pub thinking: ThinkingLevel,
    pub stall: Duration,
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
        start_by: Instant,
    ) -> Result<String, Failure> {
        let end = |fault: Fault| explain(&fault, target, &self.masker);
        let most_tokens = most_tokens(call.prompt);
        let (mut parameters, mut retries, mut has_raised_cap) = (Parameters::all(), 0, false);
        loop {
            wait_out_rate_limit(target, start_by).await.map_err(end)?;
            parameters = parameters.shared_with(target.state.lock().parameters);
            let size = target.state.lock().room.size_for(most_tokens).map_err(end)?;
            let request = ModelRequest {
                thinking_switch: target.provider.thinking,
                model: &target.profile.model,
                prompt: call.prompt,
                level: self.thinking,
                size,
                parameters,
            };
            let tokens = estimate_tokens(call.prompt.bytes());
            let reserved = self.budget.reserve(call.role, &target.profile, tokens);
            let mut reservation = timeout_at(call.deadline, reserved)
                .await
                .map_err(|_| end(FaultKind::TimedOut.into()))?
                .map_err(Failure::Fatal)?;
            let attempt = self.attempt(target, call, &request, start_by, &mut reservation);
            let Err(fault) = attempt.await else {
                return Ok(reservation.reply.text.clone());
            };
            let written = reservation.usage().output_tokens;
            drop(reservation);

            // The server has no more room to give.
            if matches!(fault.kind, FaultKind::BadRequest(_)) && has_raised_cap {
                target.state.lock().room.take_back_raise();
                return Err(end(FaultKind::OutputCap.into()));
            }
            if let Some(better) = repair(target, &request, &fault, written) {
                has_raised_cap |= fault.kind == FaultKind::OutputCap;
                parameters = better.parameters;
                continue;
            }
            let resume = backoff(&fault, retries).and_then(|wait| {
                let resume = Instant::now().checked_add(wait)?;
                if fault.kind == FaultKind::RateLimit {
                    let mut state = target.state.lock();
                    state.paused_until = state.paused_until.max(resume);
                }
                (resume < start_by).then_some((wait, resume))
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
        start_by: Instant,
        reservation: &mut Reservation<'_>,
    ) -> Result<(), Fault> {
        let (prompt, reply) = (call.prompt, &mut reservation.reply);
        self.log.record(call.role, &target.profile, || {
            json!({"type": "request", "system": prompt.system, "shared": prompt.shared, "turns": prompt.turns})
        });
        let on_answering = || {
            // Only now is it certain that what was left out was the trouble.
            let mut state = target.state.lock();
            state.parameters = state.parameters.shared_with(request.parameters);
            state.down = false;
            drop(state);
            (call.notify)(Notice::Answering);
        };
        let exchange = async {
            match &target.backend {
                Backend::Command(program) => program.run(call.role, prompt, reply).await,
                Backend::Http(endpoint) => {
                    let (wire, stall) = (endpoint.wire(), self.stall);
                    let reader =
                        ReplyReader { wire, reply, start_by, stall, on_answering: &on_answering };
                    endpoint.send(call.role, request, reader).await
                }
                Backend::Missing(_) => Err(FaultKind::NoProgram.into()),
            }
        };
        let outcome = timeout_at(call.deadline, exchange)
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
                _ if request.size.cap.is_some() && reply.counts.output == request.size.cap => {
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
    let is_local = matches!(&target.backend, Backend::Http(endpoint) if endpoint.is_local);
    let context = request.size.window.or(target.state.lock().room.context).filter(|_| is_local);
    context.is_some_and(|context| read.saturating_add(reply.counts.output.unwrap_or(0)) > context)
}

/// The wait before the next attempt, or `None` if there should be none.
fn backoff(fault: &Fault, retries: u32) -> Option<Duration> {
    let (most_retries, first_wait_ms) = match fault.kind {
        FaultKind::RateLimit => (5, 1000),
        FaultKind::Passing => (4, 500),
        FaultKind::Unreachable => (2, 250),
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

/// A changed request that avoids the fault, if there is one.
fn repair<'a>(
    target: &Target,
    request: &ModelRequest<'a>,
    fault: &Fault,
    written: u64,
) -> Option<ModelRequest<'a>> {
    let Backend::Http(endpoint) = &target.backend else {
        return None;
    };
    let sent = std::cell::LazyCell::new(|| endpoint.wire().body(request));
    let differs = |other: &ModelRequest| endpoint.wire().body(other) != *sent;
    match &fault.kind {
        FaultKind::BadRequest(complaint) => {
            let with = |parameters| ModelRequest { parameters, ..*request };
            let fewer = request.parameters.after(complaint, |p| differs(&with(p)));
            fewer.map(with)
        }
        FaultKind::OutputCap => {
            let room = &mut target.state.lock().room;
            room.raise_cap();
            let size = room.size_for(most_tokens(request.prompt)).ok()?;
            let is_larger = size.cap > request.size.cap.or(Some(written));
            Some(ModelRequest { size, ..*request }).filter(|it| is_larger && differs(it))
        }
        _ => None,
    }
}
