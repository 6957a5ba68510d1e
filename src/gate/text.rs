//! Outcomes and histories as text. Words from agents and models never reach the margin.

use std::fmt::{self, Display, Formatter};

use super::history::{History, Judge, Step};
use super::outcome::{Handout, Outcome};
use crate::text::Visible;

/// A labelled value, or nothing if it is empty.
fn field(f: &mut Formatter<'_>, label: &str, value: &str) -> fmt::Result {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels
        .zip(value.lines())
        .try_for_each(|(label, line)| writeln!(f, "{}", format!("{label:10}{line}").trim_end()))
}

fn who(by: &str, judge: Judge) -> String {
    match judge {
        Judge::Feedback => format!("{} (feedback)", Visible(by)),
        Judge::Model | Judge::Gate => Visible(by).to_string(),
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        field(f, "Task:", &self.task)?;
        field(f, "Status:", &self.status.to_string())?;
        for (label, value) in [("Goal:", &self.goal), ("Epic:", &self.epic), ("Base:", &self.base)]
        {
            field(f, label, value.as_deref().unwrap_or_default())?;
        }
        if let Some(approval) = &self.approval {
            let (by, time) = (who(&approval.by, approval.judge), &approval.time);
            let text = format!("tree {:.7}, by {by}, at {time}", approval.tree);
            field(f, "Approved:", &text)?;
        }
        field(f, "Summary:", &self.summary)?;
        for note in &self.notes {
            field(f, "Note:", note)?;
        }
        if let Some(handout) = &self.handout {
            handout.fmt(f)?;
        }
        writeln!(f, "\n{}", self.brief)
    }
}

impl Display for Handout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        field(f, "Criteria:", &self.criteria.join("\n\n"))?;
        for file in &self.omitted {
            let reason = file.reason.as_deref().unwrap_or_default();
            field(f, "Omitted:", &format!("{}: {reason}", Visible(&file.path)))?;
        }
        field(f, "Diff:", &self.diff)
    }
}

impl Display for History {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        field(f, "Task:", &self.task)?;
        for event in &self.events {
            let what = match &event.step {
                Step::Started(terms) => format!("started from {:.7}", terms.base),
                Step::Approved(_) => "approved".into(),
                Step::Rejected(_) => "rejected".into(),
                Step::Incomplete(_) => "did not finish".into(),
                Step::HandedOut { tree } => format!("handed out tree {tree:.7} for feedback"),
                Step::Reset => "reset".into(),
            };
            write!(f, "{}  ", event.time)?;
            let Some(decision) = event.step.decision() else {
                writeln!(f, "{what}")?;
                if let Step::Started(terms) = &event.step {
                    field(f, "  Goal:", &terms.goal)?;
                    field(f, "  Epic:", terms.epic.as_deref().unwrap_or_default())?;
                }
                continue;
            };
            let by = who(&decision.by, decision.judge);
            writeln!(f, "{by} {what} tree {:.7}", decision.tree)?;
            field(f, "", &decision.summary)?;
            for issue in &decision.issues {
                field(f, "  Issue:", &issue.to_string())?;
            }
        }
        Ok(())
    }
}
