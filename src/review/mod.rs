//! The pipeline. `review_from` reads from top to bottom.

mod account;
mod anchor;
mod conclude;
mod coordinator;
mod decision;
mod dismissal;
mod estimate;
mod init;
mod inspect;
mod ledger;
mod opening;
mod panel;
mod patch;
mod plan;
mod policy;
mod prompt;
mod quote;
mod recall;
mod reply;
mod reviewers;
mod roster;
mod schema;
mod subject;
mod triage;

use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

pub use dismissal::dismiss;
pub use init::init;
pub(crate) use inspect::{Inspection, inspect};
pub use roster::reviewers;

use crate::error::Result;
use crate::llm::Models;
use crate::progress::Event;
use crate::report::Report;
use crate::settings::Options;
use crate::store::Snapshot;
use panel::Panel;
use plan::Plan;
use subject::Subject;

/// A caller's hold on a running review.
#[derive(Clone, Default)]
pub struct Controls {
    pub on_progress: Option<Arc<dyn Fn(Event) + Send + Sync>>,
    /// Ends the review early, with an unfinished report of what it has found.
    pub cancel: CancellationToken,
}

impl Controls {
    fn emit(&self, event: Event) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(event);
        }
    }
}

/// Reviews a change. It fails only if it cannot begin: a fault after that gives a report that is not `complete`.
pub async fn review(options: Options) -> Result<Report> {
    review_with(options, Controls::default()).await
}

/// [`review`], with progress events and a way to cancel.
pub async fn review_with(options: Options, controls: Controls) -> Result<Report> {
    Ok(review_from(options, controls, None).await?.0)
}

/// `earlier` takes the store's place where that does not last. The snapshot is `None` if no model had a part.
pub(crate) async fn review_from(
    options: Options,
    controls: Controls,
    earlier: Option<Snapshot>,
) -> Result<(Report, Option<Snapshot>)> {
    let began = Instant::now();
    let subject = Arc::new(tokio::task::spawn_blocking(|| Subject::read(options)).await??);
    let mut report = subject.blocking(opening::first_report).await?;
    let snapshot = match subject.models(&mut report)? {
        Some(models) => {
            consult(&subject, Arc::new(models), &controls, earlier, &mut report).await?
        }
        None => None,
    };
    let (mut report, snapshot) = subject
        .blocking(|subject| {
            if let Some(Err(why)) =
                snapshot.as_ref().map(|snapshot| recall::keep(subject, snapshot))
            {
                report.notes.push(format!(
                    "The review could not be stored, so the next one starts afresh: {why}."
                ));
            }
            conclude::finish(subject, &mut report);
            (report, snapshot)
        })
        .await?;
    report.interrupted = controls.cancel.is_cancelled();
    report.duration_ms = began.elapsed().as_millis() as u64;
    Ok((report, snapshot))
}

/// The models' part of a review.
async fn consult(
    subject: &Arc<Subject>,
    models: Arc<Models>,
    controls: &Controls,
    earlier: Option<Snapshot>,
    report: &mut Report,
) -> Result<Option<Snapshot>> {
    let for_plan = Arc::clone(&models);
    let (mut ledger, mut plan) =
        subject.blocking(move |subject| Plan::after(subject, &for_plan, earlier)).await?;

    let estimate = estimate::estimate(subject, &models, &plan.batches);
    let over_budget = estimate::over_budget(&estimate, &subject.options.models);
    if subject.options.dry_run {
        report.notes.extend(over_budget.map(|error| format!("It would be refused: {error}")));
        report.estimate = Some(estimate);
        return Ok(None);
    }
    over_budget.map_or_else(|| models.check_keys(), Err)?;

    controls.emit(Event::ChangeRead {
        files: subject.change.diffs().count(),
        lines: subject.change.changed_lines(),
    });
    let panel = Panel::new(
        Arc::clone(subject),
        models,
        controls.clone(),
        subject.concurrency(plan.batches.len()),
    );
    if subject.options.models.triage_model.is_some() {
        plan =
            Plan::of(subject, &panel.models, triage::run(&panel, plan.unread, &mut ledger).await);
    }
    reviewers::run(&panel, &plan.batches, &mut ledger).await?;
    coordinator::run(&panel, &mut ledger).await?;
    account::add_reading(report, &panel, &mut ledger);
    Ok(Some(ledger.to_snapshot(subject)))
}
