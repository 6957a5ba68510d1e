//! A dismissal holds for its finding and hides no other.

use serde_json::json;

use crate::support::*;

const FILE: &str = ".swarm-review/dismissals.toml";

fn dismissed() -> (Repo, String) {
    let repo = Repo::with_bug();
    let id = repo.review(&careful_model("warning"), &["main"]).json()["findings"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    repo.run(&["dismiss", &id, "--reason", "Never \"empty\"."]).exits(0);
    (repo, id)
}

#[test]
fn a_dismissal_survives_moved_lines_and_new_wording() {
    let (repo, id) = dismissed();
    repo.write("stats.py", format!("import os\n\n{}", repo.read("stats.py")));
    let model = model_finding(vec![
        json!({"title": "Other words", "file": "stats.py", "codeSnippet": "total / len(items)"}),
    ]);
    let report = repo.review(&model, &["main", "--no-cache"]).json();
    assert_eq!(report["verdict"], "approved");
    assert_eq!(
        json!([report["dropped"][0]["id"], report["dropped"][0]["reason"]]),
        json!([id, "Never \"empty\"."])
    );
    assert!(model.requests()[0].prompt.contains("The team has accepted these"));
}

#[test]
fn a_dismissal_hides_nothing_worse_other_or_changed() {
    let (repo, _) = dismissed();
    let count = |model: &Provider, args: &[&str]| {
        repo.review(model, &[&["main", "--no-cache"], args].concat()).json()["findings"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(count(&careful_model("warning"), &[]), 0);
    assert_eq!(count(&careful_model("critical"), &[]), 1);
    assert_eq!(
        count(
            &Provider::start(|request| answer(request, vec![finding("warning", "stats.py", BUG)])),
            &["-r", "security"]
        ),
        1
    );

    let source = repo.read("stats.py");
    repo.write("stats.py", format!("def copy(items):\n    {BUG}\n\n{source}"));
    assert_eq!(
        count(
            &model_finding(vec![
                json!({"title": "Copy", "file": "stats.py", "line": 2, "codeSnippet": BUG})
            ]),
            &[]
        ),
        1
    );
    repo.write("stats.py", source.replace(BUG, &format!("{BUG} - 1")));
    assert_eq!(count(&careful_model("warning"), &[]), 1);
}

#[test]
fn in_ci_a_change_cannot_dismiss_its_own_finding() {
    let (repo, _) = dismissed();
    repo.commit("Dismiss", &[]);
    let run = Run::of(
        repo.command_with(&careful_model("warning"), &["main...HEAD", "-f", "json"])
            .env("CI", "true"),
    );
    assert_eq!(run.json()["verdict"], "approved_with_comments");
}

#[test]
fn the_file_keeps_comments_and_refuses_what_it_cannot_hold() {
    let (repo, id) = dismissed();
    repo.write(FILE, repo.read(FILE) + "# Ours.\n");
    repo.run(&["dismiss", &id, "--reason", "Again."]).exits(0);
    assert!(repo.read(FILE).contains("# Ours."));
    repo.run(&["dismiss", "00000000", "--reason", "Why."]).fails_with(&["00000000"]);
    repo.write(FILE, "version = 2\n");
    repo.run(&["--offline"]).fails_with(&["Upgrade"]);
}

#[test]
fn parallel_calls_lose_no_entry() {
    let (repo, id) = dismissed();
    std::fs::remove_dir_all(repo.root.join(".swarm-review")).unwrap();
    std::thread::scope(|scope| {
        for number in 0..40 {
            let (repo, id) = (&repo, &id);
            scope.spawn(move || {
                repo.run(&["dismiss", id, "--reason", &format!("{number}")]).exits(0)
            });
        }
    });
    assert_eq!(repo.read(FILE).matches("[[dismissal]]").count(), 40);
    repo.run(&["--offline"]).exits(0);
}

#[test]
fn an_entry_is_appended_in_the_files_own_line_endings() {
    let (repo, id) = dismissed();
    for (before, ending) in [
        ("\u{feff}# Décidé\r\nversion = 1\r\n\r\n\r\n", "\r\n"),
        ("# Décidé\rversion = 1\r", "\r"),
        ("version = 1 # No final newline  ", "\n"),
    ] {
        repo.write(FILE, before);
        for _ in 0..2 {
            repo.run(&["dismiss", &id, "--reason", "Jamais vide,\nà coup sûr."]).exits(0);
        }
        let after = repo.read(FILE);
        let added = after.strip_prefix(before).unwrap();
        assert_eq!(added.matches("[[dismissal]]").count(), 1);
        assert!(!added.replace(ending, "").contains(['\r', '\n']), "{added:?}");
        let report = repo.review(&careful_model("warning"), &["main"]).json();
        assert_eq!(report["dropped"][0]["reason"], "Jamais vide,\nà coup sûr.");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_refused_by_name() {
    let (repo, id) = dismissed();
    let utf16 = "\u{feff}version = 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [utf16, b"# D\xe9cid\xe9\nversion = 1\n".to_vec()] {
        repo.write(FILE, &file);
        repo.run(&["dismiss", &id, "--reason", "Why."]).fails_with(&[FILE, "not UTF-8"]);
        assert_eq!(std::fs::read(repo.root.join(FILE)).unwrap(), file);
    }
    repo.run(&["--offline"]).exits(0);
}

#[test]
fn a_dismissal_does_not_cover_new_code_on_the_next_line() {
    let (repo, _) = dismissed();
    let both = format!("{BUG}\n    drop_table()");
    repo.write("stats.py", repo.read("stats.py").replace(BUG, &both));
    let model = model_finding(vec![finding("warning", "stats.py", &both)]);
    assert_eq!(
        column(&repo.review(&model, &["main"]).json()["findings"], "severity"),
        json!(["warning"])
    );
}
