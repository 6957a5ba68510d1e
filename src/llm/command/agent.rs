//! The coding agents that we know how to run, read from `agents.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;

use super::mentions::Mentions;
use crate::llm::providers::Provider;
use crate::settings::Environment;

/// By the provider's name.
static AGENTS: LazyLock<BTreeMap<String, Agent>> = LazyLock::new(|| {
    toml::from_str(include_str!("agents.toml")).expect("a unit test reads this table")
});

/// In its arguments and variables, `{folder}` stands for the folder in which it runs.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Agent {
    pub program: String,
    /// Its maker's npm package.
    package: String,
    pub(super) arguments: Vec<String>,
    pub(super) variables: BTreeMap<String, String>,
    /// Variables that every program gets, because any of them may run this one.
    guards: BTreeMap<String, String>,
    /// Written into its folder.
    pub(super) files: BTreeMap<String, String>,
    pub(super) mentions: Mentions,
    pub(super) inquiry: Option<Inquiry>,
}

/// What has no switch for all of its kind has to be listed first, and switched off by name.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Inquiry {
    Codex,
    Copilot,
    Opencode,
}

impl Agent {
    pub fn of(provider: &Provider) -> Option<&'static Self> {
        AGENTS.get(provider.name)
    }

    /// Where its program is, if it is on `PATH`.
    pub fn path(&self, environment: &Environment) -> Option<PathBuf> {
        // A relative folder on `PATH` would let the reviewed repository supply the program.
        let mut found = which::which_in_global(&self.program, environment.get("PATH")).ok()?;
        found.find(|path| path.is_absolute())
    }

    pub(in crate::llm) fn how_to_install(&self) -> String {
        let Self { program, package, .. } = self;
        format!(
            "Put `{program}` on PATH, for example with `npm install -g {package}`, and log in to it."
        )
    }

    pub(in crate::llm) fn how_to_mend(&self) -> String {
        format!(
            "Run `{}` by hand, to see that it is logged in, up to date and has this model.",
            self.program
        )
    }

    pub(super) fn guards() -> impl Iterator<Item = (&'static String, &'static String)> {
        AGENTS.values().flat_map(|agent| &agent.guards)
    }

    /// What a line of the user's may expand: paths, or more if it names an agent that does.
    pub(super) fn mentions_for(line: &str) -> Mentions {
        let named = AGENTS.values().filter(|agent| line.contains(&agent.program));
        named.map(|agent| agent.mentions).fold(Mentions::Paths, Ord::max)
    }
}

#[test]
fn every_agent_in_the_table_is_a_provider() {
    let agents: Vec<&Agent> = Provider::all().iter().filter_map(Agent::of).collect();
    assert_eq!(agents.len(), AGENTS.len());
    for (name, text) in agents.iter().flat_map(|agent| &agent.files) {
        assert!(!name.ends_with(".json") || text.parse::<serde_json::Value>().is_ok(), "{name}");
    }
}
