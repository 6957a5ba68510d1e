//! `swarm-review reviewers`

use std::path::Path;

use super::output::print_table;
use crate::error::Result;
use crate::git::Repo;
use crate::policy::{PolicyFiles, available_reviewers};
use crate::settings::{Reviewer, Scope};

/// The built-in reviewers, and those in the work tree if `cwd` is in one.
pub fn list(cwd: &Path) -> Result<()> {
    let repo = Repo::open(cwd).ok();
    let all = available_reviewers(repo.as_ref().map(PolicyFiles::of_work_tree))?;
    let row = |reviewer: &Reviewer| {
        [
            reviewer.name.clone(),
            reviewer.file.clone().unwrap_or("built in".into()),
            when_it_runs(reviewer),
        ]
    };
    let mut rows = vec![["REVIEWER", "FROM", "RUNS"].map(str::to_owned)];
    rows.extend(all.iter().map(row));
    print_table(&rows)
}

fn when_it_runs(reviewer: &Reviewer) -> String {
    let mut text = match reviewer.tiers.as_deref() {
        None | Some([_, _, _]) => "in every tier".to_owned(),
        Some([]) => "when asked for".to_owned(),
        Some(tiers) => {
            format!("in {}", tiers.iter().map(|tier| tier.name()).collect::<Vec<_>>().join(" and "))
        }
    };
    if !reviewer.paths.is_empty() {
        text += &format!(", on {}", reviewer.paths.join(" "));
    }
    if reviewer.scope == Scope::File {
        text += ", a file at a time";
    }
    text
}
