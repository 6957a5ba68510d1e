//! The bodies that we send, against the types of the makers' own SDKs. `tests/sdk/run` runs this.

use super::*;

/// Each wire, with models for each way in which it is told to think.
const MODELS: [(Wire, &str, &str); 6] = [
    (Wire::Chat, "openai-compatible", "mock"),
    (Wire::Responses, "openai", "gpt-6-luna"),
    (Wire::Anthropic, "anthropic", "claude-haiku-5-5"),
    (Wire::Anthropic, "anthropic", "claude-sonnet-4-5"),
    (Wire::Gemini, "google", "gemini-4-neon"),
    (Wire::Gemini, "google", "gemini-2.5-flash"),
];

#[test]
#[ignore = "needs Python with the makers' SDKs: run tests/sdk/run"]
fn request_bodies_fit_the_makers_types() {
    let repo = Repo::with_bug();
    let model = Provider::start(|request| match (request.role.as_str(), request.turn) {
        ("reviewer:quality", 0) => {
            let lookup = json!({"kind": "search", "query": "mean"});
            Reply::json(json!({"findings": [], "lookups": [lookup]}))
        }
        _ => answer(request, vec![finding("warning", "stats.py", BUG)]),
    });
    for (wire, provider, name) in MODELS {
        for level in ["off", "minimal", "low", "medium", "high"] {
            let names = ["--provider", provider, "--base-url", &model.url(), "-m", name];
            let args = [&names[..], &["--thinking-level", level]].concat();
            assert_eq!(review(&repo, &model, wire, &args).json()["complete"], true);
        }
    }
    assert!(model.requests().iter().any(|request| request.turn == 1));
    let row = |it: &Request| json!({"wire": format!("{:?}", it.wire), "body": it.body});
    repo.write("bodies.json", Value::from_iter(model.requests().iter().map(row)).to_string());

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/check.py");
    print!("{}", Run::of(repo.program("python3").args([script, "bodies.json"])).exits(0).stdout);
}
