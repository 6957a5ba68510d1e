//! Checks that need no model. They run on the added lines of every file, noise included.

mod bidirectional;
mod conflicts;
mod credentials;
mod exemptions;
mod file;
mod history;
mod masked_code;

use std::cell::LazyCell;

use rayon::prelude::*;

pub use history::check as check_history;

use crate::change::{Change, ChangedFile, Line, Mark};
use crate::finding::Finding;
use file::{ALLOW, CheckedFile, MOST_IN_A_FILE, tally, text_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    Credential,
    ConflictMarker,
    MaskedCode,
    BidirectionalControl,
    Exemption,
}

/// The findings have their lines, and no quote yet.
pub fn run(change: &Change) -> Vec<(Check, Finding)> {
    let suspects = change.files.par_iter().filter(|file| may_raise_an_alarm(file));
    let mut findings: Vec<_> = suspects.flat_map_iter(|file| check(change, file)).collect();
    let stores = change.files.iter().filter_map(credentials::key_store);
    findings.extend(stores.map(|finding| (Check::Credential, finding)));
    findings
}

/// Spares most files a second reading. Whatever raises a credential alarm has been masked in the diff.
fn may_raise_an_alarm(file: &ChangedFile) -> bool {
    let is_suspect = |line: &Line| {
        // A long line comes in pieces, which could part a placeholder.
        line.text.len() > 1_000
            || !line.text.is_ascii()
            || line.text.starts_with(['<', '>'])
            || line.text.contains(ALLOW)
            || line.text.contains("[masked:")
    };
    !file.added.is_empty()
        && file
            .diff()
            .is_none_or(|diff| diff.lines().filter(|line| line.mark == Mark::Added).any(is_suspect))
}

fn check(change: &Change, changed: &ChangedFile) -> Vec<(Check, Finding)> {
    let text = text_of(change, changed.delta.new_side());
    let file = CheckedFile::new(changed, &text);
    let old = LazyCell::new(|| text_of(change, changed.delta.old_side()));
    // A line that only moved is no news, but one more copy of it is.
    let copies = LazyCell::new(|| [&*old, &text].map(|text| tally(text.lines().map(str::trim))));
    let counts = |finding: &Finding| {
        let number = finding.line.unwrap_or(1);
        let [before, now] = copies.each_ref().map(|copies| copies.get(file.line(number).trim()));
        !(file.is_allowed(number) || finding.end_line == finding.line && now <= before)
    };

    let mut findings = Vec::new();
    for (check, found) in [
        (Check::Credential, credentials::check(&file)),
        (Check::ConflictMarker, conflicts::check(&file)),
        (Check::MaskedCode, masked_code::check(&file, &change.masker)),
        (Check::BidirectionalControl, bidirectional::check(&file)),
    ] {
        let found = found.into_iter().take(1_000).filter(counts).take(MOST_IN_A_FILE);
        findings.extend(found.map(|finding| (check, finding)));
    }
    if text.contains(ALLOW) {
        let found = exemptions::check(&file, &CheckedFile::new(changed, &old), &change.masker);
        findings.extend(found.into_iter().map(|finding| (Check::Exemption, finding)));
    }
    findings
}
