//! What the coordinator is shown: the candidates, and the code around them.

use std::fmt::Write;

use crate::change::{Change, FileDiff, Line, Mark, Note};
use crate::context::Evidence;
use crate::policy::Policy;
use crate::review::findings::life::Tracked;
use crate::review::prompt;
use crate::secrets::Masked;
use crate::text::Visible;

const LINES_AROUND: usize = 14;
const MOST_BYTES_AROUND: usize = 1_200;

pub(super) struct JudgingRequest {
    pub text: Masked,
    pub receipt: String,
    /// The code that it shows.
    pub evidence: Evidence,
    /// For each candidate, the key of the code around it.
    pub own_code: Vec<Option<String>>,
}

pub(super) fn request(change: &Change, policy: &Policy, group: &[Tracked]) -> JudgingRequest {
    let mut evidence = Evidence::default();
    let record =
        |it: &Tracked| Some(evidence.add_lines(change, &it.finding.file, window(change, it)?));
    let own_code = group.iter().map(record).collect();
    let code: Vec<FileDiff> = group
        .chunk_by(|a, b| a.finding.file == b.finding.file)
        .filter_map(|in_file| code_around(change, in_file))
        .collect();
    let candidates: String =
        (1..).zip(group).map(|(id, candidate)| describe(id, candidate)).collect();
    let sections = [
        prompt::background(policy, group.iter().map(|candidate| candidate.finding.file.as_str())),
        prompt::diff(change, "The code around the candidates:", &code),
        prompt::other_files(change, &code),
        prompt::section("candidates", "The candidates:", change.masker.mask(&candidates)),
        policy.masked(&briefs(policy, group)),
        prompt::instructions(policy),
    ];
    let text = sections.into_iter().collect();
    JudgingRequest { text, receipt: prompt::receipt(&code), evidence, own_code }
}

/// A reviewer with a question of its own is judged by that question.
fn briefs(policy: &Policy, group: &[Tracked]) -> String {
    let has_raised = |name| group.iter().any(|candidate| candidate.finding.is_from(name));
    let brief = |name, brief| {
        format!("What the {name} reviewer rightly finds under this brief is a defect:\n{brief}\n\n")
    };
    let own = policy.reviewers.iter().filter(|it| !it.looks_for_bugs() && has_raised(it.name()));
    own.map(|reviewer| brief(reviewer.name(), &reviewer.definition.brief)).collect()
}

fn describe(id: usize, candidate: &Tracked) -> String {
    let finding = &candidate.finding;
    let state = match finding.line {
        _ if candidate.lost_at.is_some() => ", earlier; its quoted code is gone",
        _ if !candidate.is_new() => ", earlier",
        None if !finding.code_snippet.is_empty() => ", its quote was not found",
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

/// The lines around a candidate, as a range of its file's.
fn window(change: &Change, candidate: &Tracked) -> Option<std::ops::Range<usize>> {
    let whole = change.whole_cached(&candidate.finding.file);
    let lines = whole.lines();
    let reach = |lines: &mut dyn Iterator<Item = &Line>| {
        let mut bytes = 0;
        let fits = |line: &&Line| {
            bytes += line.text.len();
            bytes <= MOST_BYTES_AROUND
        };
        lines.take(LINES_AROUND).take_while(fits).count()
    };
    let first_change = || Some(lines.iter().find(|line| line.mark != Mark::Context)?.number);
    let first = candidate.line().or_else(first_change)?;
    let last = candidate.finding.end_line.unwrap_or(first);
    let end = lines.partition_point(|line| line.number <= last);
    // Keep the end: removed lines share the number of the line after them.
    let start =
        lines.partition_point(|line| line.number < first).clamp(end.saturating_sub(60), end);
    Some(start - reach(&mut lines[..start].iter().rev())..end + reach(&mut lines[end..].iter()))
}

/// The windows of one file's candidates, with overlaps joined.
fn code_around(change: &Change, candidates: &[Tracked]) -> Option<FileDiff> {
    let path = &candidates.first()?.finding.file;
    let (whole, diff) = (change.whole_cached(path), change.diff(path));
    let windows = candidates.iter().filter_map(|candidate| window(change, candidate));
    let mut windows: Vec<_> = windows.filter(|window| !window.is_empty()).collect();
    windows.sort_by_key(|window| window.start);
    windows.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    let notes =
        diff.map_or_else(|| vec![Note::Fact("not changed".into())], |diff| diff.notes.clone());
    (!windows.is_empty()).then(|| FileDiff {
        path: path.clone(),
        notes,
        hunks: windows.into_iter().map(|window| whole.slice(window)).collect(),
    })
}
