//! Puts the candidates before the coordinator, in parallel groups.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use futures::future::join_all;

use super::decision::{self, Ruling};
use super::ledger::Ledger;
use super::panel::{Panel, Question};
use super::subject::Subject;
use super::{prompt, schema};
use crate::change::{FileDiff, Mark, Visible};
use crate::error::{Error, Result};
use crate::finding::Status;
use crate::llm::{Failure, Role};
use crate::store::Remembered;

/// A group grows past the first to keep a file's candidates together, where duplicates lie.
const USUAL_GROUP: usize = 16;
const LARGEST_GROUP: usize = 30;
const LINES_AROUND: usize = 14;
const MOST_BYTES_AROUND: usize = 1_200;

pub(super) async fn run(panel: &Panel, ledger: &mut Ledger) -> Result<()> {
    let subject = &panel.subject;
    let is_waiting = |known: &Remembered| !known.finding.verified && subject.counts(&known.finding);
    let files: HashSet<String> = ledger
        .snapshot
        .findings
        .iter()
        .filter(|known| is_waiting(known))
        .map(|known| known.finding.file.clone())
        .collect();
    // Settled findings in the same files go along, so that a repeat of one can be merged.
    let is_candidate = |known: &mut Remembered| {
        files.contains(&known.finding.file) && subject.counts(&known.finding)
    };
    let mut candidates: Vec<Remembered> =
        ledger.snapshot.findings.extract_if(.., is_candidate).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    // The same request whichever reviewer answered first.
    candidates.sort_by_cached_key(|known| {
        (
            known.finding.file.clone(),
            known.finding.line,
            known.finding.id.clone(),
            known.finding.title.clone(),
        )
    });
    let groups = groups(candidates);
    let speaks_of_all = groups.len() == 1 && ledger.snapshot.findings.is_empty();
    panel.queued(&Role::Coordinator, groups.len());

    ledger.snapshot.summary = None;
    for ruling in join_all(groups.into_iter().map(|group| judge(panel, group))).await {
        let ruling = ruling?;
        ledger.snapshot.findings.extend(ruling.kept);
        ledger.snapshot.dropped.extend(ruling.dropped);
        ledger.snapshot.refuted.extend(ruling.refuted);
        ledger.snapshot.evidence.extend(ruling.evidence);
        ledger.snapshot.summary = ruling.summary.filter(|_| speaks_of_all);
        ledger.fixed.extend(ruling.fixed);
        ledger.coordinator_failure = ledger.coordinator_failure.take().or(ruling.failure);
    }
    Ok(())
}

fn groups(candidates: Vec<Remembered>) -> Vec<Vec<Remembered>> {
    let even_share = candidates.len().div_ceil(candidates.len().div_ceil(USUAL_GROUP));
    let mut groups: Vec<Vec<Remembered>> = Vec::new();
    for candidate in candidates {
        let is_same_file = |group: &[Remembered]| {
            group.last().is_some_and(|last| last.finding.file == candidate.finding.file)
        };
        match groups.last_mut() {
            Some(group)
                if group.len() < even_share
                    || group.len() < LARGEST_GROUP && is_same_file(group) =>
            {
                group.push(candidate)
            }
            _ => groups.push(vec![candidate]),
        }
    }
    groups
}

async fn judge(panel: &Panel, group: Vec<Remembered>) -> Result<Ruling> {
    let (subject, mut ruling) = (&panel.subject, Ruling::default());
    let seat = panel.seat(&Role::Coordinator).await;
    let (mut parts, mut was_cut_off, mut is_whole) = (vec![group], false, true);
    while let Some(part) = parts.pop() {
        let (mut part, text) = subject
            .blocking(|subject| {
                let text = request(subject, &part);
                (part, text)
            })
            .await?;
        let question = Question {
            system: prompt::COORDINATOR,
            shared: Arc::default(),
            own: &text,
            form: &schema::DECISIONS,
            read: Some,
        };
        let answer = match &seat {
            Ok(seat) => panel.ask(seat, question).await,
            Err(stopped) => Err(Failure::Fatal(Error::clone(stopped))),
        };
        match answer {
            Ok((object, evidence)) => {
                ruling = subject
                    .blocking(move |subject| {
                        decision::apply(subject, part, &object, evidence, ruling)
                    })
                    .await?;
                continue;
            }
            Err(Failure::Overflow(_)) if part.len() > 1 => {}
            Err(Failure::OutputCap(_)) if !std::mem::replace(&mut was_cut_off, true) => {}
            Err(failure) => {
                ruling.kept.extend(part.into_iter().chain(parts.drain(..).flatten()));
                ruling.failure = Some(failure.into_error());
                continue;
            }
        }
        is_whole = false;
        parts.extend(
            [part.split_off(part.len() / 2), part].into_iter().filter(|half| !half.is_empty()),
        );
    }
    ruling.summary = ruling.summary.filter(|_| is_whole);
    panel.finished(&Role::Coordinator, ruling.kept.len(), ruling.failure.as_ref());
    Ok(ruling)
}

fn request(subject: &Subject, group: &[Remembered]) -> String {
    let code: Vec<FileDiff> = group
        .chunk_by(|a, b| a.finding.file == b.finding.file)
        .filter_map(|in_file| code_around(subject, in_file))
        .collect();
    let candidates: String =
        (1..).zip(group).map(|(id, candidate)| describe(id, candidate)).collect();
    [
        prompt::background(subject, group.iter().map(|candidate| candidate.finding.file.as_str())),
        prompt::diff("The code around the candidates:", &code),
        prompt::other_files(subject, &code),
        prompt::section("candidates", "The candidates:", &candidates),
        briefs(subject, group),
        prompt::instructions(subject),
    ]
    .concat()
}

/// A reviewer with a question of its own is judged by that question.
fn briefs(subject: &Subject, group: &[Remembered]) -> String {
    let has_raised =
        |name: &String| group.iter().any(|candidate| candidate.finding.sources.contains(name));
    let members = subject
        .members
        .iter()
        .filter(|member| !member.looks_for_bugs() && has_raised(&member.reviewer.name));
    members
        .map(|member| {
            format!(
                "What the {} reviewer rightly finds under this brief is a defect:\n{}\n\n",
                member.name(),
                member.reviewer.brief
            )
        })
        .collect()
}

fn describe(id: usize, candidate: &Remembered) -> String {
    let finding = &candidate.finding;
    let state = match (finding.status, candidate.gone_from, finding.line) {
        (_, Some(_), _) => ", earlier; its quoted code is gone",
        (Status::Open, _, _) => ", earlier",
        (_, _, None) if !finding.code_snippet.is_empty() => ", its quote was not found",
        _ => "",
    };
    let mut text = format!(
        "# {id} ({}, {}{state}) {}\n",
        finding.severity.name(),
        finding.category,
        Visible(&finding.location())
    );
    let quote = if finding.removed { "Quote, of removed code" } else { "Quote" };
    let fields = [
        ("Title", finding.title.as_str()),
        (quote, &finding.code_snippet),
        ("Claim", &finding.description),
        ("Rule", finding.rule.as_deref().unwrap_or_default()),
        ("Replacement", finding.patch.as_ref().map_or("", |patch| &patch.replacement)),
    ];
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        let _ = writeln!(text, "{name}: {}", value.replace('\n', "\n  "));
    }
    text
}

/// The lines around each of one file's candidates, with overlaps joined.
fn code_around(subject: &Subject, candidates: &[Remembered]) -> Option<FileDiff> {
    let path = &candidates.first()?.finding.file;
    let (whole, diff) = (subject.whole_file(path), subject.change.diff(path));
    let lines = whole.lines();
    let reach = |lines: &mut dyn Iterator<Item = &crate::change::Line>| {
        let mut bytes = 0;
        lines
            .take(LINES_AROUND)
            .take_while(|line| {
                bytes += line.text.len();
                bytes <= MOST_BYTES_AROUND
            })
            .count()
    };
    let window = |candidate: &Remembered| {
        let first_change =
            || lines.iter().find(|line| line.mark != Mark::Context).map(|line| line.number);
        let first = candidate.finding.line.or(candidate.gone_from).or_else(first_change)?;
        let last = candidate.finding.end_line.unwrap_or(first);
        let (start, end) = (
            lines.partition_point(|line| line.number < first),
            lines.partition_point(|line| line.number <= last),
        );
        // Keep the end: removed lines share the number of the line after them.
        let start = start.max(end.saturating_sub(60)).min(end);
        Some(start - reach(&mut lines[..start].iter().rev())..end + reach(&mut lines[end..].iter()))
    };
    let mut windows: Vec<_> =
        candidates.iter().filter_map(window).filter(|window| !window.is_empty()).collect();
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    let notes = diff.map_or_else(|| vec!["not changed".into()], |diff| diff.notes.clone());
    (!windows.is_empty()).then(|| FileDiff {
        path: path.clone(),
        notes,
        hunks: windows.into_iter().map(|window| whole.slice(window)).collect(),
    })
}
