//! The snapshot that one run leaves for the next: cut to size, and signed.

use std::collections::{BTreeSet, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use ring::hmac;

use super::event::Host;
use super::hidden;
use crate::change::clip;
use crate::llm;
use crate::settings::Environment;
use crate::store::Snapshot;

/// Leaves over a third of the comment for what is shown.
pub(super) const LONGEST_STATE: usize = 40_000;
const LONGEST_SIGNATURE: usize = 50;
/// A shorter key could be guessed from a signature.
const SHORTEST_SECRET: usize = 20;

/// Other workflows comment under the same account, and may echo what a stranger wrote. They cannot sign it.
pub(super) struct Seal {
    key: hmac::Key,
    pull_request: String,
}

impl Seal {
    pub fn new(environment: &Environment, host: &Host, number: u64) -> Self {
        let own_key = environment.get("SWARM_REVIEW_STATE_KEY");
        let mut secrets = own_key.map_or_else(|| llm::keys(environment), |key| vec![key]);
        let tokens = ["GITHUB_TOKEN", "GH_TOKEN"].map(|name| environment.get(name));
        // A run's token is another on the next run.
        secrets.retain(|secret| {
            own_key.is_some() || secret.len() >= SHORTEST_SECRET && !tokens.contains(&Some(secret))
        });
        Self {
            key: hmac::Key::new(hmac::HMAC_SHA256, secrets.join("\n").as_bytes()),
            pull_request: format!("swarm-review state of {}/{}#{number}", host.owner, host.name),
        }
    }

    pub fn close(&self, snapshot: Snapshot) -> String {
        let packed = packed_within(snapshot, LONGEST_STATE - LONGEST_SIGNATURE).unwrap_or_default();
        let signature = hmac::sign(&self.key, &self.message(&packed));
        format!("{}.{packed}", BASE64.encode(signature))
    }

    pub fn open(&self, state: &str) -> Option<Snapshot> {
        let (signature, packed) = state.split_once('.')?;
        hmac::verify(&self.key, &self.message(packed), &BASE64.decode(signature).ok()?).ok()?;
        hidden::unpack(packed)
    }

    fn message(&self, packed: &str) -> Vec<u8> {
        format!("{}\n{packed}", self.pull_request).into_bytes()
    }
}

/// Whatever is shed is read or checked again by the next review.
fn packed_within(mut snapshot: Snapshot, limit: usize) -> Option<String> {
    loop {
        let packed = hidden::pack(&snapshot)?;
        if packed.len() <= limit {
            return Some(packed);
        }
        // Findings go last, when no file counts as read any more.
        let has_shed = shed_files(&mut snapshot)
            || shorten_findings(&mut snapshot)
            || shed_findings(&mut snapshot);
        if !has_shed {
            return None;
        }
        snapshot.summary = None;
        let of_files = snapshot.covered.iter().flat_map(|covered| &covered.evidence);
        let of_findings = snapshot.findings.iter().flat_map(|known| &known.evidence);
        let used: HashSet<&String> = of_files.chain(of_findings).collect();
        snapshot.evidence.retain(|key, _| used.contains(key));
    }
}

/// Forgets that a fifth of the files were read, and what was dropped in them.
fn shed_files(snapshot: &mut Snapshot) -> bool {
    let read = snapshot.covered.iter().map(|covered| &covered.path);
    let dropped_in = snapshot.dropped.iter().map(|dropped| &dropped.finding.file);
    let refuted_in = snapshot.refuted.iter().map(|refuted| &refuted.finding.file);
    let paths: BTreeSet<String> = read.chain(dropped_in).chain(refuted_in).cloned().collect();
    let Some(first_shed) = paths.iter().nth(paths.len() * 4 / 5) else {
        return false;
    };
    snapshot.covered.retain(|covered| covered.path < *first_shed);
    snapshot.refuted.retain(|refuted| refuted.finding.file < *first_shed);
    snapshot.dropped.retain(|dropped| dropped.finding.file < *first_shed);
    true
}

/// Keeps enough of each finding for the next review to place and check it again.
fn shorten_findings(snapshot: &mut Snapshot) -> bool {
    let mut has_shed = false;
    for known in snapshot.findings.iter_mut().filter(|known| known.blob.is_some()) {
        let finding = &mut known.finding;
        finding.description = clip(&finding.description, 600).into_owned();
        finding.recommendation = clip(&finding.recommendation, 200).into_owned();
        (finding.patch, finding.verified, known.blob) = (None, false, None);
        finding.excerpt.clear();
        known.evidence.clear();
        has_shed = true;
    }
    has_shed
}

fn shed_findings(snapshot: &mut Snapshot) -> bool {
    let findings = &mut snapshot.findings;
    let before = findings.len();
    findings.sort_by_key(|known| std::cmp::Reverse(known.finding.severity));
    findings.truncate(before * 4 / 5);
    before > 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{Finding, Severity};
    use crate::store::{Covered, Remembered, digest};

    /// Digests do not compress well, like real ids.
    fn snapshot(files: usize, findings: usize) -> Snapshot {
        let noise = |n: usize| digest([n.to_string()]);
        let covered = |n| Covered {
            reviewer: "quality".into(),
            path: format!("{n}.py"),
            base: None,
            head: Some(noise(n)),
            terms: String::new(),
            evidence: Vec::new(),
            cleared: false,
        };
        let finding = |n: usize| Remembered {
            finding: Finding {
                severity: if n + 1 == findings { Severity::Critical } else { Severity::Warning },
                description: (0..100).map(|part| noise(n * 100 + part)).collect(),
                verified: true,
                ..Finding::default()
            },
            blob: Some(noise(n)),
            evidence: Vec::new(),
            confirmed: true,
            gone_from: None,
        };
        Snapshot {
            covered: (0..files).map(covered).collect(),
            findings: (0..findings).map(finding).collect(),
            ..Snapshot::default()
        }
    }

    fn kept(files: usize, findings: usize) -> Snapshot {
        let packed = packed_within(snapshot(files, findings), 10_000).unwrap();
        assert!(packed.len() <= 10_000);
        hidden::unpack(&packed).unwrap()
    }

    #[test]
    fn coverage_is_shed_before_anything_of_a_finding() {
        let kept = kept(1_000, 1);
        assert!((1..1_000).contains(&kept.covered.len()));
        assert_eq!(kept.findings[0].finding, snapshot(0, 1).findings[0].finding);
    }

    #[test]
    fn a_shortened_finding_is_checked_again() {
        let kept = kept(10, 12);
        assert_eq!(kept.findings.len(), 12);
        assert!(kept.findings.iter().all(|known| !known.finding.verified));
    }

    #[test]
    fn findings_are_shed_mildest_first_and_only_if_everything_is_read_again() {
        let kept = kept(10, 60);
        assert!(kept.findings.len() < 60 && kept.covered.is_empty());
        assert_eq!(kept.findings[0].finding.severity, Severity::Critical);
    }
}
