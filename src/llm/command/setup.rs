//! An agent made ready to answer: its folder, and the switches that leave it nothing else to do.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::agent::{Agent, Inquiry};
use super::process::{self, not_started};
use crate::llm::fault::{Fault, FaultKind};
use crate::llm::providers::keys::FORGE_SECRETS;
use crate::settings::Environment;

/// Replaces the agent's own, which is long and speaks of tools.
const SYSTEM_PROMPT: &str =
    "You review code. Follow the instructions at the start of the user's message.";
const MOST_LISTING_BYTES: usize = 64 << 20;

pub(super) struct Setup {
    program: PathBuf,
    folder: TempDir,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
}

/// The part of an agent's settings that names its MCP servers.
#[derive(Deserialize)]
struct Servers {
    #[serde(default, alias = "mcpServers")]
    mcp: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct CodexServer {
    name: String,
}

#[derive(Deserialize, Serialize)]
struct CodexCatalog {
    models: Vec<Map<String, Value>>,
}

impl Setup {
    pub async fn new(agent: &'static Agent, environment: &Environment) -> Result<Self, Fault> {
        let missing = || FaultKind::NoProgram.saying(format!("`{}` is not on PATH", agent.program));
        let folder =
            tempfile::Builder::new().prefix("swarm-review-").tempdir().map_err(not_started)?;
        let filled = |text: &String| text.replace("{folder}", &folder.path().to_string_lossy());
        let variables = agent.variables.iter().chain(Agent::guards());
        let mut setup = Self {
            program: agent.path(environment).ok_or_else(missing)?,
            arguments: agent.arguments.iter().map(filled).collect(),
            variables: variables.map(|(name, value)| (name.clone(), filled(value))).collect(),
            folder,
        };
        setup.write("system.md", SYSTEM_PROMPT)?;
        for (name, text) in &agent.files {
            setup.write(name, text)?;
        }
        match agent.inquiry {
            Some(Inquiry::Codex) => setup.restrict_codex().await?,
            Some(Inquiry::Copilot) => setup.restrict_copilot().await?,
            Some(Inquiry::Opencode) => setup.restrict_opencode(environment).await?,
            None => {}
        }
        Ok(setup)
    }

    pub fn command(&self, model: Option<&str>) -> Command {
        let mut command = self.without_arguments();
        command.args(&self.arguments).args(model.map(|model| format!("--model={model}")));
        command
    }

    /// It keeps the providers' keys, since its login may be one of them.
    fn without_arguments(&self) -> Command {
        let mut command = Command::new(&self.program);
        // opencode believes `PWD` over its working folder.
        command.current_dir(&self.folder).env("PWD", self.folder.path()).envs(&self.variables);
        for variable in FORGE_SECRETS {
            command.env_remove(variable);
        }
        command
    }

    fn write(&self, name: &str, text: &str) -> Result<String, Fault> {
        let path = self.folder.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(not_started)?;
        fs::write(&path, text).map_err(not_started)?;
        Ok(path.to_string_lossy().into_owned())
    }

    /// The JSON that it prints for these arguments. That may hold the user's keys, so no fault quotes it.
    async fn ask<T: DeserializeOwned>(&self, arguments: &str) -> Result<T, Fault> {
        let mut command = self.without_arguments();
        command.args(arguments.split(' '));
        let ended = process::run(command, "", MOST_LISTING_BYTES).await?;
        let listing = serde_json::from_str(&ended.stdout).ok().filter(|_| ended.status.success());
        listing.ok_or_else(|| {
            Fault::of_program(format!("`{arguments}` gave no listing."), &ended.stderr)
        })
    }

    /// Some of its tools come with the model, whatever the switches say. So it gets its own list of
    /// models back without them.
    async fn restrict_codex(&mut self) -> Result<(), Fault> {
        let servers: Vec<CodexServer> =
            self.ask("mcp list --json --config=features.plugins=false").await?;
        let off = |server: CodexServer| format!("{}={{enabled=false}}", Value::from(server.name));
        let servers: Vec<String> = servers.into_iter().map(off).collect();
        self.arguments.push(format!("--config=mcp_servers={{{}}}", servers.join(",")));

        let mut catalog: CodexCatalog = self.ask("debug models").await?;
        for model in &mut catalog.models {
            for tools in ["apply_patch_tool_type", "multi_agent_version", "tool_mode"] {
                model.remove(tools);
            }
            model.insert("experimental_supported_tools".into(), json!([]));
        }
        let path = self.write("models.json", &json!(catalog).to_string())?;
        self.arguments.push(format!("--config=model_catalog_json={path}"));
        Ok(())
    }

    async fn restrict_copilot(&mut self) -> Result<(), Fault> {
        let servers: Servers = self.ask("mcp list --json").await?;
        self.arguments
            .extend(servers.mcp.keys().map(|name| format!("--disable-mcp-server={name}")));
        Ok(())
    }

    async fn restrict_opencode(&mut self, environment: &Environment) -> Result<(), Fault> {
        const FOLDER: &str = "OPENCODE_CONFIG_DIR";
        const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
        // It still reads the user's settings, but no longer imports the plugins beside them.
        if environment.get(FOLDER).is_none() {
            self.variables.insert(FOLDER.into(), self.folder.path().to_string_lossy().into_owned());
        }
        let servers: Servers = self.ask("debug config").await?;
        let own = serde_json::from_str(environment.get(CONTENT).unwrap_or("{}"));
        let mut settings: Map<String, Value> = own
            .map_err(|_| FaultKind::ProgramFailed.saying(format!("{CONTENT} is not plain JSON")))?;
        let off = servers.mcp.into_keys().map(|name| (name, json!({"enabled": false})));
        let agent = json!({"prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}});
        settings.extend([
            ("mcp".into(), off.collect()),
            ("agent".into(), json!({"swarm-review": agent})),
            ("share".into(), "disabled".into()),
        ]);
        self.variables.insert(CONTENT.into(), Value::from(settings).to_string());
        Ok(())
    }
}
