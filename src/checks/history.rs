//! Credentials that one pushed commit adds and a later one removes. The push still sends them.

use std::collections::HashSet;

use git2::Oid;
use rayon::prelude::*;

use super::credentials::{self, severity_of};
use super::file::{CheckedFile, MOST_IN_A_FILE, text_of};
use crate::change::{Body, Change, ChangedFile};
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::secrets;
use crate::text::Visible;

/// The findings have no line, since the reviewed tree no longer holds theirs.
pub fn check(change: &Change) -> Result<Vec<Finding>> {
    let oldest_first = change.range.pushed.par_iter().rev();
    let in_commit = |&commit: &Oid| {
        let files = change.superseded(commit)?;
        let found = files.iter().map(|file| added_by(change, commit, file));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    };
    let found = oldest_first.map(in_commit).collect::<Result<Vec<_>>>()?.concat();
    if found.is_empty() {
        return Ok(Vec::new());
    }
    // The check of the change as a whole has the say on these, its allow markers included.
    let sides = change
        .files
        .iter()
        .filter(|file| file.added.len() + file.removed > 0 || file.delta.renamed_from().is_some());
    let mut known = values_in(
        change,
        sides.flat_map(|file| file.delta.sides()).map(|side| (&*side.path, side.id)),
    );
    // A key store is known by its id, and may only have moved.
    known.extend(change.files.iter().flat_map(|it| it.delta.sides()).map(|it| it.id.to_string()));
    Ok(found
        .into_iter()
        .filter_map(|(value, finding)| known.insert(value).then_some(finding))
        .collect())
}

/// Each finding with its credential's value.
fn added_by(change: &Change, commit: Oid, file: &ChangedFile) -> Result<Vec<(String, Finding)>> {
    let (repo, name) = (&change.repo, commit.to_string());
    if let Body::Unreadable(why) = &file.body {
        return Err(Error::new(
            format!("{} in {name:.7}: {why}", Visible(file.path())),
            "Then push again.",
        ));
    }
    if let Some((finding, new)) = credentials::key_store(file).zip(file.delta.new_side()) {
        let title = format!("{}, in the earlier commit {name:.7}", finding.title);
        return Ok(vec![(new.id.to_string(), Finding { title, ..finding })]);
    }
    if file.added.is_empty() {
        return Ok(Vec::new());
    }
    let text = text_of(change, file.delta.new_side());
    let checked = CheckedFile::new(file, &text);
    let mut added: Vec<_> = credentials::added(&checked).collect();
    if added.is_empty() {
        return Ok(Vec::new());
    }
    // One that a parent has was added there, if it is not the remote's own.
    let mut before = Vec::from_iter(file.delta.old_side().map(|old| old.id));
    for parent in repo.parents(commit)? {
        before.extend(repo.file(Some(repo.tree_of(parent)?), file.path()));
    }
    let known = values_in(change, before.into_iter().map(|id| (file.path(), id)));
    added.retain(|(found, value)| !known.contains(*value) && !checked.is_allowed(found.line));
    let finding = |found: secrets::Credential| {
        let words = [
            &*format!("Credential in an earlier commit: {}", found.kind),
            &format!(
                "Commit {name:.7} adds it at line {}. A later commit removes it, but the push sends both, and anyone who can read the history can use it.",
                found.line
            ),
            &format!(
                "Take it out of {name:.7} with `git rebase -i`, or squash the commits. If it has ever left this machine, revoke it."
            ),
        ];
        Finding {
            line: None,
            end_line: None,
            ..checked.finding(found.line, severity_of(&found), "security", words)
        }
    };
    let added = added.into_iter().take(MOST_IN_A_FILE);
    Ok(added.map(|(found, value)| (value.to_owned(), finding(found))).collect())
}

fn values_in<'a>(change: &Change, files: impl Iterator<Item = (&'a str, Oid)>) -> HashSet<String> {
    let mut values = HashSet::new();
    for (path, text) in files.filter_map(|(path, id)| Some((path, change.repo.raw_text(id)?))) {
        let found = secrets::find_values(path, &text).into_iter();
        values.extend(found.map(|(_, value)| value.to_owned()));
    }
    values
}
