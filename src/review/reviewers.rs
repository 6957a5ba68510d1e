//! Runs the reviewers over their batches, in parallel.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt};
use futures::stream::{self, FuturesUnordered, StreamExt};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::ledger::{Ledger, Reading};
use super::panel::{Panel, Question, Seat};
use super::plan::Assignment;
use super::roster::Member;
use super::{anchor, prompt, reply, schema};
use crate::change::{Batch, FileDiff, batches, size_of};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::llm::{Failure, estimate_tokens};
use crate::secrets::Masked;
use crate::settings::Scope;

/// A server that is slow to start, or does not stream, must not hold the others for a whole call.
const LONGEST_WAIT_FOR_CACHE: Duration = Duration::from_secs(20);

/// What all tasks read besides their batch.
struct Briefing<'a> {
    panel: &'a Panel,
    context: Context,
    open: Vec<Finding>,
}

type Done<'a> = (&'a Member, &'a Assignment, Reading);

pub(super) async fn run(
    panel: &Panel,
    assignments: &[Assignment],
    ledger: &mut Ledger,
) -> Result<()> {
    let subject = &panel.subject;
    let wants_context = assignments.iter().any(|assignment| assignment.scope != Scope::File);
    let context =
        subject
            .blocking(move |subject| {
                if wants_context { Context::gather(&subject.change) } else { Context::default() }
            })
            .await?;
    ledger
        .notes
        .extend(context.gap.iter().map(|gap| format!("Reviewers got less context: {gap}.")));
    ledger.expect(subject, assignments);
    for (index, member) in subject.members.iter().enumerate() {
        let tasks =
            assignments.iter().filter(|assignment| assignment.members.contains(&index)).count();
        if tasks > 0 {
            panel.queued(&member.role, tasks);
        }
    }

    let standing = ledger
        .snapshot
        .findings
        .iter()
        .filter(|earlier| earlier.gone_from.is_none() && subject.counts(&earlier.finding));
    let briefing = Briefing {
        panel,
        context,
        open: standing.map(|earlier| earlier.finding.clone()).collect(),
    };
    // Only so many batches are begun at a time: their text takes memory, and a prompt cache expires.
    let mut readings = stream::iter(assignments)
        .map(|assignment| briefing.tasks(assignment))
        .flatten_unordered(panel.concurrency.saturating_add(1))
        .boxed();
    while let Some((member, assignment, reading)) = readings.next().await {
        panel.finished(
            &member.role,
            reading.findings.len(),
            reading.failed.first().map(|(_, error)| error),
        );
        ledger.record(subject, member.name(), &assignment.diffs, reading);
        ledger.checkpoint(subject);
    }
    Ok(())
}

impl Briefing<'_> {
    /// Where the cache rewards it, the first reviewer on each model goes ahead, and the others start at its first token.
    fn tasks<'a>(
        &'a self,
        assignment: &'a Assignment,
    ) -> FuturesUnordered<BoxFuture<'a, Done<'a>>> {
        let shared = if self.panel.is_stopped() {
            Arc::default()
        } else {
            self.shared(assignment, &assignment.diffs)
        };
        let prefix = estimate_tokens(system_and_form(assignment.scope).0.len() + shared.len());
        let mut leaders: Vec<(&str, CancellationToken)> = Vec::new();
        let task = |index: &usize| {
            let member = &self.panel.subject.members[*index];
            let profile = self.panel.models.profile(&member.role);
            let pays = profile.min_cached_prefix.is_some_and(|least| prefix >= least);
            let leader = leaders
                .iter()
                .find(|(identity, _)| pays && *identity == profile.identity)
                .map(|(_, warm)| warm.clone());
            let (warm, shared) = (CancellationToken::new(), Arc::clone(&shared));
            leaders.push((&profile.identity, warm.clone()));
            async move {
                if let Some(leader) = leader {
                    leader.cancelled().await;
                }
                (member, assignment, self.task(member, assignment, shared, warm).await)
            }
            .boxed()
        };
        assignment.members.iter().map(task).collect()
    }

    /// Cancels `warm` when there is no more point in waiting for this task.
    async fn task(
        &self,
        member: &Member,
        assignment: &Assignment,
        shared: Arc<Masked>,
        warm: CancellationToken,
    ) -> Reading {
        let _release_at_the_end = warm.drop_guard_ref();
        let mut reading = Reading::default();
        match self.panel.seat(&member.role).await {
            Err(error) => fail(&mut reading, &assignment.diffs, &error),
            Ok(seat) => {
                let release = async {
                    let patience = LONGEST_WAIT_FOR_CACHE
                        .min(self.panel.subject.options.models.timeout() / 10);
                    let _ = tokio::time::timeout(patience, seat.answering.cancelled()).await;
                    warm.cancel();
                    std::future::pending().await
                };
                tokio::select! {
                    () = self.read_all(&seat, member, assignment, shared, &mut reading) => {}
                    () = release => {}
                }
            }
        }
        reading
    }

    /// Reads the batch, in smaller parts if the model cannot hold it or cannot finish its answer.
    async fn read_all(
        &self,
        seat: &Seat<'_>,
        member: &Member,
        assignment: &Assignment,
        shared: Arc<Masked>,
        reading: &mut Reading,
    ) {
        let mut parts: Vec<Batch> = vec![assignment.diffs.clone()];
        let (mut whole, mut was_cut_off) = (Some(shared), false);
        while let Some(part) = parts.pop() {
            let shared = whole.take().unwrap_or_else(|| self.shared(assignment, &part));
            let Err(failure) = self.read(seat, member, &part, shared, reading).await else {
                continue;
            };
            let smaller = size_of(&part) * 3 / 5;
            match failure {
                Failure::Overflow(_) if smaller > 200 && batches(&part, smaller).len() > 1 => {
                    // What is waiting is as large as what has just failed.
                    parts.push(part);
                    parts = parts
                        .iter()
                        .flat_map(|part| batches(part, smaller).into_iter().rev())
                        .collect();
                }
                Failure::OutputCap(_) if !std::mem::replace(&mut was_cut_off, true) => {
                    parts.extend(batches(&part, smaller.max(2_000)).into_iter().rev())
                }
                failure => {
                    parts.push(part);
                    return fail(reading, &parts.concat(), &failure.into_error());
                }
            }
        }
    }

    async fn read(
        &self,
        seat: &Seat<'_>,
        member: &Member,
        batch: &[FileDiff],
        shared: Arc<Masked>,
        reading: &mut Reading,
    ) -> Result<(), Failure> {
        let subject = &self.panel.subject;
        let (system, form) = system_and_form(member.reviewer.scope);
        let question = Question {
            system,
            shared,
            own: &prompt::brief(subject, member),
            form,
            read: |object| Some((reply::findings(&object)?, object)),
        };
        let ((mut findings, object), evidence) = self.panel.ask(seat, question).await?;
        for finding in &mut findings {
            finding.category = member.name().to_owned();
            finding.sources = vec![member.name().to_owned()];
            finding.rule = finding.rule.take().filter(|rule| self.is_written(member, rule));
        }
        let shown = batch.to_vec();
        let anchored = subject.blocking(move |subject| {
            for finding in &mut findings {
                anchor::anchor(subject, &shown, finding);
                finding.id = anchor::id_of(subject, finding);
            }
            findings
        });
        reading.findings.extend(anchored.await.map_err(Failure::Failed)?);
        reading.recheck.extend(
            reply::list(&object, "recheck").iter().filter_map(Value::as_str).map(str::to_owned),
        );
        reading.evidence.extend(evidence);
        Ok(())
    }

    /// A rule is shown as the repository's only if it really says so.
    fn is_written(&self, member: &Member, rule: &str) -> bool {
        let words = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let subject = &self.panel.subject;
        let texts = subject
            .rules
            .iter()
            .map(|rule| &rule.text)
            .chain(member.documents.iter().map(|(_, text)| text));
        texts
            .chain([&member.reviewer.brief, &subject.instructions])
            .any(|text| words(text).contains(&words(rule)))
    }

    fn shared(&self, assignment: &Assignment, batch: &[FileDiff]) -> Arc<Masked> {
        let subject = &*self.panel.subject;
        if assignment.scope == Scope::File {
            return Arc::new(
                self.panel
                    .mask(&prompt::diff("One whole file, with the change to it marked:", batch)),
            );
        }
        let mut text = prompt::background(subject, batch.iter().map(|diff| diff.path.as_str()))
            + &prompt::diff("The change:", batch);
        if assignment.sees_all_files {
            text += &prompt::other_files(subject, batch);
            text += &prompt::section(
                "context",
                "From elsewhere in the repository, after the change:",
                &self.context.for_batch(batch),
            );
        }
        text += &prompt::known(
            subject,
            batch,
            if assignment.scope == Scope::Diff && assignment.sees_all_files {
                &self.open
            } else {
                &[]
            },
        );
        Arc::new(self.panel.mask(&text))
    }
}

fn system_and_form(scope: Scope) -> (&'static str, &'static schema::Form) {
    match scope {
        Scope::File => (prompt::FILE_REVIEWER, &schema::FINDINGS_ALONE),
        _ => (prompt::REVIEWER, &schema::FINDINGS),
    }
}

fn fail(reading: &mut Reading, diffs: &[FileDiff], error: &Error) {
    reading.failed.extend(diffs.iter().map(|diff| (diff.path.clone(), error.clone())));
}
