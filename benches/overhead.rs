//! What a review costs apart from the model, through the binary and the library.
//!
//! `cargo bench` runs every size; `cargo bench -- 500` only the change of that many lines.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/support/mod.rs"]
mod support;

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use support::{BINARY, BUG, Provider, Repo, answer, finding, provider_variables};
use wait4::Wait4;

/// Changed lines, files, and runs of which the median is shown.
const SIZES: [(usize, usize, usize); 4] =
    [(500, 10, 9), (5_000, 100, 5), (50_000, 1_000, 3), (500_000, 5_000, 1)];
const RAISED_BUDGET: &str = "100000000";

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match args.first().map(String::as_str) {
        Some("measure") => measure(&args[1], &args[2..]),
        Some("library") => review_through_the_library(),
        only => SIZES
            .into_iter()
            .filter(|size| only.is_none_or(|lines| lines == size.0.to_string()))
            .for_each(bench),
    }
}

fn bench((lines, files, runs): (usize, usize, usize)) {
    println!("\n{lines} lines in {files} files");
    let (repo, this) =
        (change_of(lines, files), std::env::current_exe().unwrap().display().to_string());
    let row = |name: &str, program: &str, args: &[&str]| {
        let run = |_| {
            let model = instant_model();
            let mut command = repo.program(&this);
            command
                .args(["measure", program])
                .args(args)
                .envs(provider_variables(&model))
                .env("SWARM_REVIEW_TOKEN_BUDGET", RAISED_BUDGET);
            if name == "a second time" {
                command.output().unwrap();
            }
            let before = model.requests().len();
            let figures = String::from_utf8(command.output().unwrap().stdout).unwrap();
            format!("{} {:5} requests", figures.trim_end(), model.requests().len() - before)
        };
        let mut rows: Vec<String> = (0..runs).map(run).collect();
        rows.sort();
        println!("  {name:16}{}", rows[runs / 2]);
    };
    for format in ["text", "json", "markdown", "sarif", "github", "patch"]
        .into_iter()
        .take(if runs > 1 { 6 } else { 1 })
    {
        row(format, BINARY, &["main...HEAD", "--no-cache", "--format", format]);
    }
    row("library", &this, &["library"]);
    row("work tree", BINARY, &["main", "--no-cache"]);
    row("a second time", BINARY, &["main...HEAD"]);
    row("default budget", BINARY, &["main...HEAD", "--no-cache", "--token-budget", "5000000"]);
    row("--dry-run", BINARY, &["main...HEAD", "--dry-run"]);
    row("--offline", BINARY, &["main...HEAD", "--offline"]);
}

/// Runs in a process of its own, because a child's peak memory starts from that of its parent.
#[allow(clippy::zombie_processes, reason = "wait4 waits")]
fn measure(program: &str, args: &[String]) {
    let began = Instant::now();
    let used = Command::new(program)
        .args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
        .wait4()
        .unwrap();
    let (cpu, wall) =
        ((used.rusage.utime + used.rusage.stime).as_secs_f64(), began.elapsed().as_secs_f64());
    println!(
        "{cpu:7.3} s CPU {wall:7.3} s wall {:4} MiB  exit {}",
        used.rusage.maxrss >> 20,
        used.status.code().unwrap_or(-1)
    );
}

#[tokio::main(flavor = "current_thread")]
async fn review_through_the_library() {
    let options = swarm_review::Options {
        diff: "main...HEAD".into(),
        no_cache: true,
        ..swarm_review::Options::from_env().unwrap()
    };
    assert!(swarm_review::review(options).await.unwrap().complete);
}

/// Finds one defect, with a patch, so that anchoring, the coordinator and a parse are in the figures.
fn instant_model() -> Provider {
    Provider::start(|request| {
        let mut defect = finding("warning", "module_0/file_0.py", BUG);
        defect["replacement"] = "return total / max(len(items), 1)".into();
        answer(request, Vec::from_iter(request.prompt.contains(BUG).then_some(defect)))
    })
}

/// Each file has ten lines that change in every forty, and one of its functions is renamed.
fn change_of(lines: usize, files: usize) -> Repo {
    let (repo, mut random) = (Repo::empty(), fastrand::Rng::with_seed(1));
    let words = [
        "user", "order", "count", "limit", "buffer", "result", "token", "config", "index",
        "payload", "retry", "path",
    ];
    let mut name =
        || format!("{}_{}", words[random.usize(..words.len())], words[random.usize(..words.len())]);
    let mut changed = Vec::new();
    for file in 0..files {
        let (mut old, mut new) = (String::new(), String::new());
        for function in 0..lines / files / 10 {
            let _ = writeln!(old, "\ndef step_{file}_{function}(items, total):");
            let _ = writeln!(
                new,
                "\ndef {}_{file}_{function}(items, total):",
                if function == 0 { "first" } else { "step" }
            );
            for line in 0..36 {
                let statement = format!("    {} = {}({}, {line})\n", name(), name(), name());
                let first_added = if function == 0 { 20 } else { 18 };
                old += if (first_added..26).contains(&line) { "" } else { &statement };
                new += if (26..28).contains(&line) { "" } else { &statement };
            }
        }
        let path = format!("module_{}/file_{file}.py", file / 50);
        repo.write(&path, old);
        changed.push((path, if file == 0 { format!("{new}    {BUG}\n") } else { new }));
    }
    repo.git(&["config", "gc.auto", "0"]);
    repo.commit("Base", &[]);
    repo.git(&["checkout", "-qb", "change"]);
    changed.iter().for_each(|(path, text)| repo.write(path, text));
    repo.git(&["commit", "-qam", "Change"]);
    repo.git(&["repack", "-adq"]);
    repo
}
