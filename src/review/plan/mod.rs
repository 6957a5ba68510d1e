//! Who still has to read what, and in which batches.

pub mod estimate;

use git2::Oid;

use super::incremental::{Snapshot, earlier_text};
use crate::change::{BATCH_BYTES, Change, Edits, FileDiff, Note, batches};
use crate::git::hex;
use crate::llm::Models;
use crate::policy::{ActiveReviewer, Policy};
use crate::settings::Scope;

/// Diffs for reviewers that have the same to read, and so can share a prompt's prefix.
#[derive(Clone)]
pub struct ReadingList {
    /// Indices into the policy's reviewers.
    pub reviewers: Vec<usize>,
    pub scope: Scope,
    /// They may be told of files outside the list.
    pub sees_all_files: bool,
    pub diffs: Vec<FileDiff>,
}

impl ReadingList {
    pub fn with(&self, diffs: Vec<FileDiff>) -> Self {
        Self { reviewers: self.reviewers.clone(), diffs, ..*self }
    }

    pub fn readers<'a>(&self, policy: &'a Policy) -> impl Iterator<Item = &'a ActiveReviewer> {
        self.reviewers.iter().map(|index| &policy.reviewers[*index])
    }
}

/// What a reviewer last saw of a file.
#[derive(PartialEq)]
enum Seen<'a> {
    Base,
    /// A blob's id, or `None` where the file did not exist.
    Version(Option<&'a str>),
}

/// What `snapshot` does not cover.
pub fn unread(change: &Change, policy: &Policy, snapshot: &Snapshot) -> Vec<ReadingList> {
    let mut lists: Vec<(Vec<(&str, Seen)>, ReadingList)> = Vec::new();
    for (index, reviewer) in policy.reviewers.iter().enumerate() {
        let files = unread_files(change, snapshot, reviewer);
        let (scope, sees_all_files) =
            (reviewer.definition.scope, reviewer.definition.paths.is_empty());
        let is_alike = |(others, list): &&mut (_, ReadingList)| {
            *others == files && (list.scope, list.sees_all_files) == (scope, sees_all_files)
        };
        match lists.iter_mut().find(is_alike) {
            Some((_, list)) => list.reviewers.push(index),
            None => {
                let diffs =
                    files.iter().filter_map(|(path, seen)| to_read(change, path, seen, scope));
                let (reviewers, diffs) = (vec![index], diffs.collect());
                lists.push((files, ReadingList { reviewers, scope, sees_all_files, diffs }));
            }
        }
    }
    lists.into_iter().map(|(_, list)| list).filter(|list| !list.diffs.is_empty()).collect()
}

fn unread_files<'a>(
    change: &'a Change,
    snapshot: &'a Snapshot,
    reviewer: &ActiveReviewer,
) -> Vec<(&'a str, Seen<'a>)> {
    let covered = |path: &str| snapshot.covered(path, reviewer.name());
    let paths = || change.diffs().map(|diff| diff.path.as_str()).filter(|path| reviewer.sees(path));
    let unread =
        paths().filter(|path| covered(path).is_none_or(|it| it.head != hex(change.version(path))));
    let withdrawn = (snapshot.coverage.keys().map(String::as_str))
        .filter(|path| change.file(path).is_none() && covered(path).is_some());
    let seen = |path| covered(path).map_or(Seen::Base, |it| Seen::Version(it.head.as_deref()));
    match reviewer.definition.scope {
        Scope::Diff => unread.chain(withdrawn).map(|path| (path, seen(path))).collect(),
        Scope::File => unread.map(|path| (path, Seen::Base)).collect(),
        Scope::Change if unread.chain(withdrawn).next().is_some() => {
            paths().map(|path| (path, Seen::Base)).collect()
        }
        Scope::Change => Vec::new(),
    }
}

fn to_read(change: &Change, path: &str, seen: &Seen, scope: Scope) -> Option<FileDiff> {
    let from_base = || change.diff(path).cloned();
    match (seen, scope) {
        (Seen::Version(blob), _) => edits_since(change, path, *blob).or_else(from_base),
        (Seen::Base, Scope::File) => {
            Some(FileDiff { hunks: vec![change.whole(path)], ..from_base()? })
        }
        (Seen::Base, _) => from_base(),
    }
}

/// `None` if the earlier version is lost, or differs only in what is masked.
fn edits_since(change: &Change, path: &str, blob: Option<&str>) -> Option<FileDiff> {
    let text = |id: Option<Oid>| id.map_or(Some(String::new()), |id| earlier_text(change, id));
    let earlier = blob.map(|id| change.repo.object_id(id)).transpose().ok()?;
    let (old, new) = (text(earlier)?, text(change.version(path))?);
    let hunks = Edits::between(old.as_bytes(), new.as_bytes()).ok()?.hunks(&old, &new);
    let (path, notes) = (path.to_owned(), vec![Note::SinceLastReview]);
    (!hunks.is_empty()).then_some(FileDiff { path, notes, hunks })
}

/// The diff may take about half of a model's context window.
pub fn batch_limit(context_tokens: Option<u64>) -> usize {
    context_tokens.map_or(BATCH_BYTES, |tokens| {
        tokens.saturating_mul(3).div_euclid(2).clamp(1_000, BATCH_BYTES as u64) as usize
    })
}

/// The lists, split into what one request can hold.
pub fn in_batches(policy: &Policy, models: &Models, lists: &[ReadingList]) -> Vec<ReadingList> {
    let split = |list: &ReadingList| {
        let windows = list.readers(policy).filter_map(|it| models.context_tokens(&it.role));
        let limit = batch_limit(windows.min());
        let parts = match list.scope {
            Scope::File => list.diffs.chunks(1).flat_map(|file| batches(file, limit)).collect(),
            _ => batches(&list.diffs, limit),
        };
        parts.into_iter().map(|diffs| list.with(diffs)).collect::<Vec<_>>()
    };
    lists.iter().flat_map(split).collect()
}
