//! The commands for a team's files under `.swarm-review/`.

use std::path::Path;

use swarm_review::Result;
use swarm_review::settings::{DISMISSALS_FILE, Reviewer, Scope};

use super::output::{print_table, say};

pub fn dismiss(cwd: &Path, id: &str, reason: &str) -> Result<()> {
    let dismissal = swarm_review::dismiss(cwd, id, reason)?;
    say(&format!(
        "Dismissed \"{}\" in {}.\nCommit {DISMISSALS_FILE} to share that with the team.",
        dismissal.title, dismissal.file
    ));
    Ok(())
}

pub fn list_reviewers(cwd: &Path) -> Result<()> {
    let row = |reviewer: &Reviewer| {
        [
            reviewer.name.clone(),
            reviewer.file.clone().unwrap_or("built in".into()),
            when_it_runs(reviewer),
        ]
    };
    let mut rows = vec![["REVIEWER", "FROM", "RUNS"].map(str::to_owned)];
    rows.extend(swarm_review::reviewers(cwd)?.iter().map(row));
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

pub fn init(cwd: &Path) -> Result<()> {
    for (path, is_new) in swarm_review::init(cwd)? {
        say(&if is_new {
            format!("Wrote {path}")
        } else {
            format!("Kept {path}, which was already there")
        });
    }
    Ok(())
}
