//! Secrets stay home, and the built-in checks.

mod files;
mod forms;
mod learning;

use serde_json::json;

use crate::support::*;

const ALLOW: &str = concat!("swarm-review", ":allow");

fn token() -> String {
    ["ghp", "_", "Zk3vQ9xLm2Rt8WbN", "5cYd7HfJ4sGa1PeU6oXi"].concat()
}

fn password() -> String {
    ["t7Kq", "9xVw", "2mZr"].concat()
}

fn titles(repo: &Repo, code: i32) -> String {
    column(&repo.run(&["--offline", "-f", "json"]).exits(code).json()["findings"], "title")
        .to_string()
}

#[test]
fn a_credential_leaves_by_no_way() {
    let (token, password) = (token(), password());
    let source = format!(
        "a = 1\nclient = Client('{token}')\nurl = 'postgres://app:{password}@db.internal/app'\ntoken = next_token()\n"
    );
    let repo = Repo::with_change(&[("other.py", &format!("old = '{token}'\n"))], &[]);
    repo.commit(&format!("Use {token}"), &[("a.py", &source)]);
    let echo = json!({"title": format!("Leaks {token}"), "file": "a.py", "codeSnippet": "token = next_token()"});
    let model = Provider::start(move |request| match request.turn {
        0 => Reply::json(
            json!({"lookups": [{"kind": "read", "path": "other.py"}, {"kind": "search", "query": "old ="}]}),
        ),
        _ => answer(request, vec![echo.clone()]),
    });
    let run = repo.review(&model, &["--session-log", "../log.jsonl"]).exits(2);
    let stored = repo
        .root
        .join(".git/swarm-review/cache")
        .read_dir()
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for text in [
        model.sent(),
        run.stdout.clone(),
        run.stderr.clone(),
        repo.read("../log.jsonl"),
        stored.collect(),
    ] {
        assert!(!text.contains(&token) && !text.contains(&password), "{text}");
    }
    assert!(
        model.sent().contains("2+client = Client('[masked:")
            && model.sent().contains("4+token = next_token()")
    );
    assert_eq!(run.json()["findings"][0]["line"], 2);
}

#[test]
fn the_lines_of_an_env_file_are_never_sent() {
    let env = format!("SERVICE_SALT={}\n", password());
    let repo = Repo::with_change(&[(".env", &env), ("a.py", "a\n")], &[]);
    repo.git(&["mv", ".env", "notes.cfg"]);
    repo.commit("Move", &[(".env.production", "HOST=inner-host\n")]);
    let model = Provider::start(|request| match request.turn {
        0 => Reply::json(json!({"lookups": [
            {"kind": "read", "path": ".env.production"},
            {"kind": "read", "path": ".env", "side": "old"},
            {"kind": "search", "query": "HOST="},
        ]})),
        _ => answer(request, Vec::new()),
    });
    let run = repo.review(&model, &[]);
    assert_eq!(column(&run.json()["files"], "status"), json!(["skipped", "skipped", "reviewed"]));
    assert!(!model.sent().contains(&password()) && !model.sent().contains("inner-host"));
}

#[test]
fn the_checks_run_on_noise_and_the_coordinator_cannot_drop_them() {
    let conflict = format!("{} HEAD\na\n=======\nb\n{} other\n", "<".repeat(7), ">".repeat(7));
    let repo = Repo::with_change(
        &[],
        &[
            ("a.min.js", &format!("t='{}'\n", token())),
            ("yarn.lock", &conflict),
            ("b.py", "x = 1 # \u{202e}\n"),
        ],
    );
    let model = Provider::start(|request| match request.role.as_str() {
        "coordinator" => Reply::json(
            json!({"decisions": (1..9).map(|id| json!({"id": id, "action": "drop", "reason": "No."})).collect::<Vec<_>>()}),
        ),
        _ => answer(request, vec![finding("warning", "b.py", "x = 1")]),
    });
    let report = repo.review(&model, &[]).exits(2).json();
    assert_eq!(column(&report["findings"], "file"), json!(["a.min.js", "b.py", "yarn.lock"]));
}

#[test]
fn what_was_there_before_raises_no_alarm() {
    let line = format!("t = '{}'\n", token());
    assert_eq!(
        titles(
            &Repo::with_change(&[("a.py", &line)], &[("a.py", &format!("if x:\n    {line}"))]),
            0
        ),
        "[]"
    );
}

#[test]
fn an_allow_marker_counts_only_once_it_is_in_the_base() {
    let (marker, line) = (format!("# {ALLOW}\n"), format!("t = '{}'\n", token()));
    let added = Repo::with_change(&[], &[("a.py", &format!("{} {marker}", line.trim()))]);
    assert_eq!(titles(&added, 0), r#"["The change exempts a line from the built-in checks"]"#);

    let (standing, model) = (
        Repo::with_change(&[("a.py", &marker)], &[("a.py", &format!("{marker}{line}"))]),
        quiet_model(),
    );
    assert_eq!(standing.review(&model, &[]).exits(0).json()["findings"], json!([]));
    assert!(!model.sent().contains(&token()));
}

#[test]
fn an_offline_report_says_that_no_model_read_the_change() {
    let model = quiet_model();
    assert!(
        Repo::with_bug()
            .run_with(&model, &["--offline"])
            .exits(0)
            .stdout
            .contains("No model read this change")
    );
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_copy_of_an_old_marker_or_alarm_is_new() {
    let marker = format!("# {ALLOW}\n");
    let copied = Repo::with_change(
        &[("a.py", &format!("{marker}a = 1\n"))],
        &[("a.py", &format!("{marker}a = 1\n{marker}t = '{}'\n", token()))],
    );
    assert!(titles(&copied, 0).contains("exempts"));
    let conflict = format!("{} HEAD\n", "<".repeat(7));
    let example = format!("```\n{conflict}```\n");
    assert!(
        titles(
            &Repo::with_change(&[("a.md", &example)], &[("a.md", &format!("{example}{conflict}"))]),
            2
        )
        .contains("conflict")
    );
}

#[test]
fn what_git_ignores_stays_home() {
    let line = "SIGNING=plum-otter-ladder-nine\n";
    let (repo, model) = (
        Repo::with_change(&[(".gitignore", ".env\nlocal.txt\n")], &[("notes.cfg", line)]),
        quiet_model(),
    );
    repo.write(".env", line);
    repo.write("local.txt", "Mine.");
    repo.review(&model, &[]).exits(0);
    assert!(!model.sent().contains("otter"));
    for path in ["local.txt", ".git/config"] {
        repo.write(".swarm-review/reviewers/own.md", format!("---\ninclude: {path}\n---\nBrief."));
        repo.run_with(&model, &[]).fails_with(&["git ignores it"]);
    }
}
