//! What a person could read in a reply is read, and nothing else passes for "no findings".

use serde_json::{Value, json};

use crate::support::*;

/// A critical finding on [`BUG`], without its braces.
const FIELDS: &str = r#""severity": "critical", "title": "Divides by zero", "file": "stats.py", "codeSnippet": "return total / len(items)""#;

/// In `reply`, `$F` stands for [`FIELDS`] and `$R` for the receipt.
fn review_with_reply(repo: &Repo, reply: &str) -> (Run, usize) {
    let reply = reply.replace("$F", FIELDS);
    let model = Provider::start(move |request| match request.role.as_str() {
        "coordinator" => answer(request, Vec::new()),
        _ => Reply::text(&reply.replace("$R", request.receipt().unwrap())).without_receipt(),
    });
    let run = repo.review(&model, &["--no-cache"]);
    (run, model.roles().iter().filter(|role| *role == "reviewer:quality").count())
}

#[test]
fn a_plain_finding_is_read_in_any_shape() {
    let repo = Repo::with_bug();
    // With a known context size, even a bare finding needs no receipt.
    repo.user_settings("[models.mock]\ncontext = 100000");
    let encoded = |text: &str| Value::from(text.replace("$F", FIELDS)).to_string();
    for reply in [
        r#"{"findings": [{$F},],}"#,
        "{ // one bug\n\"findings\": [ /* here */ {$F}]}",
        "{'findings': [{'severity': 'critical', 'title': 'Divides by zero', 'description': 'It's \"empty\"', 'rule': None}]}",
        r#"{findings: [{$F}]}"#,
        "{\"findings\": [{$F, \"description\": \"a\ttab and a\nnewline\"}]}",
        r#"{"findings": [{"description": "mean("a", "b") and d["k"] fail", $F}]}"#,
        r#"{"findings": [{"description": "the pattern \d+ in C:\users" $F}]}"#,
        r#"[{$F}]"#,
        r#"{$F}"#,
        r#"{"findings": {$F}}"#,
        r#"{"review": {"findings": [{$F}]}}"#,
        r#"{"Findings": [{"Severity": "Critical", "Title": "Divides by zero", "code_snippet": "total"}]}"#,
        r#"{"issues": [{$F}]}"#,
        r#"{"findings": [], "issues": [{$F}]}"#,
        r#"{"findings": [{$F}], "findings": []}"#,
        r#"{"findings": [null, {$F}]}"#,
        &encoded(r#"{"findings": [{$F}]}"#),
        &format!(r#"{{"findings": {}}}"#, encoded("[{$F}]")),
        &format!(r#"{{"findings": [{}]}}"#, encoded("{$F}")),
        r#"<thinking>So far {"findings": []}</thinking> {"findings": [{$F}]}"#,
        r#"A draft: {"findings": [{ </think> {"findings": [{$F}]}"#,
        r#"{"findings": [{$F, "description": "a </think> tag {"}]}"#,
        "See `if (x) {` and a[0].\n```json\n{\"findings\": [{$F}]}\n```\nOtherwise {\"findings\": []}.",
    ] {
        let (run, requests) = review_with_reply(&repo, reply);
        assert_eq!((run.code, requests), (2, 1), "{reply}\n{}", run.stdout);
        assert_eq!(column(&run.json()["findings"], "title"), json!(["Divides by zero"]), "{reply}");
    }
}

#[test]
fn an_empty_answer_counts_only_as_the_whole_reply() {
    let repo = Repo::with_bug();
    let empty = r#"{"receipt": "$R", "findings": []}"#;
    for reply in [
        "$E",
        "```json\n$E\n```",
        "<think>Is it {\"findings\": [{$F}]}? No.</think>\n$E",
        "No opening tag. </think> $E",
        r#"{"receipt": "$R", "lookups": [], "findings": [], "recheck": [], "note": null}"#,
    ] {
        let (run, requests) = review_with_reply(&repo, &reply.replace("$E", empty));
        assert_eq!((run.code, requests), (0, 1), "{reply}");
    }
    for reply in [
        "So far $E\n</think>\nThe division fails on an empty list.",
        "$E</think>",
        "<think>So far $E",
        "I cannot help with that.\n$E",
        "$E\nBut line 3 divides by zero.",
        r#"{"receipt": "$R", "findings": [], "summary": "Line 3 divides by zero."}"#,
        r#"{"receipt": "$R", "findings": [], "issues": ["Line 3 divides by zero."]}"#,
        r#"{"receipt": "$R", "findings": [], "error": "rate limited"}"#,
        r#"{"receipt": "$R", "findings": [] /* I was shown no diff */}"#,
        r#"{"receipt": "$R", "findings": ["a bug"]}"#,
        r#"{"receipt": "$R", "findings": [null]}"#,
        r#"{"receipt": "$R", "findings": null}"#,
        r#"{"receipt": "$R", "findings": "none"}"#,
        r#"{"receipt": "$R", "lookups": []}"#,
        "{}",
        "[]",
    ] {
        let (run, requests) = review_with_reply(&repo, &reply.replace("$E", empty));
        assert_eq!((run.code, requests), (3, 2), "{reply}");
    }
    let lookup =
        r#"{"receipt": "$R", "findings": [], "lookups": {"kind": "read", "path": "stats.py"}}"#;
    assert_eq!(review_with_reply(&repo, lookup).0.code, 3);
}

#[test]
fn what_was_left_open_is_never_closed() {
    let repo = Repo::with_bug();
    repo.user_settings("[models.mock]\ncontext = 100000");
    let mild = r#"{"severity": "suggestion", "title": "Mild"}"#;
    for reply in [
        r#"{"findings": [$M"#,
        r#"{"findings": [$M, {"title": "cut"#,
        r#"{"findings": [$M]"#,
        r#"[$M, {"sev"#,
        r#"[$M,"#,
        r#"$M {"sev"#,
        r#"{"findings": [$M]} {"findings": [{"title": "cut"#,
        r#"{"review": {"findings": [$M]}, "more": "cut"#,
        r#"{"findings": [$M, ...]}"#,
    ] {
        let (run, _) = review_with_reply(&repo, &reply.replace("$M", mild));
        assert_eq!(run.code, 3, "{reply}");
    }
}

#[test]
fn a_severity_on_another_scale_is_not_taken_for_a_milder_one() {
    let repo = Repo::with_bug();
    for (said, meant) in [
        (json!("**critical**"), "critical"),
        (json!("P0"), "critical"),
        (json!("🔴 High (data loss)"), "critical"),
        (json!("catastrophic"), "critical"),
        (json!(5), "critical"),
        (json!("non-critical"), "warning"),
        (json!(null), "warning"),
        (json!("[nit]"), "suggestion"),
    ] {
        let model = model_finding(vec![json!({"title": "T", "severity": said})]);
        let report = repo.review(&model, &["--no-cache"]).json();
        assert_eq!(report["findings"][0]["severity"], meant, "{said}");
    }
}

#[test]
fn findings_beside_lookups_outlast_a_final_answer_that_omits_them() {
    for last in [r#"{"findings": []}"#, "Sorry."] {
        let model = Provider::start(move |request| match (request.role.as_str(), request.turn) {
            ("coordinator", _) => answer(request, Vec::new()),
            (_, 0) => Reply::json(json!({
                "findings": [finding("critical", "stats.py", BUG)],
                "lookups": [{"kind": "search", "query": "mean"}],
            })),
            _ => Reply::text(last),
        });
        let report = Repo::with_bug().review(&model, &[]).exits(2).json();
        assert_eq!(report["complete"], last != "Sorry.");
    }
}

#[test]
fn every_format_shows_a_critical_that_was_lowered_or_dropped() {
    for action in ["keep", "drop"] {
        let decision =
            json!({"id": 1, "action": action, "severity": "suggestion", "reason": "Never empty."});
        let model = Provider::start(move |request| match request.role.as_str() {
            "coordinator" => Reply::json(json!({"decisions": [decision]})),
            _ => answer(request, vec![finding("critical", "stats.py", BUG)]),
        });
        let repo = Repo::with_bug();
        for format in ["text", "json", "markdown", "patch", "sarif", "github"] {
            let shown = repo.run_with(&model, &["-f", format]).exits(0).stdout;
            let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(shown.contains("Never empty.") && shown.contains("critical"), "{shown}");
        }
    }
}

/// Silently drops the start of a prompt that is over `limit` bytes, and reports no usage.
fn cutting_server(limit: usize) -> Provider {
    Provider::start(move |request| {
        let cut = request.prompt.ceil_char_boundary(request.prompt.len().saturating_sub(limit));
        let kept = Request { prompt: request.prompt[cut..].to_owned(), ..request.clone() };
        let found = kept.prompt.contains(BUG).then(|| finding("critical", "stats.py", BUG));
        let reply = match request.role.as_str() {
            "coordinator" => json!({"receipt": kept.receipt(), "decisions": []}),
            _ => json!({"receipt": kept.receipt(), "findings": Vec::from_iter(found)}),
        };
        Reply::json(reply).without_receipt().usage(0, 0, 0, 0)
    })
}

#[test]
fn a_prompt_that_the_server_cut_is_not_read() {
    let repo = Repo::with_change(&[], &[("stats.py", &format!("{BUG}\n{}", lines("a", 1_500)))]);
    let arguments = ["-r", "quality", "--no-cache"];
    for limit in [8_000, 20_000, 36_000] {
        repo.review(&cutting_server(limit), &arguments).fails_with(&["whole request", "`context`"]);
    }
    repo.review(&cutting_server(60_000), &arguments).exits(2);
    repo.user_settings("[models.mock]\ncontext = 5000");
    assert_eq!(repo.review(&cutting_server(20_000), &arguments).exits(2).json()["complete"], true);
}

#[test]
fn the_receipt_stands_only_before_the_diff_and_findings_outlast_its_absence() {
    let model = Provider::start(|request| match (request.role.as_str(), request.turn) {
        ("coordinator", _) => answer(request, Vec::new()),
        (_, 0) => {
            Reply::json(json!({"findings": [], "lookups": [{"kind": "search", "query": "x"}]}))
        }
        _ => answer(request, vec![finding("warning", "stats.py", BUG)]).without_receipt(),
    });
    let report = Repo::with_bug().review(&model, &[]).exits(3).json();
    assert_eq!(column(&report["findings"], "line"), json!([3]));
    for request in model.requests() {
        assert_eq!(request.prompt.matches(request.receipt().unwrap()).count(), 1);
    }
}
