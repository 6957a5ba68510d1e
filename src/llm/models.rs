//! The models of a run, and the one way to ask them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::attempts::{Attempts, Ended};
use super::call::{Answer, Call, Failure, Notice, Role};
use super::choice::Choice;
use super::ledger::Ledger;
use super::target::{Backend, Profile, Target};
use super::trace::Trace;
use crate::error::Result;
use crate::report::Usage;
use crate::secrets::Masker;
use crate::settings::{Environment, ModelSettings};

const LONGEST_STALL: Duration = Duration::from_secs(120);

pub struct Models {
    main: Arc<Target>,
    /// By `Role::name`.
    roles: BTreeMap<String, Arc<Target>>,
    fallbacks: Vec<Arc<Target>>,
    chosen_by: Option<&'static str>,
    attempts: Attempts,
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
            let target = Target::new(choice, settings, environment, &masker)?;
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
            attempts: Attempts {
                thinking: settings.thinking_level.unwrap_or_default(),
                stall: (settings.timeout() / 3).min(LONGEST_STALL),
                ledger: Ledger::new(settings, targets.values().map(|target| &target.profile))?,
                trace: Trace::open(session_log)?,
                masker,
            },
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

    /// The model of every role that has none of its own.
    pub fn main(&self) -> &Profile {
        &self.main.profile
    }

    pub fn profile(&self, role: &Role) -> &Profile {
        &self.target(role).profile
    }

    /// The variable whose presence picked the provider, if none was named.
    pub fn chosen_by(&self) -> Option<&str> {
        self.chosen_by
    }

    /// All usage so far by role and `provider/model`, failed and cut attempts included.
    pub fn spent(&self) -> Vec<(Role, String, Usage)> {
        self.attempts.ledger.spent()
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
            let failure = match self.attempts.ask(target, &call, start_by).await {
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
}
