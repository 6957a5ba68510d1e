use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{Format, Terminal, render};
use crate::finding::{Dropped, DroppedBy, ExcerptLine, Finding, Patch, Severity};
use crate::report::{Estimate, FileReport, FileStatus, LeftOut, LeftOutKind, Report, Verdict};
use crate::text::is_active;

const HOSTILE: &str = "::stop-commands::a\n ::error::b\r::c ##[error]d \x1b[2J\u{9b}H\u{202e} </details>\n```\n@org/team";
const FOR_PEOPLE: [Format; 4] = [Format::Text, Format::Markdown, Format::Sarif, Format::Github];

fn shown(report: &Report, format: Format) -> String {
    let (color, width) = (false, 60);
    render(report, format, Terminal { color, width })
}

/// A report with `text` in every place that holds text.
fn report_of(text: &str) -> Report {
    let finding = |severity| Finding {
        severity,
        category: text.into(),
        title: text.into(),
        description: text.into(),
        file: text.into(),
        line: Some(1),
        code_snippet: text.into(),
        recommendation: text.into(),
        rule: Some(text.into()),
        patch: Some(Patch { line: 1, end_line: 1, replacement: text.into() }),
        ..Finding::default()
    };
    let mut report = Report {
        summary: text.into(),
        findings: vec![finding(Severity::Critical), finding(Severity::Suggestion)],
        fixed: vec![finding(Severity::Warning)],
        dropped: vec![Dropped {
            finding: finding(Severity::Critical),
            dropped_by: DroppedBy::Coordinator,
            reason: text.into(),
        }],
        files: vec![FileReport {
            path: text.into(),
            reason: Some(text.into()),
            ..FileReport::default()
        }],
        problems: vec![text.into()],
        notes: vec![text.into()],
        ..Report::default()
    };
    report.change.description = text.into();
    report.change.untracked = vec![text.into()];
    report.change.left_out.extend(LeftOut::of(LeftOutKind::Uncommitted, [text.into()], text));
    report.config.reviewers = vec![text.into()];
    report
}

#[test]
fn hostile_text_moves_no_cursor_and_issues_no_command() {
    let commands = |text: &str| text.lines().filter(|line| line.trim().starts_with("::")).count();
    // Wrapping must not bring a command to the start of a line either.
    for text in [HOSTILE, &" ::error::a".repeat(40)] {
        for format in FOR_PEOPLE.into_iter().chain([Format::Json]) {
            let hostile = shown(&report_of(text), format);
            let harmless = shown(&report_of("a"), format);
            assert!(!hostile.contains(is_active), "{hostile}");
            assert!(!hostile.contains("##["), "{hostile}");
            assert_eq!(commands(&hostile), commands(&harmless), "{hostile}");
        }
    }
}

#[test]
fn json_gives_hostile_text_back_unchanged() {
    let report: Report = serde_json::from_str(&shown(&report_of(HOSTILE), Format::Json)).unwrap();
    assert_eq!(report.findings, report_of(HOSTILE).findings);
}

#[test]
fn a_path_cannot_add_to_an_annotation_or_leave_the_repository() {
    let report = report_of("a:b,line=9 #%.rs");
    let annotation = "::error file=a%3Ab%2Cline=9 #%25.rs,line=1,endLine=1,";
    assert!(shown(&report, Format::Github).contains(annotation));
    assert!(shown(&report, Format::Sarif).contains(r#""a%3Ab%2Cline%3D9%20%23%25.rs""#));
}

#[test]
fn every_format_tells_of_problems_dropped_criticals_and_an_offline_run() {
    let mut report = report_of("a");
    report.problems = vec!["Timed out.".into()];
    report.dropped[0].reason = "Unreachable.".into();
    report.config.offline = true;
    for format in FOR_PEOPLE {
        let output = shown(&report, format);
        for told in ["Timed out.", "Unreachable.", "No model read this change"] {
            assert!(output.contains(told), "{told} is not in {output}");
        }
    }
}

#[test]
fn a_dry_run_never_looks_like_a_pass() {
    let report = Report {
        verdict: Verdict::Approved,
        complete: true,
        estimate: Some(Estimate::default()),
        ..Report::default()
    };
    for format in FOR_PEOPLE {
        let output = shown(&report, format);
        assert!(output.contains("Dry run") && !output.contains("Approved"));
    }
    let sarif: Value = serde_json::from_str(&shown(&report, Format::Sarif)).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn thousands_of_skipped_files_take_a_few_lines() {
    let file = |number| FileReport {
        path: format!("vendor/{number}.go"),
        status: FileStatus::Skipped,
        reason: Some("vendored".into()),
        ..FileReport::default()
    };
    let report = Report { files: (0..5_000).map(file).collect(), ..Report::default() };
    let text = shown(&report, Format::Text);
    assert!(text.contains("4,992") && text.lines().count() < 20, "{text}");
}

#[test]
fn code_fits_the_terminal_and_carets_sit_under_the_quote() {
    let line =
        |line, text: &str, marked| ExcerptLine { line: Some(line), text: text.into(), marked };
    let mut report = report_of("bad()");
    report.findings[0].excerpt =
        vec![line(9, &"長".repeat(500), false), line(10, "\t名前\t= bad();", true)];
    let text = shown(&report, Format::Text);
    let frame = "  > 10 |     名前    = bad();\n       |               ^^^^^\n";
    assert!(text.contains(frame), "{text}");
    // The verdict's line is left to the terminal to wrap.
    assert!(text.lines().rev().skip(1).all(|line| line.width() <= 60), "{text}");
}
