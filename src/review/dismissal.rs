//! Recording a dismissal, and telling which findings one covers.

use std::path::Path;

use super::anchor::occurrences;
use super::policy::Files;
use super::quote::squeeze;
use super::subject::Subject;
use crate::change::Repo;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::settings::{DISMISSALS_FILE, Dismissal, Dismissals};
use crate::store::Store;

/// Adds the finding with this id, from a recent review of the repository at `cwd`, to the team's dismissals.
pub fn dismiss(cwd: &Path, id: &str, reason: &str) -> Result<Dismissal> {
    if reason.trim().is_empty() {
        return Err(Error::new(
            "a dismissal needs a reason",
            "Say with --reason why the finding does not apply.",
        ));
    }
    let repo = Repo::open(cwd)?;
    let root = repo.work_tree()?;
    let known = Store::of(&repo)
        .snapshots()
        .flat_map(|snapshot| snapshot.findings)
        .find(|known| known.finding.id == id.trim());
    let known = known.ok_or_else(|| {
        Error::new(
            format!("no recent review in this clone has a reviewer's finding `{id}`"),
            "Review the change here and copy the id from the report. A built-in check is not dismissed but allowed: put `swarm-review:allow` in a comment on its line.",
        )
    })?;
    let dismissal = Dismissal::of(
        &known.finding,
        crate::secrets::Masker::default().mask(reason.trim()).into_string(),
    );
    let text = Files::Disk(root).setting_file(DISMISSALS_FILE)?.unwrap_or_default();
    if !Dismissals::parse(&text)?.entries.contains(&dismissal) {
        let path = root.join(DISMISSALS_FILE);
        let text = Dismissals::appended(&text, &dismissal)?;
        crate::store::write_atomically(&path, text.as_bytes())
            .map_err(|why| Error::file("write", &path, why))?;
    }
    Ok(dismissal)
}

pub(super) fn covering<'a>(subject: &'a Subject, finding: &Finding) -> Option<&'a Dismissal> {
    let is_on_the_same_code = |dismissal: &Dismissal| {
        if dismissal.id == finding.id && squeeze(&dismissal.code) == squeeze(&finding.code_snippet)
        {
            return true;
        }
        // Another review may quote a line more or less. A copy of the code elsewhere in the file is not covered.
        let places = occurrences(subject, &dismissal.file, &dismissal.category, &dismissal.code);
        let mut own = places.iter().filter(|(id, _, _)| *id == dismissal.id);
        let lines = finding.line.zip(finding.end_line).filter(|_| !finding.removed);
        lines.is_some_and(|(line, end_line)| {
            own.any(|&(_, first, last)| {
                line <= last && first <= end_line && line + 1 >= first && end_line <= last + 1
            })
        })
    };
    subject.dismissals.iter().find(|dismissal| {
        // A finding keeps its id when its file is renamed.
        (dismissal.file == finding.file || dismissal.id == finding.id)
            && dismissal.category == finding.category
            && finding.severity <= dismissal.severity
            && is_on_the_same_code(dismissal)
    })
}
