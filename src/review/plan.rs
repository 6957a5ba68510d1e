//! Who still has to read what, and in which batches.

use std::collections::HashMap;

use git2::Oid;

use super::ledger::Ledger;
use super::recall::{Terms, hex, recall};
use super::roster::Member;
use super::subject::Subject;
use crate::change::{BATCH_BYTES, Batch, Edits, FileDiff, batches};
use crate::llm::Models;
use crate::settings::Scope;
use crate::store::{Covered, Snapshot, Store};

/// Reviewers that have the same to read, and so can share a prompt's prefix.
#[derive(Clone)]
pub(super) struct Assignment {
    /// Indices into the subject's members.
    pub members: Vec<usize>,
    pub scope: Scope,
    /// They may be told of files outside the batch.
    pub sees_all_files: bool,
    pub diffs: Batch,
}

pub(super) const SINCE_LAST_REVIEW: &str = "only the edits since it was last reviewed";

/// What a reviewer last saw of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Seen {
    Base,
    /// A blob's id, or `None` where the file did not exist.
    Version(Option<String>),
}

pub(super) struct Plan {
    /// One assignment for each distinct reading list.
    pub unread: Vec<Assignment>,
    /// The same, split into what one request can hold.
    pub batches: Vec<Assignment>,
}

impl Plan {
    /// What still stands of an earlier review, and what is left to read.
    pub fn after(subject: &Subject, models: &Models, earlier: Option<Snapshot>) -> (Ledger, Self) {
        let terms = Terms::of(subject, models);
        let mut snapshot = recall(subject, models, &terms, earlier);
        let plan = Self::of(subject, models, unread(subject, &snapshot));
        for assignment in plan.unread.iter().filter(|it| it.scope == Scope::Change) {
            for member in &assignment.members {
                start_afresh(&mut snapshot, subject.members[*member].name());
            }
        }
        (Ledger::new(snapshot, terms), plan)
    }

    pub fn of(subject: &Subject, models: &Models, unread: Vec<Assignment>) -> Self {
        Self { batches: in_batches(subject, models, &unread), unread }
    }
}

/// A reviewer that reads the whole change again says again what is missing. The coordinator
/// could not tell, since such a finding has no code to check it against.
fn start_afresh(snapshot: &mut Snapshot, reviewer: &str) {
    snapshot.findings.retain(|earlier| {
        earlier.finding.line.or(earlier.gone_from).is_some()
            || earlier.finding.sources != [reviewer]
    });
    snapshot.covered.retain(|covered| covered.reviewer != reviewer);
}

fn unread(subject: &Subject, snapshot: &Snapshot) -> Vec<Assignment> {
    let mut lists: Vec<(Vec<(&str, Seen)>, Assignment)> = Vec::new();
    for (index, member) in subject.members.iter().enumerate() {
        let (list, scope, sees_all_files) = (
            reading_list(subject, snapshot, member),
            member.reviewer.scope,
            member.reviewer.paths.is_empty(),
        );
        let is_alike = |(other, assignment): &&mut (_, Assignment)| {
            *other == list
                && assignment.scope == scope
                && assignment.sees_all_files == sees_all_files
        };
        match lists.iter_mut().find(is_alike) {
            Some((_, assignment)) => assignment.members.push(index),
            None => {
                let diffs = list
                    .iter()
                    .filter_map(|(path, seen)| to_read(subject, path, seen, scope))
                    .collect();
                lists.push((
                    list,
                    Assignment { members: vec![index], scope, sees_all_files, diffs },
                ));
            }
        }
    }
    lists
        .into_iter()
        .map(|(_, assignment)| assignment)
        .filter(|assignment| !assignment.diffs.is_empty())
        .collect()
}

fn reading_list<'a>(
    subject: &'a Subject,
    snapshot: &'a Snapshot,
    member: &Member,
) -> Vec<(&'a str, Seen)> {
    let change = &subject.change;
    let own = || snapshot.covered.iter().filter(|covered| covered.reviewer == member.name());
    let covered: HashMap<&str, &Covered> =
        own().map(|covered| (covered.path.as_str(), covered)).collect();
    let paths = || change.diffs().map(|diff| diff.path.as_str()).filter(|path| member.sees(path));
    let is_read = |path: &str| {
        covered.get(path).is_some_and(|covered| covered.head == hex(change.version(path)))
    };
    let withdrawn = own()
        .filter(|covered| change.file(&covered.path).is_none())
        .map(|covered| covered.path.as_str());
    let unread = paths().filter(|path| !is_read(path));
    match member.reviewer.scope {
        Scope::Diff => unread
            .chain(withdrawn)
            .map(|path| {
                (
                    path,
                    covered
                        .get(path)
                        .map_or(Seen::Base, |covered| Seen::Version(covered.head.clone())),
                )
            })
            .collect(),
        Scope::File => unread.map(|path| (path, Seen::Base)).collect(),
        Scope::Change if unread.chain(withdrawn).next().is_some() => {
            paths().map(|path| (path, Seen::Base)).collect()
        }
        Scope::Change => Vec::new(),
    }
}

fn to_read(subject: &Subject, path: &str, seen: &Seen, scope: Scope) -> Option<FileDiff> {
    let from_base = || subject.change.diff(path).cloned();
    match (seen, scope) {
        (Seen::Version(blob), _) => edits_since(subject, path, blob.as_deref()).or_else(from_base),
        (Seen::Base, Scope::File) => {
            Some(FileDiff { hunks: vec![subject.change.whole(path)], ..from_base()? })
        }
        (Seen::Base, _) => from_base(),
    }
}

/// `None` if the earlier version is lost, or differs only in what is masked.
fn edits_since(subject: &Subject, path: &str, blob: Option<&str>) -> Option<FileDiff> {
    let change = &subject.change;
    let text = |id: Option<Oid>| match id {
        Some(id) => change
            .text(id)
            .map(|text| text.into_string())
            .or_else(|| Store::of(&change.repo).text(id)),
        None => Some(String::new()),
    };
    let earlier = blob.map(|id| change.repo.object_id(id)).transpose().ok()?;
    let (old, new) = (text(earlier)?, text(change.version(path))?);
    let hunks = Edits::between(old.as_bytes(), new.as_bytes()).ok()?.hunks(&old, &new);
    (!hunks.is_empty()).then(|| FileDiff {
        path: path.to_owned(),
        notes: vec![SINCE_LAST_REVIEW.into()],
        hunks,
    })
}

/// The diff may take about half of a model's context window.
pub(super) fn batch_limit(context_tokens: Option<u64>) -> usize {
    context_tokens.map_or(BATCH_BYTES, |tokens| {
        tokens.saturating_mul(3).div_euclid(2).clamp(1_000, BATCH_BYTES as u64) as usize
    })
}

fn in_batches(subject: &Subject, models: &Models, unread: &[Assignment]) -> Vec<Assignment> {
    let split = |assignment: &Assignment| {
        let windows = assignment
            .members
            .iter()
            .filter_map(|member| models.profile(&subject.members[*member].role).context_tokens);
        let limit = batch_limit(windows.min());
        let batches = match assignment.scope {
            Scope::File => {
                assignment.diffs.chunks(1).flat_map(|file| batches(file, limit)).collect()
            }
            _ => batches(&assignment.diffs, limit),
        };
        let with = |diffs| Assignment { members: assignment.members.clone(), diffs, ..*assignment };
        batches.into_iter().map(with).collect::<Vec<_>>()
    };
    unread.iter().flat_map(split).collect()
}
