//! The report before any model is asked: the change, its files and the built-in checks.

use super::anchor;
use super::subject::Subject;
use crate::change::{Body, ChangedFile};
use crate::checks;
use crate::report::{ChangeSummary, Config, Estimate, FileReport, FileStatus, Report};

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
