//! The review's running account: what has been read, what was found and what failed.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use super::plan::{Assignment, SINCE_LAST_REVIEW};
use super::recall::{Terms, hex};
use super::subject::Subject;
use crate::change::FileDiff;
use crate::error::Error;
use crate::finding::Finding;
use crate::report::TriagedHunk;
use crate::store::{Covered, Evidence, Remembered, Snapshot, Store};

/// What one reviewer made of one batch.
#[derive(Default)]
pub(super) struct Reading {
    pub findings: Vec<Finding>,
    /// Ids of open findings that the edits may fix.
    pub recheck: Vec<String>,
    pub evidence: Evidence,
    /// The paths that it did not get through, and why.
    pub failed: Vec<(String, Error)>,
}

pub(super) struct Ledger {
    /// All but `covered`, which is kept by reviewer and path meanwhile.
    pub snapshot: Snapshot,
    pub covered: BTreeMap<(String, String), Covered>,
    /// By reviewer, what it raised in this run.
    pub raised: HashMap<String, Vec<Finding>>,
    /// By reviewer, then by path.
    pub failures: BTreeMap<String, BTreeMap<String, Error>>,
    pub coordinator_failure: Option<Error>,
    pub fixed: Vec<Finding>,
    pub triaged: Option<Vec<TriagedHunk>>,
    pub notes: Vec<String>,
    terms: Terms,
    /// For each reviewer and path, how many batches are still to be read, and what those before looked up.
    pending: HashMap<(String, String), (usize, Vec<String>)>,
    next_checkpoint: Instant,
}

impl Ledger {
    pub fn new(mut snapshot: Snapshot, terms: Terms) -> Self {
        let covered = snapshot
            .covered
            .drain(..)
            .map(|covered| ((covered.reviewer.clone(), covered.path.clone()), covered))
            .collect();
        Self {
            snapshot,
            covered,
            raised: HashMap::new(),
            failures: BTreeMap::new(),
            coordinator_failure: None,
            fixed: Vec::new(),
            triaged: None,
            notes: Vec::new(),
            terms,
            pending: HashMap::new(),
            next_checkpoint: Instant::now(),
        }
    }

    pub fn expect(&mut self, subject: &Subject, assignments: &[Assignment]) {
        for assignment in assignments {
            for (member, diff) in assignment
                .members
                .iter()
                .flat_map(|member| assignment.diffs.iter().map(move |diff| (member, diff)))
            {
                self.pending
                    .entry((subject.members[*member].name().to_owned(), diff.path.clone()))
                    .or_default()
                    .0 += 1;
            }
        }
    }

    pub fn record(
        &mut self,
        subject: &Subject,
        reviewer: &str,
        batch: &[FileDiff],
        reading: Reading,
    ) {
        for (path, error) in reading.failed {
            self.failures.entry(reviewer.to_owned()).or_default().insert(path, error);
        }
        for diff in batch {
            let has_failed = self
                .failures
                .get(reviewer)
                .is_some_and(|failures| failures.contains_key(&diff.path));
            let (batches_left, evidence) =
                self.pending.entry((reviewer.to_owned(), diff.path.clone())).or_default();
            *batches_left = batches_left.saturating_sub(1);
            evidence.extend(reading.evidence.keys().cloned());
            if *batches_left == 0 && !has_failed {
                let evidence = std::mem::take(evidence);
                self.cover(subject, reviewer, diff, evidence, false);
            }
        }
        for earlier in &mut self.snapshot.findings {
            earlier.finding.verified &= !reading.recheck.contains(&earlier.finding.id);
        }
        for finding in &reading.findings {
            self.raise(subject, finding.clone());
        }
        self.snapshot.evidence.extend(reading.evidence);
        self.raised.entry(reviewer.to_owned()).or_default().extend(reading.findings);
    }

    /// The same words on the same line need no coordinator to merge them.
    fn raise(&mut self, subject: &Subject, finding: Finding) {
        let is_same = |known: &&mut Remembered| {
            (&known.finding.file, known.finding.line) == (&finding.file, finding.line)
                && known.finding.title.eq_ignore_ascii_case(&finding.title)
        };
        match self.snapshot.findings.iter_mut().find(is_same) {
            Some(known) => {
                known.finding.verified &= finding.severity <= known.finding.severity;
                absorb(&mut known.finding, &finding);
            }
            None => self.snapshot.findings.push(Remembered {
                blob: hex(subject.change.version(&finding.file)),
                evidence: Vec::new(),
                confirmed: false,
                gone_from: None,
                finding,
            }),
        }
    }

    /// Records that `reviewer` is done with the present version of the file.
    pub fn cover(
        &mut self,
        subject: &Subject,
        reviewer: &str,
        diff: &FileDiff,
        mut evidence: Vec<String>,
        mut cleared: bool,
    ) {
        let key = (reviewer.to_owned(), diff.path.clone());
        let earlier = self.covered.remove(&key);
        let (Some(file), Some(terms)) =
            (subject.change.file(&diff.path), self.terms.for_file(subject, reviewer, &diff.path))
        else {
            return;
        };
        if let Some(earlier) =
            earlier.filter(|_| diff.notes.iter().any(|note| note == SINCE_LAST_REVIEW))
        {
            evidence.extend(earlier.evidence);
            cleared &= earlier.cleared;
        }
        evidence.sort();
        evidence.dedup();
        let covered = Covered {
            reviewer: reviewer.to_owned(),
            path: diff.path.clone(),

            base: hex(file.delta.old_side().map(|old| old.id)),
            head: hex(subject.change.version(&diff.path)),
            terms,
            evidence,
            cleared,
        };
        self.covered.insert(key, covered);
    }

    pub fn to_snapshot(&self, subject: &Subject) -> Snapshot {
        // A withdrawal is remembered only until it has been reviewed.
        let is_current = |key: &(String, String)| {
            subject.change.file(&key.1).is_some() || self.pending.contains_key(key)
        };
        let covered: Vec<Covered> = self
            .covered
            .iter()
            .filter(|(key, _)| is_current(key))
            .map(|(_, covered)| covered.clone())
            .collect();
        let used = covered.iter().flat_map(|covered| &covered.evidence).chain(
            self.snapshot
                .findings
                .iter()
                .chain(&self.snapshot.refuted)
                .flat_map(|known| &known.evidence),
        );
        let evidence = used
            .filter_map(|key| Some((key.clone(), self.snapshot.evidence.get(key)?.clone())))
            .collect();
        Snapshot { covered, evidence, ..self.snapshot.clone() }
    }

    /// Saves what has been paid for, in case the process is killed, in at most a fiftieth of the time.
    pub fn checkpoint(&mut self, subject: &Subject) {
        let began = Instant::now();
        if began >= self.next_checkpoint {
            // The last save reports a failure.
            let _ = Store::of(&subject.change.repo).save(&self.to_snapshot(subject));
            self.next_checkpoint = began + began.elapsed() * 50;
        }
    }
}

/// Makes `kept` stand for `other` too.
pub(super) fn absorb(kept: &mut Finding, other: &Finding) {
    kept.severity = kept.severity.max(other.severity);
    for source in &other.sources {
        if !kept.sources.contains(source) {
            kept.sources.push(source.clone());
        }
    }
}
