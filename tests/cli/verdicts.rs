//! Tiers, verdicts, exit codes and the JSON's keys.

use serde_json::json;

use crate::support::*;

fn with_findings(severities: &[&str]) -> (Repo, Provider) {
    let findings = (1..)
        .zip(severities)
        .map(|(n, severity)| finding(severity, "a.py", &format!("a_{n} = compute({n})")));
    (Repo::with_change(&[], &[("a.py", &lines("a", 5))]), model_finding(findings.collect()))
}

#[test]
fn the_findings_decide_the_verdict_and_fail_on_the_exit_code() {
    for (severities, verdict, codes) in [
        (&[][..], "approved", [0, 0, 0]),
        (&["suggestion"; 4], "approved", [0, 0, 0]),
        (&["warning"; 2], "approved_with_comments", [0, 0, 0]),
        (&["warning"; 3], "minor_issues", [1, 0, 0]),
        (&["critical"], "significant_concerns", [2, 2, 0]),
    ] {
        let (repo, model) = with_findings(severities);
        assert_eq!(repo.review(&model, &[]).exits(codes[0]).json()["verdict"], verdict);
        repo.review(&model, &["--fail-on", "significant"]).exits(codes[1]);
        repo.review(&model, &["--fail-on", "never"]).exits(codes[2]);
    }
}

#[test]
fn fail_on_never_hides_an_unfinished_review() {
    let model = Provider::start(|request| match request.role.as_str() {
        "reviewer:security" => Reply::text("Looks fine to me."),
        _ => answer(request, vec![finding("critical", "stats.py", BUG)]),
    });
    let repo = Repo::with_bug();
    let report = repo.review(&model, &["--risk-tier", "lite"]).exits(2).json();
    assert_eq!(report["complete"], false);
    assert_eq!(report["files"][0]["status"], "failed");
    repo.review(&model, &["--risk-tier", "lite", "--fail-on", "never"])
        .fails_with(&["security did not finish"]);
}

#[test]
fn size_and_sensitive_paths_pick_the_reviewers() {
    let all = json!(["quality", "security", "performance"]);
    for (path, count, tier, reviewers) in [
        ("a.py", 10, "trivial", json!(["quality"])),
        ("a.py", 11, "lite", json!(["quality", "security"])),
        ("a.py", 100, "lite", json!(["quality", "security"])),
        ("a.py", 101, "full", all.clone()),
        ("src/auth.ts", 1, "full", all.clone()),
        ("JWTAuthService.java", 1, "full", all.clone()),
        ("crypto/box.go", 1, "full", all.clone()),
        (".github/workflows/ci.yml", 1, "full", all.clone()),
        ("author.rs", 1, "trivial", json!(["quality"])),
        ("tokenizer.rs", 1, "trivial", json!(["quality"])),
    ] {
        let repo = Repo::with_change(
            &[],
            &[(path, &lines("a", count)), ("Cargo.lock", &lines("noise", 500))],
        );
        let report = repo.review(&quiet_model(), &[]).exits(0).json();
        assert_eq!(
            (&report["riskTier"], column(&report["reviewers"], "reviewer")),
            (&json!(tier), reviewers),
            "{path} {count}"
        );
    }
}

#[test]
fn more_than_twenty_files_are_a_full_review() {
    let repo = Repo::with_change(&[], &[]);
    (0..21).for_each(|n| repo.write(format!("f{n}.py"), ""));
    repo.commit("Many", &[]);
    assert_eq!(repo.review(&quiet_model(), &[]).json()["riskTier"], "full");
}

#[test]
fn an_empty_change_is_approved_without_a_request() {
    let (repo, model) = (Repo::with_change(&[("a.py", "a\n")], &[]), quiet_model());
    assert!(repo.run_with(&model, &[]).exits(0).stdout.contains("empty"));
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn the_json_keeps_the_keys_that_programs_read() {
    let report = Repo::with_bug().review(&careful_model("warning"), &[]).exits(0).json();
    for (object, keys) in [
        (
            &report,
            "verdict summary riskTier durationMs config findings reviewers totalUsage complete files dropped",
        ),
        (
            &report["findings"][0],
            "id severity category title description file line endLine codeSnippet recommendation patch",
        ),
        (&report["reviewers"][0], "reviewer findings model usage durationMs error"),
        (&report["totalUsage"], "inputTokens outputTokens cacheReadTokens cacheWriteTokens cost"),
        (&report["files"][0], "path status reason"),
    ] {
        keys.split(' ').for_each(|key| assert!(object.get(key).is_some(), "no {key} in {object}"));
    }
    assert_eq!(report["totalUsage"]["cost"], json!(null));
}

#[test]
fn concurrency_bounds_the_requests_in_flight() {
    for bound in [1, 2] {
        let model = Provider::start(|request| {
            answer(request, Vec::new()).after(std::time::Duration::from_millis(30))
        });
        Repo::with_bug()
            .review(&model, &["--risk-tier", "full", "--concurrency", &bound.to_string()])
            .exits(0);
        assert_eq!(model.requests().len(), 3);
        assert!(model.most_in_flight() <= bound);
    }
}
