//! Asking one model until it answers, or until it is clear that it will not.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::call::{Call, Failure, Notice};
use super::fault::{Fault, FaultKind};
use super::http::Watch;
use super::ledger::{Entry, Ledger};
use super::retry::Backoff;
use super::target::{Backend, Target};
use super::tokens::{estimate_tokens, was_truncated};
use super::trace::Trace;
use super::wire::Request;
use crate::secrets::Masker;
use crate::settings::ThinkingLevel;

/// What all the attempts of a run share.
pub(super) struct Attempts {
    pub thinking: ThinkingLevel,
    pub stall: Duration,
    pub ledger: Ledger,
    pub trace: Trace,
    pub masker: Arc<Masker>,
}

/// How asking one model ended, if not with an answer.
pub(super) enum Ended {
    /// Another model may do better.
    Unavailable(Failure),
    ForGood(Failure),
}

impl Attempts {
    /// Tries one model until it answers, with the request put right or after a wait.
    pub async fn ask(
        &self,
        target: &Target,
        call: &Call<'_>,
        start_by: Instant,
    ) -> Result<String, Ended> {
        let end = |fault: Fault| {
            let failure = fault.explain(target, &self.masker);
            match failure {
                Failure::Failed(_) if Instant::now() < call.deadline => Ended::Unavailable(failure),
                _ => Ended::ForGood(failure),
            }
        };
        let mut request = Request {
            provider: target.provider,
            model: &target.profile.model,
            prompt: call.prompt,
            level: self.thinking,
            room: target.first_cap(),
            parameters: target.learnt().parameters,
        };
        let mut backoff = Backoff::default();
        loop {
            wait_out_rate_limit(target, start_by).await.map_err(end)?;
            request.parameters = request.parameters.shared_with(target.learnt().parameters);
            let tokens = estimate_tokens(call.prompt.bytes());
            let admission = self.ledger.admit(call.role, &target.profile, tokens);
            let mut entry = match timeout_at(call.deadline, admission).await {
                Ok(entry) => entry.map_err(|spent| Ended::ForGood(Failure::Fatal(spent)))?,
                Err(_) => return Err(end(FaultKind::TimedOut.into())),
            };
            let attempt = self.attempt(target, call, &request, start_by, &mut entry);
            let Err(fault) = attempt.await else {
                return Ok(entry.reply.text.clone());
            };
            let written = entry.usage().output_tokens;
            drop(entry);

            // The server has no more room to give.
            if matches!(fault.kind, FaultKind::BadRequest(_)) && request.room != target.first_cap()
            {
                return Err(end(FaultKind::OutputCap.into()));
            }
            if let Some(better) = put_right(target, &request, &fault, written) {
                request = better;
                continue;
            }
            let resume = backoff.after(&fault).and_then(|wait| {
                let resume = Instant::now().checked_add(wait)?;
                if fault.kind == FaultKind::RateLimit {
                    let mut learnt = target.learnt();
                    learnt.paused_until = learnt.paused_until.max(resume);
                }
                (resume < start_by).then_some((wait, resume))
            });
            let (wait, resume) = resume.ok_or_else(|| end(fault))?;
            (call.notify)(Notice::Retrying(wait));
            sleep_until(resume).await;
        }
    }

    /// One request. `Ok` means that `entry` holds a whole reply to the whole prompt.
    async fn attempt(
        &self,
        target: &Target,
        call: &Call<'_>,
        request: &Request<'_>,
        start_by: Instant,
        entry: &mut Entry<'_>,
    ) -> Result<(), Fault> {
        let (prompt, reply) = (call.prompt, &mut entry.reply);
        self.trace.record(call.role, &target.profile, || {
            json!({"type": "request", "system": prompt.system, "shared": prompt.shared, "turns": prompt.turns})
        });
        let answering = || {
            // Only now is it certain that what was left out was the trouble.
            let mut learnt = target.learnt();
            learnt.parameters = learnt.parameters.shared_with(request.parameters);
            learnt.down = false;
            drop(learnt);
            (call.notify)(Notice::Answering);
        };
        let watch = Watch { start_by, stall: self.stall, answering: &answering };
        let exchange = async {
            match &target.backend {
                Backend::Command(program) => program.run(call.role, prompt, reply).await,
                Backend::Http(endpoint) => endpoint.send(call.role, request, &watch, reply).await,
            }
        };
        let outcome = timeout_at(call.deadline, exchange)
            .await
            .unwrap_or_else(|_| Err(FaultKind::TimedOut.into()))
            .and_then(|()| match reply.counts.prompt {
                Some(read) if was_truncated(prompt, read, target.provider.cuts_prompts) => {
                    let detail = format!("it read only {read} tokens and dropped the rest");
                    Err(FaultKind::Overflow.saying(detail))
                }
                // llama.cpp's Responses calls such a reply complete.
                _ if request.room.is_some() && reply.counts.output == request.room => {
                    Err(FaultKind::OutputCap.into())
                }
                _ => reply.check_whole(),
            });
        self.trace.record(call.role, &target.profile, || {
            let fault = outcome.as_ref().err();
            let error = fault.map(|f| f.explain(target, &self.masker).into_error().cause);
            let text = self.masker.mask(&entry.reply.text);
            json!({"type": "reply", "text": text, "usage": entry.usage(), "error": error})
        });
        outcome
    }
}

/// A rate limit that any call has met holds back all of them.
async fn wait_out_rate_limit(target: &Target, start_by: Instant) -> Result<(), Fault> {
    loop {
        let (paused_until, now) = (target.learnt().paused_until, Instant::now());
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
fn put_right<'a>(
    target: &Target,
    request: &Request<'a>,
    fault: &Fault,
    written: u64,
) -> Option<Request<'a>> {
    let Backend::Http(endpoint) = &target.backend else {
        return None;
    };
    let sent = std::cell::LazyCell::new(|| endpoint.wire.body(request));
    let differs = |other: &Request| endpoint.wire.body(other) != *sent;
    match &fault.kind {
        FaultKind::BadRequest(complaint) => {
            let with = |parameters| Request { parameters, ..*request };
            let fewer = request.parameters.after(complaint, |p| differs(&with(p)));
            fewer.map(with)
        }
        FaultKind::OutputCap => {
            let room = Some(target.larger_cap(request.room, written)?);
            Some(Request { room, ..*request }).filter(differs)
        }
        _ => None,
    }
}
