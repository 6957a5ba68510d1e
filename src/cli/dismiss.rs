//! `swarm-review dismiss`: adds a finding of a recent review to the team's dismissals.

use std::path::Path;

use super::output::say;
use crate::error::{Error, Result};
use crate::files::{Durability, write_atomically};
use crate::git::Repo;
use crate::policy::PolicyFiles;
use crate::review::recent_findings;
use crate::secrets::Masker;
use crate::settings::{DISMISSALS_FILE, Dismissal, Dismissals};

pub fn run(cwd: &Path, id: &str, reason: &str) -> Result<()> {
    if reason.trim().is_empty() {
        return Err(Error::new(
            "a dismissal needs a reason",
            "Say with --reason why the finding does not apply.",
        ));
    }
    let repo = Repo::open(cwd)?;
    let root = repo.work_tree()?;
    let finding = recent_findings(&repo).find(|finding| finding.id == id.trim()).ok_or_else(|| {
        Error::new(
            format!("no recent review in this clone has a reviewer's finding `{id}`"),
            "Review the change here and copy the id from the report. A built-in check is not dismissed but allowed: put `swarm-review:allow` in a comment on its line.",
        )
    })?;
    let dismissal = Dismissal::of(&finding, Masker::default().mask(reason.trim()).into_string());
    let text = PolicyFiles::Disk(root).setting_file(DISMISSALS_FILE)?.unwrap_or_default();
    if !Dismissals::parse(&text)?.entries.contains(&dismissal) {
        let (path, text) = (root.join(DISMISSALS_FILE), Dismissals::appended(&text, &dismissal)?);
        write_atomically(&path, text.as_bytes(), Durability::Lasting)
            .map_err(|why| Error::file("write", &path, why))?;
    }
    say(&format!(
        "Dismissed \"{}\" in {}.\nCommit {DISMISSALS_FILE} to share that with the team.",
        dismissal.title, dismissal.file
    ));
    Ok(())
}
