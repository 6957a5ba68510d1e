//! Reviewers are given what they would ask for, and no code is sent or paid for twice.

use serde_json::{Value, json};

use crate::support::provider::{KEY, Wire};
use crate::support::*;

const BRANCH: &[&str] = &["main...HEAD", "-r", "quality"];

/// A function of 20 steps.
fn function(name: &str) -> String {
    format!("def {name}(items):\n{}    return items\n\n", lines(&format!("    {name}_step"), 20))
}

/// Its reviewer makes these look-ups, and then raises [`BUG`] if it is shown being added.
fn model_asking(lookups: Value) -> Provider {
    Provider::start(move |request| match request.turn {
        0 if request.role == "reviewer:quality" => Reply::json(json!({"lookups": lookups})),
        _ => {
            let sees_it = request.role == "reviewer:quality" && request.prompt.contains(BUG);
            answer(request, Vec::from_iter(sees_it.then(|| finding("warning", "stats.py", BUG))))
        }
    })
}

#[test]
fn an_edited_function_is_shown_whole_with_its_callers_and_what_it_newly_calls() {
    let before = function("other") + &function("sum_up");
    let after = before.replace("sum_up_step_10 = compute", "sum_up_step_10 = round_down");
    let repo = Repo::with_change(
        &[
            ("a.py", &before),
            ("math.py", "def round_down(x):\n    return x // 1\n\ndef unrelated():\n    pass\n"),
            ("view.py", "def page():\n    rows = load()\n    show(sum_up(rows))\n"),
            ("test_a.py", "sum_up(['in a test'])\n"),
        ],
        &[("a.py", &after)],
    );
    let model = quiet_model();
    repo.review(&model, BRANCH).exits(0);
    let sent = model.sent();
    for shown in ["sum_up_step_1 =", "sum_up_step_20 =", "rows = load()", "return x // 1"] {
        assert_eq!(sent.matches(shown).count(), 1, "{shown} in {sent}");
    }
    for left_out in ["other_step", "def unrelated", "in a test"] {
        assert!(!sent.contains(left_out), "{left_out} in {sent}");
    }
}

#[test]
fn a_name_that_two_files_define_is_not_guessed_at() {
    let definition = "def round_down(x):\n    return 'which one'\n";
    let repo = Repo::with_change(
        &[("one.py", definition), ("two.py", definition)],
        &[("a.py", "round_down(1)\n")],
    );
    let model = quiet_model();
    repo.review(&model, BRANCH).exits(0);
    assert!(!model.sent().contains("which one"));
}

#[test]
fn lookups_that_overlap_give_each_line_once() {
    let repo = Repo::with_change(&[("lib.py", &function("load"))], &[("a.py", &function("save"))]);
    let model = model_asking(json!([
        {"kind": "definition", "query": "load"},
        {"kind": "read", "path": "lib.py"},
        {"kind": "read", "path": "a.py"},
    ]));
    repo.review(&model, BRANCH).exits(0);
    let prompt = &model.requests()[1].prompt;
    assert_eq!(prompt.matches("load_step_7 =").count(), 1, "{prompt}");
    assert_eq!(prompt.matches("save_step_7 =").count(), 1, "{prompt}");
}

#[test]
fn the_coordinator_continues_the_reviewers_request_on_every_wire() {
    for wire in [Wire::Chat, Wire::Responses, Wire::Anthropic, Wire::Gemini] {
        let repo = Repo::with_bug();
        repo.commit("Library", &[("lib.py", &lines("limit", 300))]);
        let model = model_asking(json!([{"kind": "read", "path": "README.md"}]));
        Run::of(repo.command(BRANCH).envs(model.speaking(wire))).exits(0);
        let [_, reviewer, coordinator] = &model.requests()[..] else { panic!("{wire:?}") };
        assert!(coordinator.prompt.starts_with(&reviewer.prompt), "{wire:?}");
        assert_eq!(coordinator.prompt.matches("limit_7 =").count(), 1);
        assert!(coordinator.candidates()[0].contains("Fix: Guard against it."));
    }
}

/// These providers' caches begin with the schema, and Anthropic's reaches only as far as a mark.
#[test]
fn a_hosted_provider_gets_one_schema_and_a_mark_after_the_last_results() {
    for (provider, schema) in [
        ("anthropic", "/output_config"),
        ("openai", "/text"),
        ("openai-compatible", "/response_format"),
    ] {
        let model = model_asking(json!([{"kind": "read", "path": "stats.py"}]));
        let (repo, url) = (Repo::with_bug(), model.url());
        let mut command = repo.command(&["--provider", provider, "--base-url", &url, "-m", "mock"]);
        Run::of(command.envs([("ANTHROPIC_API_KEY", KEY), ("OPENAI_API_KEY", KEY)])).exits(0);
        let [first, _, last] = &model.requests()[..] else { panic!("{provider}") };
        assert!(first.body.pointer(schema).unwrap().to_string().contains("decisions"));
        assert_eq!(first.body.pointer(schema), last.body.pointer(schema));
        if provider == "anthropic" {
            let results = last.body["messages"][2].to_string();
            assert!(results.contains("<results-") && results.contains("cache_control"));
        }
    }
}

#[test]
fn the_coordinator_can_reword_a_finding() {
    let model = Provider::start(|request| match request.role.as_str() {
        "coordinator" => Reply::json(json!({"decisions": [
            {"id": 1, "action": "keep", "title": "No items", "description": "It divides by 0."},
        ]})),
        _ => answer(request, vec![finding("warning", "stats.py", BUG)]),
    });
    let found = &Repo::with_bug().review(&model, &[]).json()["findings"][0];
    assert_eq!([&found["title"], &found["description"]], ["No items", "It divides by 0."]);
}

#[test]
fn a_changed_lookup_brings_back_only_the_hunks_that_relied_on_it() {
    let library = "def limit():\n    return 1\n";
    let before = function("first") + &function("second");
    let after = (before.replace("first_step_9 = compute", "first_step_9 = limit"))
        .replace("second_step_9 = compute", "second_step_9 = other");
    let repo = Repo::with_change(&[("lib.py", library), ("a.py", &before)], &[("a.py", &after)]);
    let model = model_asking(json!([{"kind": "definition", "query": "limit"}]));
    repo.review(&model, BRANCH).exits(0);
    repo.commit("Lower the limit", &[("lib.py", &library.replace('1', "0"))]);
    repo.review(&model, BRANCH).exits(0);
    let prompt = &model.requests()[2].prompt;
    assert!(prompt.contains("+    return 0") && prompt.contains("+    first_step_9"), "{prompt}");
    assert!(!prompt.contains("second_step"), "{prompt}");
}

#[test]
fn a_push_is_shown_what_it_uses_of_an_earlier_one() {
    let repo = Repo::with_change(&[], &[("lib.py", "def load_user(id):\n    return None\n")]);
    let model = quiet_model();
    repo.review(&model, BRANCH).exits(0);
    repo.commit("Use it", &[("view.py", "print(load_user(1).name)\n")]);
    repo.review(&model, BRANCH).exits(0);
    assert!(model.requests()[1].prompt.contains("2     return None"));
}

#[test]
fn high_effort_asks_for_what_the_first_pass_missed() {
    let model = Provider::start(|request| {
        let is_second = request.prompt.contains("The first pass found:");
        answer(request, vec![finding("warning", "a.py", if is_second { "two()" } else { "one()" })])
    });
    let repo = Repo::with_change(&[], &[("a.py", "one()\n\ntwo()\n")]);
    let lines = |args: &[&str]| column(&repo.review(&model, args).json()["findings"], "line");
    assert_eq!(lines(&[]), json!([1]));
    assert_eq!(lines(&["--effort", "high"]), json!([1, 3]));
    assert!(model.sent().contains("a.py:1 Defect in `one()`"));
}

/// What is sent after `main` has gained these files and the change has been rebased.
fn sent_after_rebase(repo: &Repo, model: &Provider, files: &[(&str, &str)]) -> String {
    repo.review(model, BRANCH).exits(0);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Theirs", files);
    repo.git(&["rebase", "-q", "main", "change"]);
    let before = model.sent().len();
    repo.review(model, BRANCH).exits(0);
    model.sent().split_off(before)
}

#[test]
fn an_edit_next_to_a_call_that_was_shown_brings_the_function_back() {
    let caller = "def page():\n    user = load_user(1)\n    return str(user)\n";
    let repo = Repo::with_change(
        &[("db.py", "def load_user(id):\n    return find(id)\n"), ("view.py", caller)],
        &[("db.py", "def load_user(id):\n    return None\n")],
    );
    let edited = caller.replace("str(user)", "user.name");
    let sent = sent_after_rebase(&repo, &quiet_model(), &[("view.py", &edited)]);
    assert!(sent.contains("return user.name") && sent.contains("+    return None"), "{sent}");
}

#[test]
fn a_huge_difference_in_a_file_that_was_looked_up_is_not_sent() {
    let repo = Repo::with_change(&[("lib.py", &lines("old", 4_000))], &[("a.py", "old_1()\n")]);
    let model = model_asking(json!([{"kind": "read", "path": "lib.py"}]));
    let sent = sent_after_rebase(&repo, &model, &[("lib.py", &lines("new", 4_000))]);
    assert!(sent.contains("+old_1()") && !sent.contains("new_3000"));
}

#[test]
fn a_reviewer_of_some_paths_learns_of_edits_to_what_it_looked_up_elsewhere() {
    let reviewer =
        (".swarm-review/reviewers/sql.md", "---\npaths: ['*.sql']\n---\nFind lost data.");
    let lookups =
        [json!({"kind": "read", "path": "model.py"}), json!({"kind": "search", "query": "fax"})];
    for lookup in lookups {
        let repo =
            Repo::with_change(&[reviewer], &[("a.sql", "drop fax;\n"), ("model.py", "x = 1\n")]);
        let model = Provider::start(move |request| match request.turn {
            0 if request.role == "reviewer:sql" => Reply::json(json!({"lookups": [lookup]})),
            _ => answer(request, Vec::new()),
        });
        repo.review(&model, &["main...HEAD"]).exits(0);
        repo.commit("Use it", &[("model.py", "x = 1\ndef send(row):\n    return row.fax\n")]);
        repo.review(&model, &["main...HEAD"]).exits(0);
        let last = model.requests().into_iter().rfind(|it| it.role == "reviewer:sql").unwrap();
        assert!(last.prompt.contains("return row.fax"), "{}", last.prompt);
    }
}
