//! `swarm-review providers`

use std::fmt::Write;

use swarm_review::Result;
use swarm_review::llm::{PROVIDERS, Provider};
use swarm_review::settings::Environment;

use super::output::print;

pub fn list() -> Result<()> {
    let environment = Environment::of_process();
    let mut rows = vec![["PROVIDER", "KEY", "DEFAULT MODEL"].map(str::to_owned)];
    rows.extend(PROVIDERS.iter().map(|provider| {
        let model = provider.default_model.filter(|_| provider.needs_key());
        [
            provider.name.to_owned(),
            key(provider, &environment),
            model.unwrap_or_default().to_owned(),
        ]
    }));
    let [names, keys] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut table = String::new();
    for [name, key, model] in &rows {
        let line = format!("{name:names$}  {key:keys$}  {model}");
        let _ = writeln!(table, "{}", line.trim_end());
    }
    print(&table)
}

fn key(provider: &Provider, environment: &Environment) -> String {
    match (provider.key(environment), provider.key_variables.first()) {
        (Some((variable, _)), _) => format!("{variable} (set)"),
        (None, Some(variable)) if provider.needs_key() => (*variable).to_owned(),
        (None, Some(variable)) => format!("{variable} (optional)"),
        (None, None) => "none".to_owned(),
    }
}
