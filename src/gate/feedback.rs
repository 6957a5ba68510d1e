//! The decision of a caller that reviews for itself.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

use super::archive::Archive;
use super::history::{Decision, History, Issue, Judge, Step};
use super::outcome::Outcome;
use super::{unknown_task, work};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::review::{Inspection, inspect};
use crate::settings::Options;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schemars(inline)]
pub enum FeedbackStatus {
    Approved,
    #[value(alias = "needs-changes")]
    NeedsChanges,
}

// The comments on the fields are what an agent reads of them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Feedback {
    /// The task's id, as given to swarm_review.
    pub task: String,
    pub status: FeedbackStatus,
    /// The reason for the decision, in a sentence or two.
    pub summary: Option<String>,
    /// What must change. A rejection needs at least one.
    #[serde(default)]
    pub issues: Vec<Objection>,
    /// Who decided.
    pub by: Option<String>,
}

// Inlined, because some clients do not follow a schema's references.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Objection {
    /// What is wrong.
    pub title: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// How to fix it.
    #[serde(default)]
    pub recommendation: String,
}

/// Records a decision on the work as it is now. Blocks on git.
pub fn feedback(mut feedback: Feedback, options: &Options) -> Result<Outcome> {
    feedback.issues.retain(|it| !it.title.trim().is_empty());
    let approves = feedback.status == FeedbackStatus::Approved;
    if !approves && feedback.issues.is_empty() {
        return Err(Error::new(
            "a rejection needs at least one issue",
            "Say what must change, so that the next attempt can fix it.",
        ));
    }
    let repo = Repo::open(&options.cwd)?;
    let archive = Archive::of(&repo, &feedback.task)?;
    let seen = archive.read()?;
    let terms = seen.terms().ok_or_else(|| unknown_task(&seen))?;
    let work = inspect(work::options(&repo, terms, options)?)?;
    let decision = decision(&feedback, &work);
    let history = archive.update(|history| {
        match () {
            () if history.is_blocked() => {}
            () if approves => {
                may_approve(history, &work, options)?;
                history.push(Step::Approved(decision));
            }
            () => history.push(Step::Rejected(decision)),
        }
        Ok(())
    })?;
    Ok(Outcome::standing(&history, work.report.change.tree))
}

fn decision(feedback: &Feedback, work: &Inspection) -> Decision {
    let mask = |text: &str| work.change.masker.mask(text.trim()).into_string();
    let by = mask(feedback.by.as_deref().unwrap_or("the coordinator"));
    let issue = |issue: &Objection| Issue {
        title: mask(&issue.title),
        file: issue.file.as_deref().map(mask),
        line: issue.line,
        recommendation: mask(&issue.recommendation),
        sources: vec![by.clone()],
        ..Issue::default()
    };
    Decision {
        tree: work.report.change.tree.clone(),
        judge: Judge::Feedback,
        summary: mask(feedback.summary.as_deref().unwrap_or_default()),
        issues: feedback.issues.iter().map(issue).collect(),
        by,
    }
}

fn may_approve(history: &History, work: &Inspection, options: &Options) -> Result<()> {
    let refuse = |why: &str, next_step: &str| {
        Err(Error::new(format!("feedback cannot approve: {why}"), next_step))
    };
    let leave_it_to_the_model = "Ask the gate for a review, which the model decides.";
    if work::lack_of_model(options).is_none() {
        return refuse("a model is configured", leave_it_to_the_model);
    }
    if let Some(model) = history.model() {
        return refuse(&format!("{model} reviews this task"), leave_it_to_the_model);
    }
    if let Some(issue) = Issue::among(&work.report.findings).first() {
        return refuse("a built-in check fails", &format!("Fix this first. {issue}"));
    }
    if let Some(problem) = work.report.problems.first() {
        return refuse("a file cannot be read", problem);
    }
    if let Some(problem) = work::out_of_reach(&work.report.change.left_out).first() {
        return refuse("some edits are not in the work's tree", problem);
    }
    if let Some(why) = work::emptiness(&work.change) {
        return refuse("there is no work to judge", &format!("{why}."));
    }
    if (history.handed_out()).is_some_and(|tree| tree != work.report.change.tree) {
        return refuse(
            "the work has changed since it was handed out",
            "Ask the gate for a review again, and judge the diff that it returns.",
        );
    }
    Ok(())
}
