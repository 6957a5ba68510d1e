//! What has happened to a task, and what follows from that. These types are the file format.

use serde::{Deserialize, Serialize};

use crate::finding::{Finding, Severity};

/// This many rejections in a row block a task.
const MOST_ATTEMPTS: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct History {
    pub task: String,
    /// Oldest first. None is ever changed or removed.
    pub events: Vec<TimedStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TimedStep {
    /// RFC 3339, in UTC.
    pub time: String,
    #[serde(flatten)]
    pub step: Step,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Step {
    Started(Terms),
    Approved(Decision),
    Rejected(Decision),
    Incomplete(Decision),
    /// There was no model, so the caller was given this tree to judge.
    HandedOut {
        tree: String,
    },
    Reset,
}

/// What a task's work is measured against.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub goal: String,
    pub epic: Option<String>,
    /// A commit's id, or the empty tree's.
    pub base: String,
    /// The revision that the base was taken from.
    pub target: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    pub tree: String,
    pub judge: Judge,
    /// `provider/model`, or the name that a caller gave.
    pub by: String,
    pub summary: String,
    pub issues: Vec<Issue>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Model,
    Feedback,
    /// The gate itself, when there is nothing for anyone to read.
    Gate,
}

/// Something to fix: a warning or critical finding, or a point from feedback.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Issue {
    /// The finding's id, for `swarm-review dismiss`.
    pub id: Option<String>,
    pub severity: Severity,
    pub title: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub description: String,
    pub recommendation: String,
    /// Who raised it.
    pub sources: Vec<String>,
}

impl Issue {
    pub(super) fn among(findings: &[Finding]) -> Vec<Self> {
        let of = |finding: &Finding| Self {
            id: Some(finding.id.clone()),
            severity: finding.severity,
            title: finding.title.clone(),
            file: Some(finding.file.clone()).filter(|file| !file.is_empty()),
            line: finding.line,
            description: finding.description.clone(),
            recommendation: finding.recommendation.clone(),
            sources: finding.sources.iter().map(|source| source.name().to_owned()).collect(),
        };
        let counts = |finding: &&Finding| finding.severity >= Severity::Warning;
        findings.iter().filter(counts).map(of).collect()
    }
}

impl Step {
    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::Approved(decision) | Self::Rejected(decision) | Self::Incomplete(decision) => {
                Some(decision)
            }
            _ => None,
        }
    }
}

impl History {
    pub(super) fn push(&mut self, step: Step) {
        let time = format!("{:.3}", jiff::Timestamp::now());
        self.events.push(TimedStep { time, step });
    }

    /// The events since the last reset, newest first.
    fn recent(&self) -> impl Iterator<Item = &TimedStep> {
        let newest_first = self.events.iter().rev();
        newest_first.take_while(|event| !matches!(event.step, Step::Reset))
    }

    /// They outlast a reset, until a review gives others.
    pub fn terms(&self) -> Option<&Terms> {
        self.events.iter().rev().find_map(|event| match &event.step {
            Step::Started(terms) => Some(terms),
            _ => None,
        })
    }

    pub(super) fn has_fixed_terms(&self) -> bool {
        self.recent().next().is_some()
    }

    pub fn attempts_left(&self) -> usize {
        let rejections = self
            .recent()
            .take_while(|event| !matches!(event.step, Step::Approved(_)))
            .filter(|event| matches!(event.step, Step::Rejected(_)));
        MOST_ATTEMPTS.saturating_sub(rejections.count())
    }

    pub fn is_blocked(&self) -> bool {
        self.attempts_left() == 0
    }

    /// The latest approval or rejection.
    pub(super) fn standing(&self) -> Option<&TimedStep> {
        self.recent().find(|event| matches!(event.step, Step::Approved(_) | Step::Rejected(_)))
    }

    /// The model that has been reviewing this task, if one has.
    pub(super) fn model(&self) -> Option<&str> {
        let mut decisions = self.recent().filter_map(|event| event.step.decision());
        let by_model = decisions.find(|decision| decision.judge == Judge::Model)?;
        Some(&by_model.by)
    }

    /// The tree that a caller has been given and has not yet judged.
    pub(super) fn handed_out(&self) -> Option<&str> {
        match &self.events.last()?.step {
            Step::HandedOut { tree } => Some(tree),
            _ => None,
        }
    }

    /// What feedback has found wrong with this very tree.
    pub(super) fn objections_to(&self, tree: &str) -> &[Issue] {
        let objection = self.recent().find_map(|event| match &event.step {
            Step::Rejected(decision)
                if decision.judge == Judge::Feedback && decision.tree == tree =>
            {
                Some(&decision.issues[..])
            }
            _ => None,
        });
        objection.unwrap_or_default()
    }
}
