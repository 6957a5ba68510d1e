//! Choosing providers and models, what each wire sends and counts, and budgets.

#[cfg(unix)]
mod agents;
#[cfg(unix)]
mod command;
mod gateways;
mod local;
#[cfg(target_os = "linux")]
mod real_agents;
mod sdk;

use serde_json::{Value, json};

use crate::support::provider::{KEY, Wire};
use crate::support::*;

fn review(repo: &Repo, model: &Provider, wire: Wire, args: &[&str]) -> Run {
    let args = [&["--format", "json", "--no-cache"], args].concat();
    Run::of(repo.command(&args).envs(model.speaking(wire)))
}

/// A dry run with these key variables set. It sends nothing.
fn plan(repo: &Repo, keys: &[&str], args: &str) -> Run {
    let args: Vec<&str> = "--dry-run -f json".split(' ').chain(args.split_whitespace()).collect();
    Run::of(repo.command(&args).envs(keys.iter().map(|name| (name, KEY))))
}

fn counting(fresh: u64, cached: u64, text: u64, reasoning: u64) -> Provider {
    Provider::start(move |request| {
        answer(request, Vec::new()).usage(fresh, cached, text, reasoning)
    })
}

#[track_caller]
fn assert_cost(usage: &Value, dollars: f64) {
    assert!((usage["cost"].as_f64().unwrap() - dollars).abs() < 1e-9, "{usage}");
}

#[test]
fn the_list_shows_which_keys_are_set_but_not_their_values() {
    let run = Run::of(Repo::empty().command(&["providers"]).env("GROQ_API_KEY", KEY)).exits(0);
    let set: Vec<&str> = run.stdout.lines().filter(|line| line.contains("(set)")).collect();
    assert!(matches!(set[..], [line] if line.starts_with("groq ")), "{set:?}");
    assert!(run.stdout.contains("DEEPSEEK_API_KEY") && !run.stdout.contains(KEY));
}

#[test]
fn every_listed_provider_sends_its_key_and_gets_an_answer() {
    let repo = Repo::with_bug();
    let list = repo.run(&["providers"]).stdout;
    // Only those with a key: the others are programs, which may really be installed.
    for row in list.lines().skip(1).filter(|row| row.contains('_')) {
        let words: Vec<&str> = row.split_whitespace().collect();
        let (model, url) = (quiet_model(), "--base-url");
        let args = ["--provider", words[0], "-m", "mock", url, &model.url()];
        Run::of(repo.command(&args).env(words[1], KEY)).exits(0);
        let headers = &model.requests()[0].headers;
        assert_eq!(headers.values().filter(|value| value.contains(KEY)).count(), 1, "{row}");
    }
}

#[test]
fn keys_and_names_choose_the_model() {
    let repo = Repo::with_bug();
    let (deepseek, router, groq) = ("DEEPSEEK_API_KEY", "OPENROUTER_API_KEY", "GROQ_API_KEY");
    #[rustfmt::skip]
    let cases = [
        (&[deepseek, "HF_TOKEN", "ANTHROPIC_AUTH_TOKEN"][..], "", "deepseek", "deepseek-flash"),
        (&["MOONSHOT_API_KEY"], "", "moonshotai", "kimi-k2.7-code"),
        (&[deepseek], "-m deepseek-v4-flash", "deepseek", "deepseek-v4-flash"),
        (&[deepseek], "-m ollama/qwen3", "ollama", "qwen3"),
        (&[], "-m anthropic/claude-haiku-5-5", "anthropic", "claude-haiku-5-5"),
        (&[router], "-m deepseek/v4", "openrouter", "deepseek/v4"),
        (&[router], "-m openrouter/auto", "openrouter", "openrouter/auto"),
        (&[router, deepseek], "-m deepseek/v4", "deepseek", "v4"),
        (&[router, deepseek], "-m openrouter/deepseek/v4", "openrouter", "deepseek/v4"),
        (&[router, deepseek], "--provider openrouter -m deepseek/v4", "openrouter", "deepseek/v4"),
        (&[groq], "-m groq/llama", "groq", "llama"),
        (&[groq], "-m openai/gpt-oss-20b", "groq", "openai/gpt-oss-20b"),
    ];
    for (keys, args, provider, model) in cases {
        let config = &plan(&repo, keys, args).exits(0).json()["config"];
        assert_eq!([&config["provider"], &config["model"]], [provider, model], "{keys:?} {args}");
    }
}

#[test]
fn a_choice_that_cannot_work_says_what_to_type() {
    let repo = Repo::with_bug();
    let both = ["OPENAI_API_KEY", "GEMINI_API_KEY"];
    plan(&repo, &both, "").fails_with(&["--provider openai", "--provider google"]);
    for (args, words) in [
        ("--provider antropic", "`anthropic`"),
        ("--provider openai-codex", "OAuth"),
        ("--provider ollama", "--model"),
        ("--provider openai-compatible -m x", "--base-url"),
        ("--provider vllm -m x --base-url localhost:8000", "not an HTTP URL"),
        ("--provider azure -m x", "AZURE_OPENAI_RESOURCE_NAME"),
        ("--provider command", "--command"),
    ] {
        plan(&repo, &[], args).fails_with(&[words]);
    }
}

#[test]
fn a_missing_or_damaged_key_is_an_error_before_any_request() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    for (key, words) in [("", "no key"), ("first\nsecond", "line break")] {
        let mut command = repo.command(&[]);
        command.envs(model.speaking(Wire::Chat)).env("DEEPSEEK_API_KEY", key);
        Run::of(&mut command).fails_with(&["DEEPSEEK_API_KEY", words]);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn a_key_goes_to_another_machines_url_only_if_its_provider_is_named() {
    let (repo, url) = (Repo::with_bug(), "--base-url https://models.invalid/v1");
    for model in ["-m x", "-m openai/x"] {
        let run = plan(&repo, &["OPENAI_API_KEY"], &format!("{url} {model}"));
        run.fails_with(&["OPENAI_API_KEY is not sent", "--provider openai"]);
    }
    plan(&repo, &["OPENAI_API_KEY"], &format!("{url} --provider openai")).exits(0);
}

#[test]
fn each_role_has_its_own_model_and_each_key_stays_with_its_provider() {
    let (repo, main, other) = (Repo::with_bug(), careful_model("warning"), quiet_model());
    repo.user_settings("[roles]\nsecurity = 'azure/strong'\ncoordinator = 'deepseek-v4-pro'");
    let mut command = repo.command(&["--risk-tier", "lite"]);
    command.envs(main.speaking(Wire::Chat));
    command.env("AZURE_OPENAI_BASE_URL", other.url());
    Run::of(command.env("AZURE_OPENAI_API_KEY", "the-other-providers")).exits(0);

    let seen = |provider: &Provider, header: &str| -> Value {
        let row = |r: &Request| json!([r.role, r.body["model"], r.headers.get(header)]);
        provider.requests().iter().map(row).collect()
    };
    let bearer = format!("Bearer {KEY}");
    assert_eq!(
        seen(&main, "authorization"),
        json!([
            ["reviewer:quality", "deepseek-flash", bearer],
            ["coordinator", "deepseek-v4-pro", bearer]
        ])
    );
    assert_eq!(
        seen(&other, "api-key"),
        json!([["reviewer:security", "strong", "the-other-providers"]])
    );
    assert!(!format!("{:?}", other.requests()).contains(KEY));
}

#[test]
fn a_redirect_is_followed_only_within_the_host() {
    let (repo, elsewhere) = (Repo::with_bug(), quiet_model());
    for wire in Wire::ALL {
        let url = elsewhere.url();
        let model = Provider::start(move |_| Reply::status(307, "").header("Location", &url));
        assert!(review(&repo, &model, wire, &[]).exits(3).stdout.contains("another host"));
    }
    assert!(elsewhere.requests().is_empty());

    let moved = Provider::start(|request| match request.path.strip_prefix("/v1") {
        Some(rest) => Reply::status(308, "").header("Location", &format!("/v2{rest}")),
        None => answer(request, Vec::new()),
    });
    review(&repo, &moved, Wire::Chat, &[]).exits(0);
}

#[test]
fn each_wire_enforces_the_schema_marks_the_prefix_and_maps_the_thinking_level() {
    let repo = Repo::with_bug();
    #[rustfmt::skip]
    let cases = [
        (Wire::Chat, "off", "/thinking/type", json!("disabled")),
        (Wire::Chat, "minimal", "/reasoning_effort", json!("low")),
        (Wire::Chat, "low", "/response_format", json!({"type": "json_object"})),
        (Wire::Responses, "off", "/reasoning/effort", json!("low")),
        (Wire::Responses, "high", "/reasoning/effort", json!("high")),
        (Wire::Responses, "low", "/store", json!(false)),
        (Wire::Responses, "low", "/text/format/schema/type", json!("object")),
        (Wire::Responses, "low", "/input/0/content/0/prompt_cache_breakpoint/mode", json!("explicit")),
        (Wire::Anthropic, "off", "/output_config/effort", json!("low")),
        (Wire::Anthropic, "high", "/thinking/type", json!("adaptive")),
        (Wire::Anthropic, "low", "/output_config/format/schema/type", json!("object")),
        (Wire::Anthropic, "low", "/messages/0/content/0/cache_control/type", json!("ephemeral")),
        (Wire::Gemini, "high", "/generationConfig/thinkingConfig/thinkingLevel", json!("HIGH")),
        (Wire::Gemini, "low", "/generationConfig/responseJsonSchema/type", json!("object")),
    ];
    for (wire, level, pointer, expected) in cases {
        let model = quiet_model();
        review(&repo, &model, wire, &["--thinking-level", level]).exits(0);
        let body = &model.requests()[0].body;
        assert_eq!(body.pointer(pointer), Some(&expected), "{wire:?} {pointer}");
    }
}

#[test]
fn each_wire_counts_fresh_cached_and_reasoning_tokens() {
    let repo = Repo::with_bug();
    for (wire, dollars) in Wire::ALL.into_iter().zip([0.004_56, 0.034, 0.034, 0.051]) {
        let model = counting(10_000, 20_000, 200, 1000);
        let usage = &review(&repo, &model, wire, &[]).exits(0).json()["totalUsage"];
        let counts = ["inputTokens", "cacheReadTokens", "outputTokens", "reasoningTokens"];
        assert_eq!(counts.map(|name| &usage[name]), [10_000, 20_000, 1200, 1000], "{wire:?}");
        assert_cost(usage, dollars);
    }
}

#[test]
fn an_unknown_price_is_unknown_until_the_settings_give_it() {
    let (repo, model) = (Repo::with_bug(), counting(200_000, 0, 1000, 0));
    let usage = |name| {
        review(&repo, &model, Wire::Anthropic, &["-m", name]).exits(0).json()["totalUsage"].take()
    };
    assert!(usage("new")["cost"].is_null());
    assert_cost(&usage("claude-haiku-5-5"), 5.0 * 0.0205);
    repo.user_settings("[models.'anthropic/new']\ninput = 1.0\noutput = 10.0");
    assert_cost(&usage("new"), 0.21);
    repo.user_settings("[models.new]\ninput = -1.0\noutput = 10.0");
    review(&repo, &model, Wire::Anthropic, &["-m", "new"]).fails_with(&["impossible price"]);
}

#[test]
fn a_reply_that_is_not_streamed_or_starts_with_a_byte_order_mark_is_read() {
    let repo = Repo::with_bug();
    let text = r#"{"findings": []}"#;
    let chat = json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]});
    for (wire, body) in [
        (Wire::Chat, format!("\n\n{chat}")),
        (Wire::Chat, format!("\u{feff}data: {chat}\r\n")),
        (Wire::Responses, json!({"object": "response", "status": "completed", "output": [{"content": [{"type": "output_text", "text": text}]}]}).to_string()),
        (Wire::Anthropic, json!({"type": "message", "content": [{"text": text}], "stop_reason": "end_turn"}).to_string()),
        (Wire::Gemini, json!([{"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]}]).to_string()),
    ] {
        let model = Provider::start(move |_| Reply::status(200, &body));
        review(&repo, &model, wire, &[]).exits(0);
    }
}

#[test]
fn a_spent_budget_stops_the_review_as_incomplete() {
    let repo = Repo::with_bug();
    for budget in [["--max-cost", "0.10"], ["--token-budget", "100000"]] {
        let model = counting(5000, 0, 100_000, 0);
        let args = [&budget[..], &["--risk-tier", "full", "--concurrency", "1"]].concat();
        let run = review(&repo, &model, Wire::Chat, &args).exits(3);
        assert_eq!(run.json()["verdict"], "incomplete");
        assert!(run.stdout.contains(budget[0]), "{}", run.stdout);
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn a_cost_limit_that_cannot_be_kept_is_an_error() {
    let repo = Repo::with_bug();
    plan(&repo, &[], "-m deepseek/new --max-cost 1").fails_with(&["price of deepseek/new"]);
    for limit in ["NaN", "-1"] {
        plan(&repo, &[], &format!("--provider deepseek --max-cost={limit}"))
            .fails_with(&["max-cost"]);
    }
}

#[test]
fn the_session_log_has_each_request_and_reply_with_its_source() {
    let (repo, model) = (Repo::with_bug(), careful_model("warning"));
    repo.review(&model, &["--session-log", "log.jsonl"]).exits(0);
    let log = repo.read("log.jsonl");
    let lines: Value =
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(
        column(&lines, "source"),
        json!(["quality", "quality", "coordinator", "coordinator"])
    );
    assert_eq!(column(&lines, "type"), json!(["request", "reply", "request", "reply"]));
    assert!(lines[0]["shared"].as_str().unwrap().contains(BUG));
    assert_eq!(lines[1]["usage"]["requests"], 1);
}
