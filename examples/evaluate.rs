//! Scores a model on changes whose defects are known: `cargo run --release --example evaluate -- cases.jsonl`
//!
//! The model is chosen as for swarm-review, by variables and the user's settings file.
//! `docs/quality.md` describes the file of cases.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Deserialize;
use swarm_review::finding::{Finding, Severity};
use swarm_review::render::plain;
use swarm_review::report::Usage;
use swarm_review::{Error, Options, Result};

/// How many lines from a defect a finding may lie and still count as finding it.
const NEAR: u32 = 5;

#[derive(Deserialize)]
struct Case {
    id: String,
    /// Relative to the file of cases.
    repo: PathBuf,
    diff: String,
    defects: Vec<Defect>,
}

#[derive(Deserialize)]
struct Defect {
    file: String,
    line: u32,
    #[serde(default)]
    title: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match evaluate().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", plain(&error.to_string()));
            ExitCode::from(3)
        }
    }
}

async fn evaluate() -> Result<()> {
    let path = std::env::args_os().nth(1).map(PathBuf::from);
    let path =
        path.ok_or_else(|| Error::new("no file of cases", "Give its path as the one argument."))?;
    let (mut known, mut found, mut other, mut unfinished, mut usage) =
        (0, 0, 0, 0, Usage::default());
    for case in read_cases(&path)? {
        let cwd = path.with_file_name("").join(&case.repo);
        let report = swarm_review::review(Options {
            cwd,
            diff: case.diff.into(),
            no_cache: true,
            ..Options::from_env()?
        })
        .await?;
        let (missed, others) = score(&case.defects, &report.findings);
        let hits = case.defects.len() - missed.len();
        let mut lines = vec![format!("{}: found {hits} of {}", case.id, case.defects.len())];
        lines.extend(
            missed
                .iter()
                .map(|defect| format!("  missed {}:{} {}", defect.file, defect.line, defect.title)),
        );
        lines.extend(
            others
                .iter()
                .map(|finding| format!("  other  {} {}", finding.location(), finding.title)),
        );
        lines.extend(report.problems.iter().map(|problem| format!("  failed {problem}")));
        println!("{}", plain(&lines.join("\n")));
        (known, found, other) = (known + case.defects.len(), found + hits, other + others.len());
        unfinished += usize::from(!report.complete);
        usage += report.total_usage;
    }
    let cost = usage.cost.map_or("unknown".into(), |cost| format!("${cost:.4}"));
    println!(
        "\nDefects found: {found} of {known}\nOther findings: {other}\nTokens: {}\nCost: {cost}",
        usage.tokens()
    );
    match unfinished {
        0 => Ok(()),
        _ => Err(Error::new(
            format!("{unfinished} reviews are unfinished, so the score is too low"),
            "See the lines marked `failed`.",
        )),
    }
}

fn read_cases(path: &Path) -> Result<Vec<Case>> {
    let parse = |(number, line): (usize, &str)| {
        let next_step = "Each line is a JSON object with id, repo, diff and defects.";
        serde_json::from_str(line)
            .map_err(|why| Error::new(format!("{}:{number}: {why}", path.display()), next_step))
    };
    let bytes = std::fs::read(path).map_err(|why| Error::file("read", path, why))?;
    (1..)
        .zip(encoding_rs::UTF_8.decode(&bytes).0.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .map(parse)
        .collect()
}

/// The defects that were missed, and the warnings and criticals that match none. A finding matches one defect at most.
fn score<'a>(
    defects: &'a [Defect],
    findings: &'a [Finding],
) -> (Vec<&'a Defect>, Vec<&'a Finding>) {
    let mut others: Vec<&Finding> =
        findings.iter().filter(|finding| finding.severity >= Severity::Warning).collect();
    let is_missed = |defect: &&Defect| {
        let distance = |finding: &Finding| {
            let (first, last) =
                finding.line.zip(finding.end_line).filter(|_| finding.file == defect.file)?;
            Some(first.saturating_sub(defect.line).max(defect.line.saturating_sub(last)))
                .filter(|lines| *lines <= NEAR)
        };
        let nearest = others
            .iter()
            .enumerate()
            .filter_map(|(index, finding)| Some((distance(finding)?, index)))
            .min();
        nearest.map(|(_, index)| others.remove(index)).is_none()
    };
    (defects.iter().filter(is_missed).collect(), others)
}

#[test]
fn a_finding_counts_once_and_only_if_it_is_near_and_no_suggestion() {
    let defects =
        [10, 11, 50, 90].map(|line| Defect { file: "a.py".into(), line, title: String::new() });
    let findings = [(12, Severity::Warning), (50, Severity::Suggestion), (80, Severity::Critical)];
    let findings = findings.map(|(line, severity)| Finding {
        file: "a.py".into(),
        line: Some(line),
        end_line: Some(line),
        severity,
        ..Finding::default()
    });
    let (missed, others) = score(&defects, &findings);
    assert_eq!(missed.iter().map(|defect| defect.line).collect::<Vec<_>>(), [11, 50, 90]);
    assert_eq!(others, [&findings[2]]);
}
