//! From the ledger to the report: what was found, read, spent and left undone.

use std::collections::BTreeMap;

use super::conclude::make_ids_unique;
use super::ledger::{Ledger, absorb};
use super::panel::Panel;
use super::subject::Subject;
use super::{decision, dismissal};
use crate::error::Error;
use crate::finding::{DroppedBy, Finding};
use crate::llm::Role;
use crate::report::{FileStatus, Report, ReviewerReport, TriageReport, Usage};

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
