//! A push is a part of its branch. What a review of the branch has read, the push's review need not read again.

use std::collections::{BTreeMap, HashSet};

use super::fingerprint::{Fingerprints, notes_of};
use super::reread::edits_since;
use super::snapshot::{Covered, Key, Snapshot};
use crate::change::{Change, FileDiff, Mark};
use crate::context::{function_at, identifiers};
use crate::finding::Finding;
use crate::git::hex;
use crate::review::findings::life::{State, Tracked};
use crate::review::input::Input;

/// Takes over what `branch`, a review of the very tree that is pushed, has read of the push.
/// Returns the push's snapshot, and the branch's open findings that are not this push's doing.
pub(super) fn adopt(
    input: &Input,
    fingerprints: &Fingerprints,
    key: &Key,
    branch: Snapshot,
) -> (Snapshot, Vec<Finding>) {
    let change = &input.change;
    let mut coverage = BTreeMap::<String, BTreeMap<_, _>>::new();
    for (file, diff) in change.files.iter().filter_map(|file| Some((file, file.diff()?))) {
        let (path, base) = (file.path(), hex(file.delta.old_side().map(|old| old.id)));
        let (head, notes) = (hex(change.version(path)), notes_of(change, path));
        for (reviewer, read) in branch.coverage.get(path).into_iter().flatten() {
            if read.head == head
                && Some(&read.fingerprint) == fingerprints.for_file(input, reviewer, path).as_ref()
                && branch.evidence.holds(&read.evidence)
                && (read.notes == notes || diff.notes.is_empty())
                && (read.base == base || showed_all_edits(change, read, diff))
            {
                let covered = Covered { base: base.clone(), notes: notes.clone(), ..read.clone() };
                coverage.entry(path.to_owned()).or_default().insert(reviewer.clone(), covered);
            }
        }
    }
    let is_edited_by_branch = |path: &String| branch.coverage.contains_key(path);
    let is_of_push =
        |tracked: &Tracked| is_of_push(change, tracked, is_edited_by_branch(&tracked.finding.file));
    let findings = branch.findings.iter().filter(|tracked| *tracked.state() != State::Fixed);
    let (own, others): (Vec<Tracked>, Vec<Tracked>) = findings.cloned().partition(is_of_push);
    let snapshot = Snapshot {
        key: key.clone(),
        coverage,
        findings: own,
        evidence: branch.evidence,
        ..Snapshot::default()
    };
    (snapshot, others.into_iter().filter(Tracked::is_open).map(|tracked| tracked.finding).collect())
}

/// From another base, an edit of the push may look like old code, or not show at all.
fn showed_all_edits(change: &Change, read: &Covered, pushed: &FileDiff) -> bool {
    fn edits(diff: &FileDiff) -> HashSet<(bool, u32, &str)> {
        let edited = diff.lines().filter(|line| line.mark != Mark::Context);
        edited.map(|line| (line.mark == Mark::Added, line.number, &*line.text)).collect()
    }
    let shown = edits_since(change, &pushed.path, read.base.as_deref());
    shown.is_some_and(|shown| edits(pushed).is_subset(&edits(&shown)))
}

/// In doubt it is.
fn is_of_push(change: &Change, tracked: &Tracked, is_edited_by_branch: bool) -> bool {
    let (finding, Change { repo, range, .. }) = (&tracked.finding, change);
    let raised_on = tracked.raised_on.as_deref().and_then(|id| repo.object_id(id).ok());
    if raised_on.zip(range.base.commit).is_some_and(|(commit, base)| repo.contains(base, commit)) {
        return false;
    }
    let function = tracked.line().and_then(|line| function_at(change, &finding.file, line));
    let mut edits =
        change.diffs().flat_map(|diff| diff.lines()).filter(|line| line.mark != Mark::Context);
    let is_used = function
        .is_some_and(|(name, _)| edits.any(|line| identifiers(&line.text).any(|it| it == name)));
    is_used || !is_edited_by_branch || change.file(&finding.file).is_some()
}
