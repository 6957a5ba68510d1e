//! Look-ups, the context that is given unasked, intent and rules.

use serde_json::{Value, json};

use crate::support::*;

/// What the reviewer is told when it asks for these.
fn results(repo: &Repo, lookups: Value) -> String {
    let model = Provider::start(move |request| match request.turn {
        0 => Reply::json(json!({"lookups": lookups})),
        _ => answer(request, Vec::new()),
    });
    repo.review(&model, &["main...change", "-r", "quality"]).exits(0);
    model.requests()[1].prompt.split_once("<results-").unwrap().1.to_owned()
}

fn first_prompt(repo: &Repo, args: &[&str]) -> String {
    let model = quiet_model();
    repo.review(&model, args).exits(0);
    model.requests()[0].prompt.clone()
}

#[test]
fn each_kind_of_lookup_reads_the_reviewed_tree() {
    let library =
        "import os\n\ndef retry(call):\n    return call()\n\ndef other():\n    retry_limit = 3\n";
    let repo = Repo::with_change(
        &[("lib.py", library), ("api.proto", "rpc retry (A);\n"), ("a.py", "before\n")],
        &[],
    );
    repo.commit("Tune the limit", &[("lib.py", &library.replace('3', "4"))]);
    repo.git(&["branch", "-f", "main"]);
    repo.commit("Change", &[("a.py", "after\n")]);
    repo.write("lib.py", "retry = 'only on the disk'\n");
    for (lookup, holds, lacks) in [
        (json!({"kind": "search", "query": "retry"}), "7     retry_limit = 4", "disk"),
        (
            json!({"kind": "search", "query": "retry", "word": true}),
            "=== api.proto\n1 rpc retry",
            "disk",
        ),
        (json!({"kind": "search", "query": "retry_l", "word": true}), "No match", "= 4"),
        (json!({"kind": "search", "query": "retry", "path": "api"}), "api.proto", "lib.py"),
        (
            json!({"kind": "read", "path": "lib.py", "start": 3, "end": 4}),
            "3 def retry(call):\n4     return call()\n",
            "import",
        ),
        (json!({"kind": "read", "path": "a.py", "side": "old"}), "1 before", "after"),
        (
            json!({"kind": "definition", "query": "lib.retry"}),
            "3 def retry(call):\n4     return call()\n",
            "other",
        ),
        (json!({"kind": "history", "path": "lib.py"}), "- Tune the limit", "Change"),
    ] {
        let text = results(&repo, json!([lookup]));
        assert!(text.contains(holds) && !text.contains(lacks), "{lookup}:\n{text}");
    }
}

#[cfg(unix)]
#[test]
fn a_bad_lookup_gets_an_error_and_nothing_from_outside() {
    let repo = Repo::with_change(
        &[(".swarm-review/config.toml", "ignore = ['private/']"), ("private/a.py", "kept_home\n")],
        &[],
    );
    repo.write("../outside.txt", "kept_home\n");
    std::os::unix::fs::symlink("../outside.txt", repo.root.join("link")).unwrap();
    repo.commit("Link", &[("a.py", "a\n")]);
    let outside = repo.home().join("outside.txt");
    let reads =
        ["../outside.txt", outside.to_str().unwrap(), "link", "private/a.py", ".git/config"]
            .map(|path| json!({"kind": "read", "path": path}));
    let text = results(
        &repo,
        json!(
            [
                &reads[..],
                &[
                    json!({"kind": "run"}),
                    json!({"kind": "search"}),
                    json!({"kind": "search", "query": "kept_h"})
                ]
            ]
            .concat()
        ),
    );
    assert_eq!(text.matches("Error: ").count(), 7, "{text}");
    assert!(!text.contains("kept_home"));
}

#[test]
fn a_long_result_says_that_it_is_cut() {
    let repo = Repo::with_change(&[("long.py", &lines("a", 1_000))], &[("a.py", "a\n")]);
    let text = results(
        &repo,
        json!([{"kind": "read", "path": "long.py"}, {"kind": "search", "query": "compute"}]),
    );
    assert!(
        text.contains("[cut: read on from line 301]")
            && text.contains("[cut: 960 more in this file]"),
        "{text}"
    );
}

#[test]
fn a_model_that_only_looks_things_up_is_stopped() {
    let model = Provider::start(|request| {
        let search =
            |index| json!({"kind": "search", "query": format!("x{}_{index}", request.turn)});
        Reply::json(json!({"findings": [], "lookups": Value::from_iter((0..20).map(search))}))
    });
    Repo::with_bug().review(&model, &[]).exits(3);
    assert_eq!(model.requests().len(), 4);
    assert_eq!(model.requests()[3].prompt.matches("## search x").count(), 16);
}

#[test]
fn the_coordinator_can_look_up_a_definition_and_drop_a_false_finding() {
    let repo =
        Repo::with_change(&[("lib.py", "def helper():\n    pass\n")], &[("a.py", "helper()\n")]);
    let model = Provider::start(|request| {
        match (request.role.as_str(), request.prompt.contains("1 def helper():")) {
            ("coordinator", false) => {
                Reply::json(json!({"lookups": [{"kind": "definition", "query": "helper"}]}))
            }
            ("coordinator", true) => Reply::json(
                json!({"decisions": [{"id": 1, "action": "drop", "reason": "It is defined."}]}),
            ),
            _ => answer(request, vec![finding("critical", "a.py", "helper()")]),
        }
    });
    assert_eq!(repo.review(&model, &[]).exits(0).json()["dropped"][0]["reason"], "It is defined.");
}

#[test]
fn remaining_mentions_of_a_renamed_or_changed_name_are_given() {
    let before = "def load_user(id):\n    pass\n\ndef save_user(\n    user,\n):\n    pass\n";
    let after =
        before.replace("load_user", "fetch_user").replace("    user,\n", "    user,\n    force,\n");
    let repo = Repo::with_change(
        &[("db.py", before), ("view.py", "x\nload_user(1)\nsave_user(u)\nload_users()\n")],
        &[("db.py", &after)],
    );
    let prompt = first_prompt(&repo, &[]);
    assert!(
        prompt.contains("view.py:2 load_user(1)")
            && prompt.contains("view.py:3 save_user(u)")
            && !prompt.contains("load_users"),
        "{prompt}"
    );
}

#[test]
fn a_file_that_usually_changes_along_is_named() {
    let repo = Repo::empty();
    for number in 0..6 {
        repo.commit(
            "Both",
            &[("model.py", &lines("a", number)), ("schema.sql", &lines("b", number))],
        );
    }
    repo.commit("Alone", &[("model.py", "alone\n")]);
    assert!(first_prompt(&repo, &[]).contains(
        "schema.sql is unchanged, though it changed in 5 of the last 5 commits to model.py"
    ));
}

#[test]
fn a_partial_clone_gives_less_context_and_says_so() {
    let origin = Repo::with_change(
        &[("in/a.py", "def load_user():\n"), ("out/b.py", "load_user()\n")],
        &[("in/a.py", "def fetch_user():\n")],
    );
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned(&["--filter=blob:none", "--sparse"]);
    let report = clone.review(&quiet_model(), &["HEAD^!"]).exits(0).json();
    assert!(
        report["notes"].to_string().contains("1 of 2 files were not searched"),
        "{}",
        report["notes"]
    );
}

#[test]
fn the_intent_comes_from_commits_a_flag_or_a_file() {
    let repo = Repo::with_bug();
    repo.commit("Only reword a comment", &[]);
    repo.write("../ticket.md", "\u{feff}From the\r\nticket\r\n");
    assert!(first_prompt(&repo, &["main...HEAD"]).contains("Change\n\nOnly reword a comment\n"));
    assert!(
        first_prompt(&repo, &["main...HEAD", "--intent", "From the flag"])
            .contains(">\nFrom the flag\n</")
    );
    assert!(
        first_prompt(&repo, &["main...HEAD", "--intent-file", "../ticket.md"])
            .contains(">\nFrom the\nticket\n</")
    );
}

#[test]
fn rules_apply_to_their_folder_and_only_a_real_one_is_quoted() {
    let long = "Be brief. ".repeat(5_000);
    let rules = [
        ("REVIEW.md", "Never *print*."),
        ("api/AGENTS.md", "Version each route."),
        ("ui/CLAUDE.md", "No inline styles."),
        ("api/coding-standards.md", &long),
    ];
    let repo = Repo::with_change(&rules, &[("api/a.py", "print(1)\nprint(2)\n")]);
    let broken =
        |code, rule| json!({"title": code, "file": "api/a.py", "codeSnippet": code, "rule": rule});
    let model = model_finding(vec![
        broken("print(1)", "Never print."),
        broken("print(2)", "A made-up rule."),
    ]);
    let report = repo.review(&model, &[]).json();
    assert_eq!(column(&report["findings"], "rule"), json!(["Never print.", null]));
    let prompt = &model.requests()[0].prompt;
    assert!(
        prompt.contains("Version each route.")
            && !prompt.contains("inline styles")
            && prompt.len() < 20_000
    );
    assert!(report["notes"].to_string().contains("api/coding-standards.md"));
}

#[test]
fn a_search_never_says_that_what_is_there_is_not() {
    let repo = Repo::with_change(
        &[("src/a.cs", "queue.Enqueue(job);\n"), ("src/b.cs", "stray\0 = Dequeue();\n")],
        &[("a.py", "a\n")],
    );
    for (lookup, holds) in [
        (json!({"query": ".Enqueue", "word": true}), "queue.Enqueue(job)"),
        (json!({"query": "Enqueue(", "word": true}), "queue.Enqueue(job)"),
        (json!({"query": "Enqueue", "path": "src/*.cs"}), "queue.Enqueue(job)"),
        (json!({"query": "Enqueue", "path": "/src"}), "queue.Enqueue(job)"),
        (json!({"query": "Dequeue"}), "Dequeue();"),
        (json!({"query": "Enq", "word": true}), "No match as a whole word"),
        (json!({"query": "Enqueue", "path": "a.py"}), "No match under that path"),
        (json!({"query": "gone", "side": "old"}), "this is the new side"),
    ] {
        let mut lookup = lookup;
        lookup["kind"] = "search".into();
        let text = results(&repo, json!([lookup]));
        assert!(text.contains(holds), "{lookup}:\n{text}");
    }
}
