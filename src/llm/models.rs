//! The models of a run, and the one way to ask them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::call::{Answer, Call, Failure, Notice, Role};
use super::choice::Choice;
use super::fault::{Fault, FaultKind};
use super::http::Patience;
use super::ledger::{Entry, Ledger};
use super::provider::Kind;
use super::retry::Backoff;
use super::target::{Backend, Profile, Target};
use super::tokens::{estimate_tokens, was_truncated};
use super::trace::Trace;
use super::wire::Request;
use crate::error::Result;
use crate::secrets::Masker;
use crate::settings::{Environment, ModelSettings, ThinkingLevel};

const LONGEST_STALL: Duration = Duration::from_secs(120);

pub struct Models {
    main: Arc<Target>,
    /// By `Role::name`.
    roles: BTreeMap<String, Arc<Target>>,
    fallbacks: Vec<Arc<Target>>,
    chosen_by: Option<&'static str>,
    thinking: ThinkingLevel,
    stall: Duration,
    ledger: Ledger,
    trace: Trace,
    masker: Arc<Masker>,
}

/// How asking one model ended, if not with an answer.
enum Ended {
    /// Another model may do better.
    Unavailable(Failure),
    ForGood(Failure),
}

impl Models {
    /// Needs no key and touches no network.
    pub fn new(
        settings: &ModelSettings,
        environment: &Environment,
        masker: Arc<Masker>,
        session_log: Option<&Path>,
    ) -> Result<Self> {
        let (main, chosen_by) = Choice::main(settings, environment)?;
        // Roles with the same model share one target, and so its rate limit.
        let mut targets: BTreeMap<(&str, String), Arc<Target>> = BTreeMap::new();
        let mut target = |name: &str| -> Result<Arc<Target>> {
            let choice = main.beside(name, environment)?;
            let id = (choice.provider.name, choice.model.clone());
            if let Some(known) = targets.get(&id) {
                return Ok(known.clone());
            }
            let base_url = settings.base_url.as_deref();
            let base_url = base_url.filter(|_| choice.provider.name == main.provider.name);
            let target = Target::new(choice, base_url, settings, environment, &masker)?;
            Ok(targets.entry(id).or_insert(Arc::new(target)).clone())
        };

        let triage = settings.triage_model.iter();
        let roles = settings.roles.iter().map(|(role, name)| (&role[..], name));
        let roles = roles.chain(triage.map(|name| (Role::Triage.name(), name)));
        let fallbacks = settings.fallbacks.iter().flatten();
        Ok(Self {
            main: target(&main.model)?,
            roles: roles
                .map(|(role, name)| Ok((role.to_owned(), target(name)?)))
                .collect::<Result<_>>()?,
            fallbacks: fallbacks
                .filter(|name| !name.is_empty())
                .map(|name| target(name))
                .collect::<Result<_>>()?,
            chosen_by,
            thinking: settings.thinking_level.unwrap_or_default(),
            stall: (settings.timeout() / 3).min(LONGEST_STALL),
            ledger: Ledger::new(settings, targets.values().map(|target| &target.profile))?,
            trace: Trace::open(session_log)?,
            masker,
        })
    }

    /// An error of kind `MissingKey` if a chosen provider lacks its key.
    pub fn check_keys(&self) -> Result<()> {
        let others = self.roles.values().chain(&self.fallbacks);
        for target in [&self.main].into_iter().chain(others) {
            if let Backend::Http(endpoint) = &target.backend {
                endpoint.check_key()?;
            }
        }
        Ok(())
    }

    pub fn profile(&self, role: &Role) -> &Profile {
        &self.target(role).profile
    }

    /// The variable whose presence picked the provider, if none was named.
    pub fn chosen_by(&self) -> Option<&str> {
        self.chosen_by
    }

    /// All usage so far by role and `provider/model`, failed and cut attempts included.
    pub fn spent(&self) -> Vec<(Role, String, crate::report::Usage)> {
        self.ledger.spent()
    }

    /// Dropping the future ends the request, or the program with its children.
    pub async fn ask(&self, call: Call<'_>) -> Result<Answer, Failure> {
        self.check_keys().map_err(Failure::Fatal)?;
        let own = self.target(call.role);
        let mut line = vec![own];
        line.extend(self.fallbacks.iter().filter(|t| !Arc::ptr_eq(t, own)));
        line.sort_by_cached_key(|target| target.learnt().down);

        let mut rest = line.into_iter();
        let mut target = rest.next().unwrap_or(own);
        loop {
            if !Arc::ptr_eq(target, own) {
                (call.notify)(Notice::FallingBack(target.profile.id()));
            }
            let next = rest.next();
            // A model that does not answer must leave its fallback some time.
            let now = Instant::now();
            let start_by = match next {
                Some(_) => now + call.deadline.saturating_duration_since(now) / 2,
                None => call.deadline,
            };
            let failure = match self.ask_one(target, &call, start_by).await {
                Ok(text) => {
                    let model = target.profile.id();
                    return Ok(Answer { text, model });
                }
                Err(Ended::ForGood(failure)) => return Err(failure),
                Err(Ended::Unavailable(failure)) => failure,
            };
            target.learnt().down = true;
            target = next.ok_or(failure)?;
        }
    }

    fn target(&self, role: &Role) -> &Arc<Target> {
        self.roles.get(role.name()).unwrap_or(&self.main)
    }

    /// Tries one model until it answers, with the request put right or after a wait.
    async fn ask_one(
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
            drop(learnt);
            (call.notify)(Notice::Answering);
        };
        let patience = Patience {
            start_by,
            stall: self.stall,
        };
        let exchange = async {
            match &target.backend {
                Backend::Command(program) => program.run(call.role, prompt, reply).await,
                Backend::Http(endpoint) => {
                    (endpoint.send(call.role, request, patience, &answering, reply)).await
                }
            }
        };
        let outcome = timeout_at(call.deadline, exchange)
            .await
            .unwrap_or_else(|_| Err(FaultKind::TimedOut.into()))
            .and_then(|()| match reply.counts.prompt {
                Some(read) if was_truncated(prompt, read, target.provider.kind == Kind::Local) => {
                    let detail = format!("it read only {read} tokens and dropped the rest");
                    Err(FaultKind::Overflow.saying(detail))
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
    let sent = endpoint.wire.body(request);
    let differs = |other: &Request| endpoint.wire.body(other) != sent;
    match &fault.kind {
        FaultKind::BadRequest(complaint) => {
            let with = |parameters| Request {
                parameters,
                ..*request
            };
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
