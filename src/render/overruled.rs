//! Findings that a reviewer called critical and the coordinator did not. Every format shows them.

use crate::finding::{DroppedBy, Finding, Severity};
use crate::report::Report;
use crate::text::{one_line, plain};

/// Each with the coordinator's reason.
pub(super) fn dropped(report: &Report) -> impl Iterator<Item = (&Finding, &str)> {
    let overruled = report.dropped.iter().filter(|dropped| {
        dropped.dropped_by == DroppedBy::Coordinator
            && dropped.finding.severity == Severity::Critical
    });
    overruled.map(|dropped| (&dropped.finding, dropped.reason.as_str()))
}

pub(super) fn lowered(report: &Report) -> impl Iterator<Item = (&Finding, &str)> {
    report.findings.iter().filter_map(|finding| {
        let lowered = finding.lowered.as_ref().filter(|it| it.from == Severity::Critical)?;
        Some((finding, if lowered.reason.is_empty() { "none was given" } else { &lowered.reason }))
    })
}

/// One sentence for each, for formats that have no sections.
pub(super) fn cautions(report: &Report) -> impl Iterator<Item = String> {
    let told = |verb| {
        move |(finding, reason): (&Finding, &str)| {
            let what = format!("{} {}", finding.location(), finding.title);
            format!(
                "The coordinator {verb} a critical finding: {}. Its reason: {reason}",
                what.trim()
            )
        }
    };
    dropped(report).map(told("dropped")).chain(lowered(report).map(told("lowered")))
}

/// Lines for the start of a patch, where `git apply` passes over them.
pub(super) fn patch_comments(report: &Report) -> String {
    cautions(report).map(|caution| plain(&format!("# {}\n", one_line(&caution)))).collect()
}
