//! A request that is turned down is put right, and the lesson lasts for the run.

use super::*;

fn complaint(status: u16, message: &str) -> Reply {
    Reply::status(status, &json!({"error": {"message": message}}).to_string())
}

fn review_at(repo: &Repo, model: &Provider, provider: &str, args: &[&str]) -> Run {
    let flags = ["--provider", provider, "--base-url", &model.url(), "-m", "new"];
    let mut command = command(repo, model, Wire::Chat, &[&flags, args].concat());
    Run::of(command.envs(["GROQ_API_KEY", "OPENROUTER_API_KEY"].map(|name| (name, KEY))))
}

/// Turns down the requests that `is_wrong`, which must be the first and no other.
#[track_caller]
fn assert_put_right_once(
    refusal: Reply,
    is_wrong: impl Fn(&Request) -> bool + Copy + Send + Sync + 'static,
    review: impl Fn(&Provider) -> Run,
) -> Vec<Request> {
    let model = Provider::start(move |request| match is_wrong(request) {
        true => refusal.clone(),
        false => truthful(request),
    });
    assert_found(review(&model));
    assert_eq!(model.requests().iter().map(is_wrong).collect::<Vec<_>>(), [true, false, false]);
    model.requests()
}

#[test]
fn the_system_text_moves_into_the_users_turn() {
    on_every_wire(|wire, repo| {
        let has_system = |Request { body, .. }: &Request| {
            let places = ["system", "instructions", "systemInstruction"];
            body["messages"][0]["role"] == "system" || places.iter().any(|it| !body[it].is_null())
        };
        for status in [400, 500] {
            let refusal = complaint(status, "System role not supported");
            let sent = assert_put_right_once(refusal, has_system, |it| review(repo, it, wire, &[]));
            assert!(sent[0].prompt.split_whitespace().eq(sent[1].prompt.split_whitespace()));
        }
    });
}

#[test]
fn the_cap_is_lowered_to_what_the_server_names() {
    let repo = Repo::with_bug();
    #[rustfmt::skip]
    let cases = [
        (402, "You requested up to 32000 tokens, but can only afford 12000.", 12_000),
        (413, "Request too large for model `new` on tokens per minute (TPM): Limit 8000, Requested 33500", 7000),
        (429, "Request too large for new on tokens per min (TPM): Limit 30000, Requested 33500.", 29_000),
        (400, "This model's maximum context length is 16384 tokens. However, you requested 33500 tokens", 15_400),
        (400, "input length and `max_tokens` exceed context limit: 1500 + 32000 > 20000", 19_000),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 1500 `inputs` tokens", 7200),
        (400, "max_tokens: 32000 > 8192, the most for new-20250101", 8192),
        (400, "The maxOutputTokens range is from 1 (inclusive) to 8193 (exclusive)", 8192),
    ];
    for (status, message, most) in cases {
        let is_wrong = move |request: &Request| cap(request).is_none_or(|cap| cap > most);
        let review = |model: &Provider| review_at(&repo, model, "openrouter", &[]);
        let sent = assert_put_right_once(complaint(status, message), is_wrong, review);
        assert!(cap(&sent[1]) > Some(most / 2), "{message}");
    }
}

#[test]
fn a_limit_that_no_request_fits_is_named() {
    let repo = Repo::with_bug();
    let upstream = json!({"error": {"message": "Provider returned error", "metadata": {"raw": "no such region"}}});
    for (reply, cause) in [
        (complaint(402, "You can only afford 40."), "no credit"),
        (complaint(413, "Request too large on tokens per minute (TPM): Limit 600"), "a minute"),
        (complaint(500, "Context size has been exceeded."), "too small a context"),
        (complaint(400, "It must include the anthropic-workspace-id header"), "WORKSPACE_ID"),
        (Reply::status(400, &upstream.to_string()), "no such region"),
    ] {
        let model = always(reply);
        assert_incomplete(review_at(&repo, &model, "groq", &[]), &[cause]);
        assert!(model.requests().len() <= 4, "{cause}");
    }
}

#[test]
fn a_raised_cap_that_is_refused_is_an_output_limit() {
    let model = Provider::start(|request| match cap(request) {
        Some(32_000) => all_clear().capped(),
        _ => complaint(400, "Invalid argument"),
    });
    assert_incomplete(review_at(&Repo::with_bug(), &model, "groq", &[]), &["output limit"]);
    assert_eq!(model.requests().iter().filter(|it| cap(it) != Some(32_000)).count(), 1);
}

#[test]
fn a_blank_reply_under_a_format_is_asked_for_without_one() {
    let repo = Repo::with_bug();
    let has_format = |request: &Request| request.body["response_format"].is_object();
    for provider in ["deepseek", "lmstudio"] {
        // The mock reasons before each text.
        let review = |model: &Provider| review_at(&repo, model, provider, &[]);
        assert_put_right_once(Reply::text(""), has_format, review);
        assert_incomplete(review(&always(Reply::text(" "))), &["empty reply"]);
    }
}

#[test]
fn an_aborted_reply_is_not_whole() {
    let choice = json!({"delta": {"content": r#"{"findings": []}"#}, "finish_reason": "aborted"});
    let aborted = Reply::status(200, &format!("data: {}\n\n", json!({"choices": [choice]})));
    assert_found(review(&Repo::with_bug(), &failing_first(vec![aborted]), Wire::Chat, &[]));
}

#[test]
fn a_refusal_goes_to_the_fallback_and_the_first_model_stays_in_use() {
    let (repo, model) = (Repo::with_bug(), failing_first(vec![Reply::refusal()]));
    repo.user_settings("fallbacks = ['spare']");
    assert_found(review(&repo, &model, Wire::Anthropic, &["-m", "first"]));
    let asked: Value = model.requests().iter().map(|it| it.body["model"].clone()).collect();
    assert_eq!(asked, json!(["first", "spare", "first"]));
}

#[test]
fn requests_that_crowd_one_context_go_one_at_a_time() {
    // The first three are held until all have come, and are turned down together.
    let (calls, all_here) = (AtomicUsize::new(0), std::sync::Barrier::new(3));
    let at_work = Mutex::new(());
    let model = Provider::start(move |request| {
        let crowded = complaint(500, "Context size has been exceeded.");
        if calls.fetch_add(1, SeqCst) < 3 {
            all_here.wait();
            return crowded;
        }
        let Ok(_alone) = at_work.try_lock() else { return crowded };
        std::thread::sleep(Duration::from_millis(20));
        truthful(request)
    });
    let run = review_at(&Repo::with_bug(), &model, "lmstudio", &ALL_REVIEWERS).exits(2);
    assert_eq!(run.json()["complete"], true);
    assert_eq!(model.requests().len(), 3 + 3 + 1);
}
