//! `swarm-review dismiss`: adds a finding of a recent review to the team's dismissals.

use std::path::Path;

use super::output::say;
use crate::error::{Error, Result};
use crate::files::{append, lock};
use crate::git::Repo;
use crate::policy::{Origin, record_own_dismissal};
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
    let finding =
        recent_findings(&repo).find(|finding| finding.id == id.trim()).ok_or_else(|| {
            Error::new(
                format!("no recent review in this clone has the finding `{id}`"),
                "Review the change here and copy the id from the report.",
            )
        })?;
    let dismissal = Dismissal::of(&finding, Masker::default().mask(reason.trim()).into_string());
    let lock_file = repo.data_dir().join("dismissals.lock");
    let _lock = lock(&lock_file).map_err(|why| Error::file("write", &lock_file, why))?;
    let file = Origin::Disk(root).setting_bytes(DISMISSALS_FILE)?;
    if let Some(addition) = Dismissals::addition(&file, &dismissal)? {
        let path = root.join(DISMISSALS_FILE);
        append(&path, addition.as_bytes()).map_err(|why| Error::file("write", &path, why))?;
    }
    record_own_dismissal(&repo, &dismissal)?;
    say(&format!(
        "Dismissed \"{}\" in {}.\nCommit {DISMISSALS_FILE} to share that with the team.",
        dismissal.title, dismissal.file
    ));
    Ok(())
}
