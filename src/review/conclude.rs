//! From the ledger to the report. Only here is it decided whether a review is complete.

use std::collections::{BTreeMap, HashSet};

use super::ledger::{Ledger, absorb};
use super::panel::Panel;
use super::subject::Subject;
use super::{anchor, decision, dismissal, patch};
use crate::change::{Body, ChangedFile};
use crate::checks;
use crate::error::Error;
use crate::finding::{DroppedBy, Finding, Severity};
use crate::llm::Role;
use crate::render::counted;
use crate::report::{
    ChangeSummary, Config, Estimate, FileReport, FileStatus, Report, ReviewerReport, TriageReport,
    Usage, Verdict,
};

/// What is known without a model.
pub(super) fn first_report(subject: &Subject) -> Report {
    let (options, range) = (&subject.options, &subject.change.range);
    let mut findings = checks::run(&subject.change);
    let unchecked = checks::run_on_history(&subject.change)
        .map(|found| findings.extend(found))
        .map_err(|error| format!("The pushed commits were not checked for credentials: {error}"))
        .err();
    for finding in &mut findings {
        anchor::quote_own_line(subject, finding);
        finding.id = anchor::id(&[&anchor::id_of(subject, finding), &finding.title]);
    }
    let files: Vec<FileReport> =
        subject.change.files.iter().map(|file| file_report(subject, file)).collect();
    let unreadable = subject.change.files.iter().filter_map(|file| match &file.body {
        Body::Unreadable(why) => Some(format!("{} was not reviewed: {why}.", file.path())),
        _ => None,
    });
    let cut_rules = subject.rules.iter().filter(|rule| rule.is_cut && !options.offline);
    Report {
        risk_tier: subject.tier,
        config: Config {
            cwd: options.cwd.display().to_string(),
            diff: options.diff.clone(),
            reviewers: subject
                .members
                .iter()
                .filter(|_| !options.offline)
                .map(|member| member.name().to_owned())
                .collect(),
            thinking_level: options.models.thinking_level.unwrap_or_default(),
            timeout: options.models.timeout().as_millis() as u64,
            concurrency: subject.concurrency(1),
            fail_on: subject.fail_on,
            offline: options.offline,
            ..Config::default()
        },
        change: ChangeSummary {
            description: range.description(),
            base: range
                .base
                .commit
                .filter(|id| !subject.change.repo.is_scratch(*id))
                .map(|id| id.to_string()),
            head: range.head.commit.filter(|_| !range.uncommitted).map(|id| id.to_string()),
            tree: range.head.tree.map(|id| id.to_string()).unwrap_or_default(),
            uncommitted: range.uncommitted,
            untracked: range.untracked.clone(),
        },
        problems: unreadable.take(20).chain(unchecked).collect(),
        notes: cut_rules
            .map(|rule| format!("Only the first 12 kB of {} were used as rules.", rule.path))
            .collect(),
        estimate: options.dry_run.then(Estimate::default),
        findings,
        files,
        ..Report::default()
    }
}

fn file_report(subject: &Subject, file: &ChangedFile) -> FileReport {
    let (status, reason) = match &file.body {
        Body::Diff(_) if subject.options.offline => {
            (FileStatus::Skipped, Some("offline: no model read it"))
        }
        Body::Diff(diff) if subject.members.iter().any(|member| member.sees(&diff.path)) => {
            (FileStatus::Planned, None)
        }
        Body::Diff(_) => (FileStatus::Skipped, Some("none of the chosen reviewers covers it")),
        Body::Skipped(reason) => (FileStatus::Skipped, Some(*reason)),
        Body::Unreadable(reason) => (FileStatus::Failed, Some(reason.as_str())),
    };
    FileReport {
        path: file.path().to_owned(),
        old_path: file.delta.renamed_from().map(str::to_owned),
        added: file.added.len(),
        removed: file.removed,
        reason: reason.map(str::to_owned),
        status,
    }
}

/// Adds what the models did.
pub(super) fn add_reading(report: &mut Report, panel: &Panel, ledger: &mut Ledger) {
    let subject = &*panel.subject;
    make_ids_unique(ledger.snapshot.findings.iter_mut().map(|known| &mut known.finding));
    add_findings(report, subject, ledger);
    for file in report.files.iter_mut().filter(|file| file.status == FileStatus::Planned) {
        (file.status, file.reason) = outcome(subject, ledger, &file.path);
    }
    add_usage(report, panel, ledger);
    report.problems.extend(problems(ledger));
    report.notes.append(&mut ledger.notes);
}

fn add_findings(report: &mut Report, subject: &Subject, ledger: &Ledger) {
    report.dropped = ledger
        .snapshot
        .dropped
        .iter()
        .filter(|dropped| subject.counts(&dropped.finding))
        .cloned()
        .collect();
    report.fixed = ledger.fixed.clone();
    let alarms = report.findings.len();
    for finding in ledger
        .snapshot
        .findings
        .iter()
        .map(|known| &known.finding)
        .filter(|finding| subject.counts(finding))
    {
        let is_its_alarm = |alarm: &&mut Finding| {
            let is_about_it = ["credential", "secret", "password", "token", "key"]
                .iter()
                .any(|word| finding.title.to_lowercase().contains(word));
            (&alarm.file, alarm.line) == (&finding.file, finding.line)
                && alarm.title.contains("credential")
                && is_about_it
        };
        if let Some(dismissal) = dismissal::covering(subject, finding) {
            report.dropped.push(decision::dropped(
                finding.clone(),
                DroppedBy::Dismissal,
                dismissal.reason.clone(),
            ));
        } else if let Some(alarm) = report.findings[..alarms].iter_mut().find(is_its_alarm) {
            absorb(alarm, finding);
            report.dropped.push(decision::dropped(
                finding.clone(),
                DroppedBy::Duplicate,
                format!("The same as {}.", alarm.id),
            ));
        } else {
            report.findings.push(finding.clone());
        }
    }
    // The coordinator's words may be about a finding that has since been dismissed.
    let speaks_of_all = alarms == 0 && report.findings.len() == ledger.snapshot.findings.len();
    report.summary = ledger.snapshot.summary.clone().filter(|_| speaks_of_all).unwrap_or_default();
}

/// A file counts as reviewed only on the ledger's word that each of its reviewers read this version.
fn outcome(subject: &Subject, ledger: &Ledger, path: &str) -> (FileStatus, Option<String>) {
    let version = super::recall::hex(subject.change.version(path));
    let mut all_cleared = true;
    for member in subject.members.iter().filter(|member| member.sees(path)) {
        let failure = ledger.failures.get(member.name()).and_then(|failures| failures.get(path));
        match ledger
            .covered
            .get(&(member.name().to_owned(), path.to_owned()))
            .filter(|covered| covered.head == version && failure.is_none())
        {
            Some(covered) => all_cleared &= covered.cleared,
            None => {
                return (
                    FileStatus::Failed,
                    Some(format!(
                        "{}: {}",
                        member.name(),
                        failure.map_or("not read", |error| &error.cause)
                    )),
                );
            }
        }
    }
    (FileStatus::Reviewed, all_cleared.then(|| "cleared by triage".into()))
}

fn add_usage(report: &mut Report, panel: &Panel, ledger: &mut Ledger) {
    let spent = panel.models.spent();
    let usage_of = |role: &Role| {
        spent
            .iter()
            .filter(|(spender, _, _)| spender == role)
            .map(|(_, _, usage)| *usage)
            .sum::<Usage>()
    };
    let of_role = |role: &Role, findings, error: Option<&Error>| ReviewerReport {
        reviewer: role.name().to_owned(),
        model: panel.models.profile(role).id(),
        usage: usage_of(role),
        duration_ms: panel.duration(role).as_millis() as u64,
        error: error.map(Error::to_string),
        findings,
    };
    for member in &panel.subject.members {
        let error =
            ledger.failures.get(member.name()).and_then(|failures| failures.values().next());
        // Patches are offered only once they have been checked.
        let raised = ledger
            .raised
            .remove(member.name())
            .into_iter()
            .flatten()
            .map(|finding| Finding { patch: None, ..finding });
        report.reviewers.push(of_role(&member.role, raised.collect(), error));
    }
    let coordinator = of_role(&Role::Coordinator, Vec::new(), ledger.coordinator_failure.as_ref());
    report.coordinator =
        (coordinator.usage.requests > 0 || coordinator.error.is_some()).then_some(coordinator);
    report.triage = ledger.triaged.take().map(|hunks| TriageReport {
        model: panel.models.profile(&Role::Triage).id(),
        usage: usage_of(&Role::Triage),
        hunks,
    });
    for (_, model, usage) in &spent {
        *report.usage_by_model.entry(model.clone()).or_default() += *usage;
        report.total_usage += *usage;
    }
    report.config.concurrency = panel.concurrency;
}

/// One line for each distinct error, naming all who met it.
fn problems(ledger: &Ledger) -> Vec<String> {
    let mut roles: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let of_reviewers = ledger.failures.iter().flat_map(|(reviewer, failures)| {
        failures.values().map(move |error| (reviewer.as_str(), error))
    });
    for (role, error) in of_reviewers
        .chain(ledger.coordinator_failure.iter().map(|error| (Role::Coordinator.name(), error)))
    {
        let roles = roles.entry(error.to_string()).or_default();
        if !roles.contains(&role) {
            roles.push(role);
        }
    }
    roles
        .into_iter()
        .take(10)
        .map(|(error, roles)| format!("{} did not finish: {error}", roles.join(", ")))
        .collect()
}

/// Two defects can lie on the same code.
fn make_ids_unique<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings: Vec<&mut Finding> = findings.collect();
    findings.sort_by_key(|finding| {
        (finding.status != crate::finding::Status::Open, std::cmp::Reverse(finding.severity))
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
