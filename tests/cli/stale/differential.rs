//! Through any history, a review from the cache finds what a review afresh does.

use std::collections::BTreeSet;
use std::fs;

use fastrand::Rng;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::*;

const FILES: usize = 3;
const FUNCTIONS: usize = 3;
const STEPS: usize = 100;

/// The first group of each match.
fn all(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Each kind of defect shows only in one part of a request: the diff, a look-up or the context.
fn review_as_shown(request: &Request) -> Reply {
    let prompt = &request.prompt;
    let added = all(r"(?m)^\d+\+    (return \w+\(items_\d_\d\))$", prompt);
    if request.turn == 0 && added.iter().any(|line| line.contains("store")) {
        return Reply::json(json!({"lookups": [{"kind": "read", "path": "store.py"}]}));
    }
    let is_defect =
        |line: &&String| !(line.contains("store") && prompt.contains("2     validate()"));
    let in_diff = added
        .iter()
        .filter(is_defect)
        .map(|line| finding("critical", &format!("f{}.py", &line[line.len() - 4..][..1]), line));
    let callers = all(r"(?m)no longer defined in f\d.py, is also at:\ncall_(\d_\d).py", prompt);
    let in_context = callers
        .iter()
        .map(|name| finding("critical", &format!("call_{name}.py"), &format!("work_{name}([])")));
    // It leaves out what it is told has been reported or dismissed.
    let is_news = |found: &Value| !prompt.contains(found["title"].as_str().unwrap());
    answer(request, in_diff.chain(in_context).filter(is_news).collect())
}

fn judge_as_shown(request: &Request) -> Reply {
    let (prompt, candidates) = (&request.prompt, request.candidates());
    let quote = |candidate: &str| all(r"Defect in `(.*)`", candidate).pop_first().unwrap();
    let lookup = |quote: String| match quote.strip_suffix("([])") {
        Some(function) => Some(json!({"kind": "search", "query": format!("def {function}(")})),
        None => quote.contains("store").then(|| json!({"kind": "read", "path": "store.py"})),
    };
    let lookups: BTreeSet<String> =
        candidates.iter().filter_map(|it| Some(lookup(quote(it))?.to_string())).collect();
    let has_looked = prompt.rsplit("</candidates-").next().unwrap().contains("your final answer");
    if !has_looked && !lookups.is_empty() {
        return Reply::text(&format!(r#"{{"lookups": [{}]}}"#, Vec::from_iter(lookups).join(",")));
    }
    let shows =
        |line: &str| prompt.contains(&format!("+{line}")) || prompt.contains(&format!(" {line}"));
    let decide = |(id, candidate): (u32, &&str)| {
        let quote = quote(candidate);
        let name = all(r"(\d_\d)", &quote).pop_first().unwrap();
        let holds = match quote.strip_suffix("([])") {
            _ if candidate.contains("quoted code is gone") => false,
            Some(function) => all(&format!(r"(?m)^\d+.(def {function})\(items"), prompt).is_empty(),
            None if quote.contains("store") && prompt.contains("2     validate()") => false,
            None => {
                let code = prompt.split("<code-").nth(1).and_then(|it| it.split("</code-").next());
                let marks = code.filter(|code| code.contains(&quote)).unwrap_or(prompt);
                marks.contains(&format!("+    {quote}")) && !shows(&format!("    guard_{name}()"))
            }
        };
        let severity = if shows(&format!("    soften_{name}()")) { "suggestion" } else { "" };
        let severity = if quote.starts_with("return") { severity } else { "" };
        json!({"id": id, "action": if holds { "keep" } else { "drop" }, "severity": severity, "reason": "Traced."})
    };
    Reply::json(json!({"decisions": Value::from_iter((1..).zip(&candidates).map(decide))}))
}

fn function(name: &str, random: &mut Rng) -> String {
    let before = ["pass", "pass", "guard_N()", "soften_N()"][random.usize(..4)];
    let work = ["sum", "divide", "divide", "store"][random.usize(..4)];
    let last = if work == "sum" { "return 0".into() } else { format!("return {work}(items_N)") };
    let middle: String = (0..7).map(|step| format!("    step_N({step})\n")).collect();
    format!("def work_N(items_N):\n    {before}\n{middle}    {last}\n").replace('N', name)
}

/// Changes one thing in the work tree.
fn edit(repo: &Repo, random: &mut Rng, is_on_main: bool) {
    let (file, index) = (random.usize(..FILES), random.usize(..FUNCTIONS));
    let (path, name) = (format!("f{file}.py"), format!("{file}_{index}"));
    let mut blocks: Vec<String> = repo.read(&path).split("# --\n").map(String::from).collect();
    match random.usize(..8) {
        0 => {
            let check = ["validate()", "pass"][random.usize(..2)];
            return repo.write("store.py", format!("def store(items):\n    {check}\n"));
        }
        1..=3 if is_on_main => {
            return repo.write(format!("call_{name}.py"), format!("work_{name}([])\n"));
        }
        1 => return drop(fs::remove_file(repo.root.join(format!("call_{name}.py")))),
        2 => blocks[index].clear(),
        3 => blocks[index] = blocks[index].replace(&format!("guard_{name}()"), "pass"),
        _ => blocks[index] = function(&name, random),
    }
    repo.write(path, blocks.join("# --\n"));
}

fn step(repo: &Repo, random: &mut Rng, last_report: &Value) -> &'static str {
    let dismissals = repo.root.join(".swarm-review/dismissals.toml");
    match (random.usize(..12), last_report["findings"][0]["id"].as_str()) {
        (0 | 1, _) => {
            repo.git(&["checkout", "-q", "main"]);
            edit(repo, random, true);
            repo.commit("Theirs", &[]);
            if !repo.try_git(&["rebase", "-q", "-Xtheirs", "main", "change"]).status.success() {
                repo.git(&["rebase", "--abort"]);
            }
            "rebase"
        }
        (2, _) => {
            edit(repo, random, false);
            repo.git(&["add", "-A"]);
            repo.git(&["commit", "-q", "--amend", "--allow-empty", "-m", "Amended"]);
            "amend"
        }
        (3, _) => {
            repo.try_git(&["revert", "--no-edit", "HEAD"]);
            "revert"
        }
        (4, Some(id)) => {
            repo.run(&["dismiss", id, "--reason", "Accepted."]).exits(0);
            "dismiss"
        }
        (5, _) if fs::remove_file(dismissals).is_ok() => "undismiss",
        _ => {
            edit(repo, random, false);
            repo.commit("Mine", &[]);
            "commit"
        }
    }
}

fn outcome(report: &Value) -> (Value, BTreeSet<String>) {
    let findings = report["findings"].as_array().unwrap().iter();
    (
        report["verdict"].clone(),
        findings.map(|it| format!("{} {}", it["severity"], it["title"])).collect(),
    )
}

fn run(seed: u64) {
    let (repo, random) = (Repo::empty(), &mut Rng::with_seed(seed));
    for file in 0..FILES {
        let functions = (0..FUNCTIONS).map(|index| function(&format!("{file}_{index}"), random));
        repo.write(format!("f{file}.py"), Vec::from_iter(functions).join("# --\n"));
    }
    repo.write(".git/info/exclude", ".swarm-review/\n");
    repo.commit("Base", &[("store.py", "def store(items):\n    validate()\n")]);
    repo.git(&["checkout", "-qb", "change"]);
    repo.commit("Begin", &[("begin.py", "begun = 1\n")]);
    let model = Provider::start(|request| match request.role.as_str() {
        "coordinator" => judge_as_shown(request),
        _ => review_as_shown(request),
    });
    let (cache, aside) = (repo.root.join(".git/swarm-review/cache"), repo.home().join("cache"));
    let (mut report, mut verdicts) = (Value::Null, BTreeSet::new());
    for number in 0..STEPS {
        let what = step(&repo, random, &report);
        let review = || repo.review(&model, &["main...HEAD", "-r", "quality"]).json();
        report = review();
        // The review afresh must neither read the cache nor leave anything in it.
        let _ = fs::rename(&cache, &aside);
        let afresh = review();
        let _ = fs::remove_dir_all(&cache).and_then(|()| fs::rename(&aside, &cache));
        assert_eq!(outcome(&report), outcome(&afresh), "seed {seed}, step {number}: {what}");
        verdicts.insert(report["verdict"].to_string());
    }
    assert_eq!(verdicts.len(), 2, "seed {seed} tells little: {verdicts:?}");
}

#[test]
fn the_cache_and_a_review_afresh_agree_over_500_steps() {
    std::thread::scope(|scope| (1..=5).for_each(|seed| drop(scope.spawn(move || run(seed)))));
}
