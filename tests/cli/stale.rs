//! A stored answer is used only while its request would show the same, and "fixed" has to be earned.

mod differential;

use serde_json::json;

use crate::support::*;

const BRANCH: &[&str] = &["main...HEAD"];

/// Its reviewer raises [`BUG`] when that is added. Its coordinator answers with `decide`.
fn model_deciding(decide: fn(&Request) -> serde_json::Value) -> Provider {
    Provider::start(move |request| match request.role.as_str() {
        "coordinator" => Reply::json(json!({"decisions": decide(request)})),
        _ => {
            let is_added = request.prompt.contains(&format!("+    {BUG}"));
            answer(request, Vec::from_iter(is_added.then(|| finding("critical", "stats.py", BUG))))
        }
    })
}

#[test]
fn a_caller_that_the_base_gains_is_reviewed_after_a_rebase() {
    let repo =
        Repo::with_change(&[("db.py", "def load_user(id):\n    pass\n")], &[("db.py", "\n")]);
    let model = Provider::start(|request| {
        let is_called = request.prompt.contains("view.py:1 load_user(1)");
        answer(
            request,
            Vec::from_iter(is_called.then(|| finding("critical", "view.py", "load_user(1)"))),
        )
    });
    repo.review(&model, BRANCH).exits(0);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Call it", &[("view.py", "load_user(1)\n")]);
    repo.git(&["rebase", "-q", "main", "change"]);
    repo.review(&model, BRANCH).exits(2);
}

#[test]
fn what_was_dropped_or_lowered_for_a_guard_returns_when_the_guard_goes() {
    let dropping = model_deciding(|request| match request.prompt.contains("+guard()") {
        true => json!([{"id": 1, "action": "drop", "reason": "Guarded."}]),
        false => json!([{"id": 1, "action": "keep"}]),
    });
    let lowering = model_deciding(|request| match request.prompt.contains("+guard()") {
        true => json!([{"id": 1, "action": "keep", "severity": "suggestion"}]),
        false => json!([{"id": 1, "action": "keep"}]),
    });
    for model in [dropping, lowering] {
        let rest = format!("{}    {BUG}\n", lines("a", 8));
        let repo = Repo::with_change(&[], &[("stats.py", &format!("guard()\n{rest}"))]);
        repo.review(&model, BRANCH).exits(0);
        repo.commit("Unguard", &[("stats.py", &rest)]);
        repo.review(&model, BRANCH).exits(2);
    }
}

#[test]
fn a_review_that_was_told_of_a_dismissal_goes_with_it() {
    let model = Provider::start(|request| {
        let is_accepted = request.prompt.contains("The team has accepted");
        answer(
            request,
            Vec::from_iter((!is_accepted).then(|| finding("critical", "stats.py", BUG))),
        )
    });
    let repo = Repo::with_bug();
    let id = repo.review(&model, BRANCH).exits(2).json()["findings"][0]["id"].take();
    repo.run(&["dismiss", id.as_str().unwrap(), "--reason", "Never empty."]).exits(0);
    repo.review(&model, &["main...HEAD", "--no-cache"]).exits(0);
    std::fs::remove_file(repo.root.join(".swarm-review/dismissals.toml")).unwrap();
    repo.review(&model, BRANCH).exits(2);
}

#[test]
fn a_renamed_variable_and_a_silent_coordinator_fix_nothing() {
    let (repo, model) = (Repo::with_bug(), model_deciding(|_| json!([])));
    repo.review(&model, BRANCH).exits(2);
    repo.commit("Rename", &[("stats.py", &repo.read("stats.py").replace("total", "added"))]);
    for _ in 0..2 {
        let report = repo.review(&model, BRANCH).exits(2).json();
        assert_eq!(json!([report["findings"][0]["status"], report["fixed"]]), json!(["open", []]));
    }
}

#[test]
fn a_change_of_mind_is_no_fix_and_stays_in_sight() {
    let model = model_deciding(|request| match request.prompt.contains(", earlier") {
        true => json!([{"id": 1, "action": "drop", "reason": "On second thoughts, no."}]),
        false => json!([{"id": 1, "action": "keep"}]),
    });
    let repo = Repo::with_bug();
    repo.review(&model, BRANCH).exits(2);
    for push in ["b.py", "c.py"] {
        repo.commit("Unrelated", &[(push, "unrelated = 1\n")]);
        for _ in 0..2 {
            let report = repo.review(&model, BRANCH).exits(0).json();
            assert_eq!(report["fixed"], json!([]));
            assert_eq!(column(&report["dropped"], "reason"), json!(["On second thoughts, no."]));
        }
    }
}

#[test]
fn a_reworded_defect_is_shown_to_the_coordinator_wherever_it_has_moved() {
    let model = model_deciding(|request| {
        match request.prompt.contains("+    return added / ")
            || !request.candidates()[0].contains("is gone")
        {
            true => json!([]),
            false => json!([{"id": 1, "action": "drop", "reason": "There is no division."}]),
        }
    });
    let repo = Repo::with_bug();
    repo.review(&model, BRANCH).exits(2);
    let renamed = repo.read("stats.py").replace("total", "added");
    repo.commit("Move and rename", &[("stats.py", &(lines("a", 80) + &renamed))]);
    assert_eq!(repo.review(&model, BRANCH).exits(2).json()["fixed"], json!([]));
    let judged = model.requests().pop().unwrap();
    assert!(judged.role == "coordinator" && judged.prompt.contains("+    return added / "));
}
