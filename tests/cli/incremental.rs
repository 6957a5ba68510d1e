//! Nothing is paid for twice, and nothing goes unread for having been read before.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const BRANCH: &[&str] = &["main...HEAD"];

/// The report of one more review, and the requests that it took.
fn again(repo: &Repo, model: &Provider, args: &[&str]) -> (Value, Vec<Request>) {
    let before = model.requests().len();
    (repo.review(model, args).json(), model.requests().split_off(before))
}

fn cache(repo: &Repo) -> Vec<std::path::PathBuf> {
    repo.root
        .join(".git/swarm-review/cache")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_unchanged_change_costs_no_request() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    let (first, _) = again(&repo, &model, BRANCH);
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    for args in [BRANCH, &["HEAD~1"], &["main...HEAD", "-c", "../linked"]] {
        let (report, requests) = again(&repo, &model, args);
        assert_eq!((requests.len(), &report["verdict"]), (0, &first["verdict"]), "{args:?}");
        assert_eq!(report["findings"][0]["id"], first["findings"][0]["id"]);
    }
}

#[test]
fn other_terms_or_no_cache_review_afresh() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    again(&repo, &model, &[]);
    for args in [
        &["--no-cache"][..],
        &["-m", "other"],
        &["--thinking-level", "high"],
        &["--instructions", "More."],
        &["--intent", "Else."],
        &["--per-file"],
    ] {
        assert_eq!(again(&repo, &model, args).1.len(), 1, "{args:?}");
    }
    again(&repo, &model, &[]);
    repo.write("REVIEW.md", "A new rule.\n");
    assert_eq!(again(&repo, &model, &[]).1.len(), 1);
}

#[test]
fn a_push_sends_only_its_edits_and_carries_the_findings() {
    let (repo, model) = (Repo::with_bug(), careful_model("warning"));
    repo.commit("More", &[("b.py", &lines("b", 40))]);
    let (first, _) = again(&repo, &model, BRANCH);
    repo.commit("Push", &[("b.py", &(lines("b", 40) + "pushed = 1\n"))]);
    let (report, requests) = again(&repo, &model, BRANCH);
    assert_eq!(requests.len(), 2);
    let prompt = &requests[0].prompt;
    assert!(
        prompt.contains("41+pushed = 1")
            && prompt.contains("stats.py +2 -1")
            && !prompt.contains("b_1 =")
            && !prompt.contains("sum(items)")
    );
    assert_eq!(
        json!([report["verdict"], report["findings"][0]["status"]]),
        json!(["approved_with_comments", "open"])
    );

    repo.commit("Move it down", &[("stats.py", &format!("import os\n{}", repo.read("stats.py")))]);
    let (report, requests) = again(&repo, &model, BRANCH);
    assert_eq!(
        json!([report["findings"][0]["id"], report["findings"][0]["line"]]),
        json!([first["findings"][0]["id"], 4])
    );
    assert_eq!(requests.last().unwrap().role, "coordinator");

    repo.commit("Fix", &[("stats.py", &repo.read("stats.py").replace(BUG, "return safe(total)"))]);
    let (report, _) = again(&repo, &model, BRANCH);
    assert_eq!(
        json!([report["verdict"], report["fixed"][0]["id"]]),
        json!(["approved", first["findings"][0]["id"]])
    );
}

#[test]
fn uncommitted_work_is_reviewed_incrementally_too() {
    let (repo, model) = (Repo::with_change(&[("a.py", "")], &[]), quiet_model());
    repo.write("a.py", lines("a", 9));
    again(&repo, &model, &["HEAD"]);
    repo.write("a.py", lines("a", 10));
    let (_, requests) = again(&repo, &model, &["HEAD"]);
    assert!(requests[0].prompt.contains("10+a_10") && !requests[0].prompt.contains("a_1 ="));
}

#[test]
fn taking_back_a_guard_is_reviewed() {
    for second in ["run()\nlog()\n", "run()\n"] {
        let (repo, model) = (
            Repo::with_change(
                &[("a.py", "run()\n")],
                &[("a.py", "guard()\nrun()\nlog()\n"), ("b.py", "b\n")],
            ),
            quiet_model(),
        );
        again(&repo, &model, BRANCH);
        repo.commit("Withdraw", &[("a.py", second)]);
        assert!(again(&repo, &model, BRANCH).1[0].prompt.contains("\n-guard()\n"));
        assert_eq!(again(&repo, &model, BRANCH).1.len(), 0);
    }
}

#[test]
fn a_reviewer_that_the_tier_brings_in_reads_everything() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", &lines("a", 8))]), quiet_model());
    again(&repo, &model, BRANCH);
    repo.commit("Grow", &[("b.py", &lines("b", 8))]);
    let (_, requests) = again(&repo, &model, BRANCH);
    assert_eq!(requests.len(), 2);
    requests.iter().for_each(|request| {
        assert_eq!(request.prompt.contains("a_1 ="), request.role == "reviewer:security")
    });
}

#[test]
fn after_a_rebase_only_files_with_a_new_base_are_read() {
    let (repo, model) = (Repo::with_bug(), careful_model("warning"));
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Shared", &[("shared.py", &lines("s", 20))]);
    repo.git(&["rebase", "-q", "main", "change"]);
    repo.commit("Edit", &[("shared.py", &(lines("s", 20) + "mine = 1\n"))]);
    again(&repo, &model, BRANCH);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Theirs", &[("shared.py", &format!("theirs = 1\n{}", lines("s", 20)))]);
    repo.git(&["rebase", "-q", "main", "change"]);
    let (report, requests) = again(&repo, &model, BRANCH);
    assert_eq!(report["findings"][0]["status"], "open");
    assert_eq!(
        requests.iter().map(|request| request.role.as_str()).collect::<Vec<_>>(),
        ["reviewer:quality", "coordinator"]
    );
    assert!(requests[0].prompt.contains("22+mine") && !requests[0].prompt.contains("sum(items)"));
}

#[test]
fn another_change_inherits_nothing() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    repo.review(&model, &[]).exits(2);
    repo.commit("Next", &[("next.py", "a\n")]);
    let (report, requests) = again(&repo, &model, &["HEAD~1"]);
    assert_eq!((requests.len(), &report["verdict"]), (1, &json!("approved")));
    for checkout in [&["-b", "other"][..], &["--detach"]] {
        repo.git(&[&["checkout", "-q"], checkout, &["main"]].concat());
        repo.commit("Other", &[("other.py", checkout[0])]);
        let (report, requests) = again(&repo, &model, BRANCH);
        assert_eq!(json!([report["findings"], report["fixed"]]), json!([[], []]));
        assert!(!requests[0].prompt.contains("stats.py"));
    }
}

#[test]
fn a_result_is_void_once_the_code_that_was_looked_up_changes() {
    let repo = Repo::with_change(&[("lib.py", "limit = 1\n")], &[("a.py", "use(limit)\n")]);
    let model = Provider::start(|request| {
        match request.turn == 0 && request.prompt.contains("+use(limit)") {
            true => Reply::json(json!({"lookups": [{"kind": "read", "path": "lib.py"}]})),
            false => answer(request, Vec::new()),
        }
    });
    again(&repo, &model, BRANCH);
    repo.commit("Unrelated", &[("b.py", "b\n")]);
    assert!(!again(&repo, &model, BRANCH).1[0].prompt.contains("use(limit)"));
    repo.commit("Related", &[("lib.py", "limit = 0\n")]);
    assert!(again(&repo, &model, BRANCH).1[0].prompt.contains("use(limit)"));
}

#[test]
fn a_fix_in_another_file_is_noticed() {
    for severity in ["critical", "warning"] {
        let repo = Repo::with_bug();
        let model = Provider::start(move |request| {
            match (request.role.as_str(), request.prompt.contains("caller.py")) {
                ("coordinator", true) => Reply::json(
                    json!({"decisions": [{"id": 1, "action": "drop", "reason": "The caller checks now."}]}),
                ),
                (_, true) => {
                    let open = request
                        .prompt
                        .lines()
                        .find_map(|line| line.split_once(" stats.py:3"))
                        .unwrap()
                        .0;
                    Reply::json(
                        json!({"findings": [], "recheck": if severity == "warning" { vec![open] } else { vec![] }}),
                    )
                }
                _ => answer(request, vec![finding(severity, "stats.py", BUG)]),
            }
        });
        again(&repo, &model, BRANCH);
        repo.commit("Fix", &[("caller.py", "if items: mean(items)\n")]);
        let (report, _) = again(&repo, &model, BRANCH);
        assert_eq!(
            json!([report["verdict"], report["fixed"][0]["status"]]),
            json!(["approved", "fixed"])
        );
    }
}

#[test]
fn only_what_failed_is_repeated() {
    for failing in ["reviewer:security", "coordinator"] {
        let is_down = Arc::new(AtomicBool::new(true));
        let down = Arc::clone(&is_down);
        let model = Provider::start(move |request| match request.role.as_str() {
            role if role == failing && down.load(Ordering::SeqCst) => Reply::text("Sorry."),
            "reviewer:quality" => answer(request, vec![finding("warning", "stats.py", BUG)]),
            _ => answer(request, Vec::new()),
        });
        let (repo, full) = (Repo::with_bug(), &["--risk-tier", "full"]);
        repo.review(&model, full).exits(3);
        repo.review(&model, full).exits(3);
        is_down.store(false, Ordering::SeqCst);
        let (report, requests) = again(&repo, &model, full);
        assert_eq!(
            requests.iter().map(|request| request.role.as_str()).collect::<Vec<_>>(),
            [failing]
        );
        assert_eq!(report["verdict"], "approved_with_comments");
    }
}

#[test]
fn asking_for_other_reviewers_sets_findings_aside_without_losing_them() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    repo.review(&model, &[]).exits(2);
    repo.review(&model, &["-r", "security"]).exits(0);
    let (report, requests) = again(&repo, &model, &["-r", "security,quality"]);
    assert_eq!((requests.len(), &report["verdict"]), (0, &json!("significant_concerns")));
}

#[test]
fn a_damaged_entry_is_a_miss_and_parallel_runs_agree() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| repo.review(&model, &[]).exits(2))))
    });
    assert_eq!(again(&repo, &model, &[]).1.len(), 0);
    for entry in cache(&repo) {
        std::fs::write(
            &entry,
            std::fs::read_to_string(&entry).unwrap().replace("critical", "suggestion"),
        )
        .unwrap();
    }
    let (report, requests) = again(&repo, &model, &[]);
    assert_eq!((requests.len(), &report["verdict"]), (2, &json!("significant_concerns")));
}

#[test]
fn the_store_is_bounded_and_optional() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    repo.write(".git/swarm-review/cache/old", "");
    std::fs::File::create(&cache(&repo)[0]).unwrap().set_len(1 << 30).unwrap();
    repo.review(&model, &[]).exits(0);
    assert!(cache(&repo).iter().all(|entry| !entry.ends_with("old")));

    let blocked = Repo::with_bug();
    blocked.write(".git/swarm-review", "a file in the folder's place");
    assert!(blocked.review(&model, &[]).exits(0).stdout.contains("could not be stored"));
}

#[test]
fn reviewers_share_a_prefix_and_start_at_the_first_ones_first_token() {
    let pause = Duration::from_millis(150);
    let model = Provider::start(move |request| answer(request, Vec::new()).after(pause));
    Repo::with_change(&[], &[("a.py", &lines("a", 400))]).review(&model, &[]).exits(0);
    let requests = model.requests();
    let prefix = requests[0].prompt.split("Your brief, as").next().unwrap();
    assert!(prefix.contains("a_400") && requests.len() == 3);
    assert!(requests[1..].iter().all(|request| request.prompt.starts_with(prefix)
        && request.arrived >= requests[0].arrived + pause));
}

#[test]
fn a_finding_outlasts_a_failed_review_of_a_withdrawal() {
    let repo = Repo::with_change(
        &[("a.py", "use(limit)\n")],
        &[("a.py", "use(limit)\nlog()\n"), ("b.py", "limit = 0\n")],
    );
    let model = Provider::start(|request| {
        match request.role != "coordinator" && request.prompt.contains("\n-log()") {
            true => Reply::text("Sorry."),
            false => answer(request, vec![finding("critical", "a.py", "use(limit)")]),
        }
    });
    repo.review(&model, BRANCH).exits(2);
    repo.commit("Withdraw", &[("a.py", "use(limit)\n")]);
    repo.review(&model, BRANCH).exits(2);
    repo.review(&model, BRANCH).exits(2);
}

#[test]
fn a_dropped_candidate_returns_when_the_reason_for_dropping_it_goes() {
    let repo = Repo::with_change(&[("guard.py", "validate()\n")], &[("stats.py", BUG)]);
    let model = Provider::start(|request| match (request.role.as_str(), request.turn) {
        ("coordinator", 0) => {
            Reply::json(json!({"lookups": [{"kind": "read", "path": "guard.py"}]}))
        }
        ("coordinator", _) if request.prompt.contains("1 validate()") => {
            Reply::json(json!({"decisions": [{"id": 1, "action": "drop", "reason": "Validated."}]}))
        }
        _ => answer(
            request,
            Vec::from_iter(
                request.prompt.contains(BUG).then(|| finding("critical", "stats.py", BUG)),
            ),
        ),
    });
    repo.review(&model, BRANCH).exits(0);
    repo.commit("Unguard", &[("guard.py", "pass\n")]);
    assert_eq!(repo.review(&model, BRANCH).exits(2).json()["dropped"], json!([]));
}

#[test]
fn a_withdrawal_is_seen_through_a_rebase() {
    let base = lines("a", 20);
    let (repo, model) = (
        Repo::with_change(
            &[("a.py", &base)],
            &[("a.py", &format!("guard()\n{base}")), ("b.py", "b\n")],
        ),
        quiet_model(),
    );
    again(&repo, &model, BRANCH);
    repo.commit("Withdraw", &[("a.py", &base)]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Theirs", &[("a.py", &lines("a", 21))]);
    repo.git(&["rebase", "-q", "main", "change"]);
    assert!(again(&repo, &model, BRANCH).1[0].prompt.contains("\n-guard()\n"));
}

#[test]
fn a_carried_finding_stays_with_its_own_copy_of_the_code() {
    let source = "def safe():\n    run(x)\ndef bad():\n    run(x)\n";
    let repo = Repo::with_change(&[], &[("a.py", source)]);
    let found = json!({"title": "T", "file": "a.py", "line": 4, "codeSnippet": "run(x)"});
    let model = Provider::start(move |request| {
        answer(request, Vec::from_iter(request.prompt.contains("+def bad").then(|| found.clone())))
    });
    again(&repo, &model, BRANCH);
    repo.commit("Imports", &[("a.py", &format!("import a\nimport b\n{source}"))]);
    assert_eq!(again(&repo, &model, BRANCH).0["findings"][0]["line"], 6);
}

#[test]
fn findings_go_with_their_reviewer_and_with_a_path_that_is_now_ignored() {
    let (repo, reviewer) = (Repo::with_bug(), ".swarm-review/reviewers/own.md");
    let model = Provider::start(|request| {
        answer(
            request,
            Vec::from_iter(
                (request.role == "reviewer:own").then(|| finding("critical", "stats.py", BUG)),
            ),
        )
    });
    repo.commit("More", &[("b.py", "b\n")]);
    repo.write(reviewer, "Brief.");
    repo.review(&model, BRANCH).exits(2);
    std::fs::remove_file(repo.root.join(reviewer)).unwrap();
    repo.review(&model, BRANCH).exits(0);
    repo.write(reviewer, "Brief.");
    repo.write(".swarm-review/config.toml", "ignore = ['stats.py']");
    assert!(!repo.review(&model, BRANCH).exits(0).stdout.contains(BUG));
}

#[test]
fn a_finding_and_its_dismissal_follow_a_renamed_file() {
    let repo = Repo::with_change(&[], &[("a.py", "boom(1)\n")]);
    let model = Provider::start(|request| {
        answer(
            request,
            Vec::from_iter(
                request
                    .prompt
                    .contains("=== a.py (new")
                    .then(|| finding("critical", "a.py", "boom(1)")),
            ),
        )
    });
    let id = again(&repo, &model, BRANCH).0["findings"][0]["id"].clone();
    repo.git(&["mv", "a.py", "b.py"]);
    repo.git(&["commit", "-qm", "Rename"]);
    let report = again(&repo, &model, BRANCH).0;
    assert_eq!(
        json!([report["findings"][0]["id"], report["findings"][0]["file"]]),
        json!([id, "b.py"])
    );
    repo.run(&["dismiss", id.as_str().unwrap(), "--reason", "Fine."]).exits(0);
    repo.git(&["mv", "b.py", "c.py"]);
    repo.git(&["commit", "-qm", "Rename"]);
    repo.review(&model, BRANCH).exits(0);
}
