//! Against a real llama.cpp server:
//! `LLAMA_URL=http://127.0.0.1:8080/v1 cargo test --test cli real_server -- --ignored --nocapture`
//!
//! Start it with `-n 200`, so that a reply that never ends is cut short.
//! A tiny model reviews nothing well, so these check only that every file is accounted for and
//! that no failure reads as a pass. `LLAMA_REPOS` lists more repositories, separated by colons,
//! whose last commits are reviewed too.
//!
//! Against a real Ollama, with a model that holds 8192 tokens or more:
//! `OLLAMA_URL=http://127.0.0.1:11434 OLLAMA_MODEL=NAME cargo test --test cli real_server::ollama -- --ignored`

use serde_json::Value;

use crate::support::*;

const TIMEOUT_MS: u64 = 600_000;

/// The report, and the session log.
fn review(repo: &Repo, cwd: &str) -> (Value, String) {
    let url = std::env::var("LLAMA_URL").expect("set LLAMA_URL to the server's URL");
    let flags = [
        "HEAD^!",
        "--provider",
        "llama.cpp",
        "-r",
        "quality",
        "--no-cache",
        "--session-log",
        "../log.jsonl",
        "-f",
        "json",
    ];
    let run = repo.run(
        &[&flags[..], &["--base-url", &url, "--cwd", cwd, "--timeout", &TIMEOUT_MS.to_string()]]
            .concat(),
    );
    let report = run.json();
    println!(
        "{cwd}: exit {}, {} {} {}",
        run.code, report["verdict"], report["totalUsage"], report["problems"]
    );

    let has_failed =
        column(&report["files"], "status").as_array().unwrap().contains(&"failed".into());
    assert_eq!(
        report["complete"],
        report["problems"].as_array().unwrap().is_empty() && !has_failed
    );
    assert!(report["complete"] == true || run.code >= 2);
    assert!(report["totalUsage"]["outputTokens"].as_u64().unwrap() > 0);
    (report, repo.read("../log.jsonl"))
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn real_commits_are_reviewed() {
    let others = std::env::var("LLAMA_REPOS").unwrap_or_default();
    for cwd in others.split_terminator(':').chain([env!("CARGO_MANIFEST_DIR")]) {
        review(&Repo::empty(), cwd);
    }
}

#[test]
#[ignore = "needs a llama.cpp server with a context of at most 8192 tokens"]
fn a_change_larger_than_the_context_is_split() {
    let (_, log) = review(&Repo::with_change(&[], &[("a.py", &lines("a", 700))]), ".");
    assert!(log.lines().any(|entry| entry.contains("+a_1 =") && !entry.contains("+a_700 =")));
}

#[test]
#[ignore = "needs a llama.cpp server"]
fn a_reply_that_never_ends_is_no_pass() {
    let repo = Repo::with_bug();
    // Too little room for any answer, so every reply runs into the cap.
    repo.user_settings("[models.'llama.cpp/default']\nmax-output = 16\n");
    assert_eq!(review(&repo, ".").0["verdict"], "incomplete");
}

#[test]
#[ignore = "needs an Ollama server"]
fn ollama_reads_more_than_its_default_context() {
    let [url, model] = ["OLLAMA_URL", "OLLAMA_MODEL"].map(|it| std::env::var(it).expect(it));
    let repo = Repo::with_change(&[], &[("a.py", &lines("a", 315))]);
    repo.user_settings(format!("[models.'{model}']\nmax-output = 16\n"));
    let names = ["--provider", "ollama", "--base-url", &url, "-m", &model];
    repo.run(&[&names[..], &["-r", "quality", "--session-log", "../log.jsonl"]].concat()).exits(3);

    let log = repo.read("../log.jsonl");
    let first_reply: Value = serde_json::from_str(log.lines().nth(1).unwrap()).unwrap();
    assert!(first_reply["usage"]["inputTokens"].as_u64() > Some(4096), "{first_reply}");
    assert!(first_reply["error"].to_string().contains("output limit"), "{first_reply}");
}
