//! Brings what an earlier review left up to date with the present change.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use git2::Oid;

use super::panel::evidence_key;
use super::roster::Member;
use super::subject::Subject;
use super::{anchor, prompt};
use crate::change::Change;
use crate::context;
use crate::finding::{Severity, Status};
use crate::llm::{Models, Role};
use crate::settings::Scope;
use crate::store::{Covered, Evidence, Key, Remembered, Snapshot, Store, digest};

pub(super) fn hex(id: Option<Oid>) -> Option<String> {
    id.map(|id| id.to_string())
}

/// All that a reviewer's reading of a file depends on, apart from the code.
pub(super) struct Terms(BTreeMap<String, String>);

impl Terms {
    pub fn of(subject: &Subject, models: &Models) -> Self {
        let of_member = |member: &Member| {
            // Commit messages are left out, so that rewording one costs nothing.
            let intent =
                if subject.options.intent.is_some() { subject.intent.as_str() } else { "" };
            let scope = format!("{:?}", member.reviewer.scope);
            (
                member.name().to_owned(),
                digest([
                    &models.profile(&member.role).identity,
                    &prompt::brief(subject, member),
                    &scope,
                    intent,
                ]),
            )
        };
        Self(subject.members.iter().map(of_member).collect())
    }

    /// `None` for a reviewer that is not on this review.
    pub fn for_file(&self, subject: &Subject, reviewer: &str, path: &str) -> Option<String> {
        let rules = subject.rules.iter().filter(|rule| rule.covers(path)).map(|rule| &rule.digest);
        let notes = subject.change.diff(path).into_iter().flat_map(|diff| &diff.notes);
        Some(digest(std::iter::once(self.0.get(reviewer)?).chain(rules).chain(notes)))
    }
}

/// A snapshot of the present change that holds all that still stands of the earlier one.
/// `given` is the caller's own record of this change, which needs no test of kinship.
pub(super) fn recall(
    subject: &Subject,
    models: &Models,
    terms: &Terms,
    given: Option<Snapshot>,
) -> Snapshot {
    let (change, key) = (&subject.change, key_of(subject, models));
    let stored = || {
        Store::of(&change.repo).nearest(&key).filter(|earlier| is_same_work(subject, &key, earlier))
    };
    let earlier = (!subject.options.no_cache)
        .then(|| given.filter(|given| given.key.settings == key.settings).or_else(stored));
    let mut snapshot = earlier.flatten().unwrap_or_default();

    let is_rebased = snapshot.key.base != key.base;
    let is_edited = is_rebased || snapshot.key.head != key.head;
    if is_edited {
        snapshot.evidence = still_true(change, snapshot.evidence);
        snapshot.summary = None;
    }
    forget_what_left_the_change(change, &mut snapshot);
    let void = void_coverage(subject, terms, &mut snapshot);
    for earlier in &mut snapshot.findings {
        let could_be_fixed = is_rebased || is_edited && rests_on_more(subject, earlier);
        earlier.finding.status = Status::Open;
        earlier.finding.verified &= !void.contains(&earlier.finding.file)
            && holds(&snapshot.evidence, &earlier.evidence)
            && !could_be_fixed;
    }
    if is_edited {
        reopen_refuted(&mut snapshot, |path| change.file(path).is_some() && !void.contains(path));
    }
    snapshot.findings.iter_mut().for_each(|earlier| carry(subject, earlier));
    Snapshot {
        key,
        spec: subject.options.diff.clone(),
        head_commit: hex(change.range.head.commit),
        ..snapshot
    }
}

fn holds(evidence: &Evidence, keys: &[String]) -> bool {
    keys.iter().all(|key| evidence.contains_key(key))
}

/// A file that the base now has as it was reviewed has been merged. One that is now withheld must not be quoted.
fn forget_what_left_the_change(change: &Change, snapshot: &mut Snapshot) {
    let is_merged = |covered: &&Covered| {
        change.file(&covered.path).is_none() && covered.head == hex(change.version(&covered.path))
    };
    let merged: HashSet<String> =
        snapshot.covered.iter().filter(is_merged).map(|covered| covered.path.clone()).collect();
    let stays = |path: &String| !merged.contains(path) && change.paths.withheld(path).is_none();
    snapshot.covered.retain(|covered| stays(&covered.path));
    snapshot.findings.retain(|earlier| stays(&earlier.finding.file));
    snapshot.refuted.retain(|earlier| stays(&earlier.finding.file));
    snapshot.dropped.retain(|dropped| stays(&dropped.finding.file));
}

/// Removes the readings that no longer count, and returns the files that have to be read again, whole or in part.
fn void_coverage(subject: &Subject, terms: &Terms, snapshot: &mut Snapshot) -> BTreeSet<String> {
    let (change, mut void) = (&subject.change, BTreeSet::new());
    let renamed: HashSet<&str> =
        change.files.iter().filter_map(|file| file.delta.renamed_from()).collect();
    snapshot.covered.retain(|covered| {
        let Some(file) = change.file(&covered.path) else {
            // The edit that was read has been taken back, which has yet to be reviewed.
            return covered.head != covered.base && !renamed.contains(covered.path.as_str());
        };
        let stands = terms
            .for_file(subject, &covered.reviewer, &covered.path)
            .is_none_or(|terms| terms == covered.terms)
            && covered.base == hex(file.delta.old_side().map(|old| old.id))
            && holds(&snapshot.evidence, &covered.evidence)
            && !(covered.cleared && change.is_sensitive(&covered.path));
        if !stands || covered.head != hex(change.version(&covered.path)) {
            void.insert(covered.path.clone());
        }
        stands
    });
    void
}

/// A candidate that was dropped for what a look-up showed is a candidate again once that has changed.
fn reopen_refuted(snapshot: &mut Snapshot, is_settled: impl Fn(&str) -> bool) {
    let reopened: Vec<Remembered> = snapshot
        .refuted
        .extract_if(.., |refuted| !holds(&snapshot.evidence, &refuted.evidence))
        .collect();
    snapshot.dropped.retain(|dropped| {
        is_settled(&dropped.finding.file)
            && reopened.iter().all(|again| again.finding.id != dropped.finding.id)
    });
    snapshot.findings.extend(reopened);
}

/// Stores the snapshot, and the uncommitted versions that the next review will compare with.
pub(super) fn keep(subject: &Subject, snapshot: &Snapshot) -> std::io::Result<()> {
    let (change, store) = (&subject.change, Store::of(&subject.change.repo));
    for id in change
        .diffs()
        .filter_map(|diff| change.version(&diff.path))
        .filter(|id| change.repo.is_scratch(*id))
    {
        store.save_text(id, &change.text(id).unwrap_or_default())?;
    }
    store.save(snapshot)?;
    store.trim();
    Ok(())
}

fn key_of(subject: &Subject, models: &Models) -> Key {
    let range = &subject.change.range;
    let triage = subject
        .options
        .models
        .triage_model
        .as_ref()
        .map_or("", |_| &models.profile(&Role::Triage).identity);
    // Any answer may have come from a fallback.
    let fallbacks = format!("{:?}", subject.options.models.fallbacks);
    let coordinator = &models.profile(&Role::Coordinator).identity;
    // What a caller's own reviewer finds is about that caller's intent, and belongs in no other review.
    let intent = subject.options.intent.as_deref().unwrap_or_default();
    let extra_reviewers = subject.options.extra_reviewers.iter();
    let purpose = digest(extra_reviewers.flat_map(|extra| [&extra.name, &extra.brief, intent]));
    Key {
        settings: digest([
            env!("CARGO_PKG_VERSION"),
            prompt::REVIEWER,
            prompt::COORDINATOR,
            prompt::TRIAGE,
            coordinator,
            triage,
            &purpose,
            &fallbacks,
        ]),
        branch: digest(&range.branch),
        base: hex(range.base.tree).unwrap_or_default(),
        head: hex(range.head.tree).unwrap_or_default(),
    }
}

/// Whether the present change is a later version of the one that was reviewed.
fn is_same_work(subject: &Subject, key: &Key, earlier: &Snapshot) -> bool {
    let Change { repo, range, .. } = &subject.change;
    let earlier_head = earlier.head_commit.as_deref().and_then(|id| repo.object_id(id).ok());
    let holds_earlier_head = |commit: Option<Oid>| {
        commit.zip(earlier_head).is_some_and(|(commit, earlier)| repo.contains(commit, earlier))
    };
    match (earlier.key.base == key.base, range.branch.is_some()) {
        (true, _) if earlier.key.head == key.head => true,
        (true, true) => true,
        // Without a branch, only ancestry tells a further push from someone else's change.
        (_, false) => {
            holds_earlier_head(range.head.commit) && !holds_earlier_head(range.base.commit)
        }
        // A rebase, unless the earlier change has since become part of the base.
        (false, true) => {
            earlier.spec == subject.options.diff && !holds_earlier_head(range.base.commit)
        }
    }
}

fn still_true(change: &Change, evidence: Evidence) -> Evidence {
    let lookups: Vec<_> = evidence.values().cloned().collect();
    let answers = context::answer(change, &lookups);
    evidence
        .into_iter()
        .zip(answers)
        .filter(|((key, lookup), answer)| *key == evidence_key(lookup, answer))
        .map(|(entry, _)| entry)
        .collect()
}

/// Whether an edit to another file could have fixed it, or it is too grave to take that chance.
fn rests_on_more(subject: &Subject, earlier: &Remembered) -> bool {
    let finding = &earlier.finding;
    let is_on_whole_change = subject.members.iter().any(|member| {
        member.reviewer.scope == Scope::Change && finding.sources.contains(&member.reviewer.name)
    });
    let is_watched = subject
        .members
        .iter()
        .any(|member| member.reviewer.scope == Scope::Diff && member.reviewer.paths.is_empty());
    finding.severity == Severity::Critical
        || finding.line.is_none()
        || is_on_whole_change
        || !is_watched
        || subject.change.file(&finding.file).is_none()
}

fn carry(subject: &Subject, earlier: &mut Remembered) {
    let finding = &mut earlier.finding;
    if earlier.blob == hex(subject.change.version(&finding.file)) {
        return;
    }
    finding.verified = false;
    let line = finding.line.or(earlier.gone_from);
    earlier.gone_from = line.filter(|_| !anchor::follow(subject, finding));
    if earlier.gone_from.is_some() {
        anchor::unplace(finding);
    }
    earlier.blob = hex(subject.change.version(&finding.file));
}
