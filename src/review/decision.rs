//! Carries out the coordinator's decisions. One that is unclear changes nothing.

use serde_json::Value;

use super::ledger::absorb;
use super::recall::hex;
use super::roster::BUG_HUNTERS;
use super::subject::Subject;
use super::{anchor, reply};
use crate::error::Error;
use crate::finding::{Dropped, DroppedBy, Finding, Severity, Status};
use crate::store::{Evidence, Remembered};

#[derive(Default)]
pub(super) struct Ruling {
    pub kept: Vec<Remembered>,
    pub dropped: Vec<Dropped>,
    pub refuted: Vec<Remembered>,
    pub fixed: Vec<Finding>,
    pub evidence: Evidence,
    pub summary: Option<String>,
    pub failure: Option<Error>,
}

#[derive(Clone, PartialEq)]
enum Fate {
    Kept,
    Dropped(String),
    MergedInto(usize),
}

/// Adds to `ruling` what `answer` says of `candidates`, whose ids are their positions from 1.
pub(super) fn apply(
    subject: &Subject,
    mut candidates: Vec<Remembered>,
    answer: &Value,
    evidence: Evidence,
    mut ruling: Ruling,
) -> Ruling {
    let decisions: Vec<&Value> = (1..=candidates.len() as u32)
        .map(|id| {
            reply::list(answer, "decisions")
                .iter()
                .rfind(|decision| reply::number(decision, "id") == Some(id))
                .unwrap_or(&Value::Null)
        })
        .collect();
    let fates = fates(&candidates, &decisions);
    for (index, fate) in fates.iter().enumerate() {
        if let Fate::MergedInto(target) = *fate {
            let duplicate = candidates[index].clone();
            merge(&mut candidates[target], &duplicate);
        }
    }
    for ((candidate, decision), _) in
        candidates.iter_mut().zip(&decisions).zip(&fates).filter(|(_, fate)| **fate == Fate::Kept)
    {
        amend(subject, candidate, decision);
        candidate.evidence = evidence.keys().cloned().collect();
    }

    let outcomes: Vec<(String, Severity)> = candidates
        .iter()
        .map(|candidate| (candidate.finding.id.clone(), candidate.finding.severity))
        .collect();
    for (mut candidate, fate) in candidates.into_iter().zip(fates) {
        match fate {
            Fate::Kept => ruling.kept.push(candidate),
            Fate::Dropped(_) if candidate.confirmed || candidate.gone_from.is_some() => {
                ruling.fixed.push(Finding {
                    status: Status::Fixed,
                    verified: true,
                    patch: None,
                    ..candidate.finding
                })
            }
            Fate::Dropped(reason) => {
                ruling.dropped.push(dropped(
                    candidate.finding.clone(),
                    DroppedBy::Coordinator,
                    reason,
                ));
                candidate.evidence = evidence.keys().cloned().collect();
                ruling.refuted.extend(Some(candidate).filter(|_| !evidence.is_empty()));
            }
            Fate::MergedInto(target) => {
                let (id, severity) = &outcomes[target];
                // Reports pass over duplicates, but always mention a critical that the coordinator overruled.
                let (by, reason) = match candidate.finding.severity == Severity::Critical
                    && *severity != Severity::Critical
                {
                    true => (
                        DroppedBy::Coordinator,
                        format!("The same as {id}, which is a {}.", severity.name()),
                    ),
                    false => (DroppedBy::Duplicate, format!("The same as {id}.")),
                };
                ruling.dropped.push(dropped(candidate.finding, by, reason));
            }
        }
    }
    ruling.evidence.extend(evidence);
    ruling.summary = Some(reply::prose(answer, "summary")).filter(|summary| !summary.is_empty());
    ruling
}

pub(super) fn dropped(finding: Finding, dropped_by: DroppedBy, reason: String) -> Dropped {
    Dropped { finding: Finding { patch: None, ..finding }, dropped_by, reason }
}

fn fates(candidates: &[Remembered], decisions: &[&Value]) -> Vec<Fate> {
    let stated = |(candidate, decision): (&Remembered, &&Value)| {
        let reason = reply::prose(decision, "reason");
        let target = reply::number(decision, "into")
            .map(|id| id as usize - 1)
            .filter(|index| *index < candidates.len());
        match (reply::text(decision, "action").trim().to_lowercase().as_str(), target) {
            // A finding that was settled is here only to be merged with.
            ("drop", _) if !reason.is_empty() && !candidate.finding.verified => {
                Fate::Dropped(reason)
            }
            ("merge", Some(target)) => Fate::MergedInto(target),
            // Its code is gone, its reviewer has read what replaced it, and the coordinator points to nothing else.
            _ if decision.is_null() && candidate.gone_from.is_some() => {
                Fate::Dropped(String::new())
            }
            _ => Fate::Kept,
        }
    };
    let mut fates: Vec<Fate> = candidates.iter().zip(decisions).map(stated).collect();
    // A merge holds only if it ends at a finding that is kept.
    for index in 0..fates.len() {
        let Fate::MergedInto(first) = fates[index] else {
            continue;
        };
        let next = |at: &usize| {
            if let Fate::MergedInto(next) = fates[*at] { Some(next) } else { None }
        };
        let end = std::iter::successors(Some(first), next)
            .take(fates.len())
            .find(|at| fates[*at] == Fate::Kept);
        fates[index] = end.map_or(Fate::Kept, Fate::MergedInto);
    }
    fates
}

/// A finding that people have already seen keeps its id.
fn merge(kept: &mut Remembered, duplicate: &Remembered) {
    absorb(&mut kept.finding, &duplicate.finding);
    if kept.finding.status == Status::New && duplicate.finding.status == Status::Open {
        kept.finding.status = Status::Open;
        kept.finding.id.clone_from(&duplicate.finding.id);
    }
    if kept.finding.line.is_none() && duplicate.finding.line.is_some() {
        let Finding { id, severity, status, sources, .. } = std::mem::take(&mut kept.finding);
        kept.finding = Finding { id, severity, status, sources, ..duplicate.finding.clone() };
    }
}

fn amend(subject: &Subject, candidate: &mut Remembered, decision: &Value) {
    let finding = &mut candidate.finding;
    // What a caller's own reviewer finds, such as an unmet goal, is true or dropped, never just a suggestion.
    let is_callers =
        subject.options.extra_reviewers.iter().any(|extra| finding.sources.contains(&extra.name));
    let floor =
        if is_callers { finding.severity.min(Severity::Warning) } else { Severity::Suggestion };
    finding.severity = reply::severity(decision).unwrap_or(finding.severity).max(floor);
    let category = reply::text(decision, "category").trim().to_lowercase();
    if BUG_HUNTERS.contains(&&*category)
        && BUG_HUNTERS.contains(&&*finding.category)
        && finding.status == Status::New
    {
        finding.category = category;
    }
    if decision["badPatch"] == true {
        finding.patch = None;
    }
    let quote = reply::text(decision, "codeSnippet");
    if !quote.trim().is_empty()
        && super::quote::squeeze(quote) != super::quote::squeeze(&finding.code_snippet)
        || finding.line.is_none() && !quote.is_empty()
    {
        let file = Some(reply::text(decision, "file"))
            .filter(|file| !file.is_empty())
            .unwrap_or(&finding.file);
        let mut moved = Finding {
            file: file.to_owned(),
            code_snippet: quote.to_owned(),
            patch: None,
            ..finding.clone()
        };
        anchor::anchor(subject, &[], &mut moved);
        if moved.line.is_some() {
            *finding = moved;
        }
    }
    if finding.status == Status::New {
        finding.id = anchor::id_of(subject, finding);
    }
    finding.verified = true;
    candidate.blob = hex(subject.change.version(&finding.file));
    (candidate.confirmed, candidate.gone_from) = (true, None);
}
