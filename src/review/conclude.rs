//! The verdict. Only here is it decided whether a review is complete.

use std::collections::HashSet;

use super::subject::Subject;
use super::{anchor, patch};
use crate::finding::{Finding, Severity, Status};
use crate::render::counted;
use crate::report::{FileReport, FileStatus, Report, Verdict};

/// Two defects can lie on the same code.
pub(super) fn make_ids_unique<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings: Vec<&mut Finding> = findings.collect();
    findings.sort_by_key(|finding| {
        (finding.status != Status::Open, std::cmp::Reverse(finding.severity))
    });
    let mut taken = HashSet::new();
    for finding in findings {
        while !taken.insert(finding.id.clone()) {
            finding.id = anchor::id(&[&finding.id]);
        }
    }
}

pub(super) fn finish(subject: &Subject, report: &mut Report) {
    report
        .findings
        .sort_by(|a, b| (b.severity, &a.file, a.line).cmp(&(a.severity, &b.file, b.line)));
    make_ids_unique(report.findings.iter_mut());
    report.patch = patch::check_and_combine(&subject.change, &mut report.findings);
    let is_done =
        |file: &FileReport| matches!(file.status, FileStatus::Reviewed | FileStatus::Skipped);
    report.complete =
        report.problems.is_empty() && report.estimate.is_none() && report.files.iter().all(is_done);
    report.verdict = Verdict::of(&report.findings, report.complete);
    if report.summary.is_empty() || !report.complete {
        report.summary = summary(report);
    }
}

fn summary(report: &Report) -> String {
    let kinds = [
        (Severity::Critical, "critical finding"),
        (Severity::Warning, "warning"),
        (Severity::Suggestion, "suggestion"),
    ];
    let counts: Vec<String> = kinds
        .iter()
        .filter(|(severity, _)| report.count(*severity) > 0)
        .map(|(severity, noun)| counted(report.count(*severity), noun))
        .collect();
    let found = if counts.is_empty() { "nothing".into() } else { counts.join(", ") };
    let reviewed = report.files.iter().filter(|file| file.status == FileStatus::Reviewed).count();
    match () {
        () if report.files.is_empty() && !report.findings.is_empty() => {
            format!("The commits cancel each other out. The built-in checks found {found} in them.")
        }
        () if report.files.is_empty() && report.complete => {
            "The change is empty, so there was nothing to review.".into()
        }
        () if report.estimate.is_some() => {
            "This was a dry run: nothing was sent, and nothing was reviewed.".into()
        }
        () if report.config.offline => {
            format!("No model read this change. The built-in checks found {found}.")
        }
        () if !report.complete => format!("The review is unfinished. So far it found {found}."),
        () if reviewed == 0 => format!(
            "Every file was skipped, so no model read this change. The built-in checks found {found}."
        ),
        () => format!("Reviewed {} and found {found}.", counted(reviewed, "file")),
    }
}
