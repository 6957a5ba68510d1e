//! A small model clears the hunks that need no reviewer. Whatever it does not clear goes on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::stream::{self, StreamExt};
use serde_json::Value;

use super::ledger::Ledger;
use super::panel::{Panel, Question};
use super::plan::{Assignment, batch_limit};
use super::{prompt, reply, schema};
use crate::change::{FileDiff, Hunk};
use crate::error::Error;
use crate::llm::{Failure, Role};
use crate::report::TriagedHunk;
use crate::settings::Scope;
use crate::store::digest;

/// Small batches, because a small model skims a long one.
const MOST_BYTES: usize = 32_000;
const MOST_HUNKS: usize = 40;
const MOST_WORRY: u32 = 3;

type Item<'a> = (&'a FileDiff, &'a Hunk);

struct Sorted {
    hunk: TriagedHunk,
    worry: u32,
}

fn key((diff, hunk): Item) -> String {
    digest([&diff.path, &hunk.to_string()])
}

/// The assignments without what was cleared, the most worrying files first.
pub(super) async fn run(
    panel: &Panel,
    mut unread: Vec<Assignment>,
    ledger: &mut Ledger,
) -> Vec<Assignment> {
    let subject = &panel.subject;
    let sortable: Vec<Assignment> =
        unread.extract_if(.., |assignment| assignment.scope == Scope::Diff).collect();
    // Whether an edit fixes a finding is not for the small model to say.
    let contested: HashSet<String> =
        ledger.snapshot.findings.iter().map(|earlier| earlier.finding.file.clone()).collect();
    let items = sortable
        .iter()
        .flat_map(|assignment| &assignment.diffs)
        .flat_map(|diff| diff.hunks.iter().map(move |hunk| (diff, hunk)));
    let mut seen = HashSet::new();
    let (keys, items): (Vec<String>, Vec<Item>) =
        items.map(|item| (key(item), item)).filter(|(key, _)| seen.insert(key.clone())).unzip();

    let limit = MOST_BYTES.min(batch_limit(panel.models.profile(&Role::Triage).context_tokens));
    let batches = batches(&items, limit);
    if !batches.is_empty() {
        panel.queued(&Role::Triage, batches.len());
    }
    let tasks: Vec<_> = batches.into_iter().map(|batch| sort(panel, batch, &contested)).collect();
    let sorted: Vec<Vec<Sorted>> = stream::iter(tasks).buffered(panel.concurrency).collect().await;
    let sorted: Vec<Sorted> = sorted.into_iter().flatten().collect();
    let by_key: HashMap<String, &Sorted> = keys.into_iter().zip(&sorted).collect();

    for assignment in &sortable {
        let mut remaining: Vec<(u32, FileDiff)> = Vec::new();
        for diff in &assignment.diffs {
            let flagged = |hunk: &Hunk| {
                by_key
                    .get(&key((diff, hunk)))
                    .filter(|sorted| !sorted.hunk.cleared)
                    .map(|sorted| (sorted.worry, hunk.clone()))
            };
            let (worries, hunks): (Vec<u32>, Vec<Hunk>) =
                diff.hunks.iter().filter_map(flagged).unzip();
            // Triage judges lines, so a rename or a change of mode alone goes on.
            if hunks.is_empty() && !diff.hunks.is_empty() {
                assignment.members.iter().for_each(|member| {
                    ledger.cover(subject, subject.members[*member].name(), diff, Vec::new(), true)
                });
            } else {
                remaining.push((
                    worries.into_iter().max().unwrap_or(0),
                    FileDiff { hunks, ..diff.clone() },
                ));
            }
        }
        remaining.sort_by_key(|(worry, _)| std::cmp::Reverse(*worry));
        unread.push(Assignment {
            members: assignment.members.clone(),
            diffs: remaining.into_iter().map(|(_, diff)| diff).collect(),
            ..*assignment
        });
    }
    ledger.triaged = Some(sorted.into_iter().map(|sorted| sorted.hunk).collect());
    unread
}

fn batches<'a, 'i>(items: &'a [Item<'i>], limit: usize) -> Vec<&'a [Item<'i>]> {
    let (mut batches, mut rest) = (Vec::new(), items);
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take(MOST_HUNKS).take_while(|(_, hunk)| {
            bytes += hunk.size();
            bytes <= limit
        });
        let (batch, after) = rest.split_at(fitting.count().max(1));
        batches.push(batch);
        rest = after;
    }
    batches
}

/// One result for each hunk, in order.
async fn sort(panel: &Panel, batch: &[Item<'_>], contested: &HashSet<String>) -> Vec<Sorted> {
    let answer = ask(panel, batch).await;
    let sorted = |(id, (diff, hunk)): (u32, &Item)| {
        let entries = answer.as_ref().map_or(&[][..], |answer| reply::list(answer, "hunks")).iter();
        // Of two entries for one hunk, the flag counts.
        let entry = entries
            .filter(|entry| reply::number(entry, "id") == Some(id))
            .min_by_key(|entry| entry["verdict"] == "clear");
        let reason = match (&answer, entry) {
            (Err(error), _) => Some(format!("triage failed: {}", error.cause)),
            (_, None) => Some("triage left it out".into()),
            (_, Some(entry)) if entry["verdict"] != "clear" => Some(format!(
                "{}: {}",
                reply::prose(entry, "verdict"),
                reply::prose(entry, "reason")
            )),
            _ if contested.contains(&diff.path) => Some("the file has an open finding".into()),
            _ => panel.subject.change.is_sensitive(&diff.path).then(|| "sensitive path".into()),
        };
        let tags = entry
            .map_or(&[][..], |entry| reply::list(entry, "tags"))
            .iter()
            .filter_map(Value::as_str)
            .filter(|tag| schema::TAGS.contains(tag));
        Sorted {
            worry: entry.map_or(MOST_WORRY, |entry| {
                reply::number(entry, "worry").unwrap_or(0).min(MOST_WORRY)
            }),
            hunk: TriagedHunk {
                file: diff.path.clone(),
                line: hunk.first_changed_line(),
                cleared: reason.is_none(),
                tags: tags.map(str::to_owned).collect(),
                reason,
            },
        }
    };
    let sorted: Vec<Sorted> = (1..).zip(batch).map(sorted).collect();
    panel.finished(
        &Role::Triage,
        sorted.iter().filter(|sorted| !sorted.hunk.cleared).count(),
        answer.as_ref().err(),
    );
    sorted
}

async fn ask(panel: &Panel, batch: &[Item<'_>]) -> Result<Value, Error> {
    let subject = &panel.subject;
    let seat = panel.seat(&Role::Triage).await?;
    if batch.iter().any(|(_, hunk)| hunk.size() > MOST_BYTES) {
        return Err(Error::new(
            "the hunk is too large to be cleared",
            "The reviewers read it instead.",
        ));
    }
    let hunks: String = (1..)
        .zip(batch)
        .map(|(id, (diff, hunk))| format!("# {id} {}\n{hunk}", diff.heading()))
        .collect();
    let briefs: Vec<String> = subject
        .members
        .iter()
        .filter(|member| !member.looks_for_bugs())
        .map(|member| member.reviewer.brief.clone())
        .collect();
    let text = [
        prompt::background(subject, batch.iter().map(|(diff, _)| diff.path.as_str())),
        prompt::section(
            "briefs",
            "Flag, as `rule`, also what a reviewer with one of these briefs should read:",
            &briefs.join("\n\n"),
        ),
        prompt::section("hunks", "The hunks:", &hunks),
        prompt::instructions(subject),
    ];
    let question = Question {
        system: prompt::TRIAGE,
        shared: Arc::default(),
        own: &text.concat(),
        form: &schema::HUNKS,
        read: Some,
    };
    Ok(panel.ask(&seat, question).await.map_err(Failure::into_error)?.0)
}
