//! `swarm-review providers`

use super::output::print_table;
use crate::error::Result;
use crate::llm::{Agent, Provider};
use crate::settings::Environment;

pub fn list() -> Result<()> {
    let environment = Environment::of_process();
    let mut rows = vec![["PROVIDER", "KEY", "DEFAULT MODEL"].map(str::to_owned)];
    rows.extend(Provider::all().iter().map(|provider| {
        let model = provider.default_model.filter(|_| provider.needs_key());
        [
            provider.name.to_owned(),
            key(provider, &environment),
            model.unwrap_or_default().to_owned(),
        ]
    }));
    print_table(&rows)
}

fn key(provider: &Provider, environment: &Environment) -> String {
    if let Some(agent) = Agent::of(provider) {
        let found = if agent.path(environment).is_some() { " (installed)" } else { "" };
        return format!("the login of `{}`{found}", agent.program);
    }
    match (provider.key(environment), provider.key_variables.first()) {
        (Some((variable, _)), _) => format!("{variable} (set)"),
        (None, Some(variable)) if provider.needs_key() => (*variable).to_owned(),
        (None, Some(variable)) => format!("{variable} (optional)"),
        (None, None) => "none".to_owned(),
    }
}
