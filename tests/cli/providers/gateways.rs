//! What stands between us and a model: gateways, proxies, and URLs from the settings.

use super::*;

const TOKEN: &str = "the-gateways-own-word";

#[test]
fn own_headers_and_body_fields_go_to_their_provider_alone_and_are_masked() {
    let repo = Repo::with_change(&[], &[("a.py", &format!("print('{TOKEN}')\n"))]);
    repo.user_settings(
        "[providers.deepseek]
        headers = { X-Gateway = 'Bearer ${GATEWAY}' }
        body = { user = '${GATEWAY}', stream_options = { extra = [1, true] } }",
    );
    let run = |model: &Provider, wire, token| {
        let mut command = repo.command(&["--no-cache"]);
        Run::of(command.envs(model.speaking(wire)).env("GATEWAY", token))
    };
    let model = quiet_model();
    run(&model, Wire::Chat, "").fails_with(&["needs GATEWAY"]);
    run(&model, Wire::Chat, TOKEN);
    let Request { headers, body, prompt, .. } = &model.requests()[0];
    assert_eq!(headers["x-gateway"], format!("Bearer {TOKEN}"));
    assert_eq!(body["user"], TOKEN);
    assert_eq!(body["stream_options"], json!({"include_usage": true, "extra": [1, true]}));
    assert!(!prompt.contains(TOKEN));

    let other = Provider::start(|_| Reply::status(401, &format!("{TOKEN} is revoked")));
    let said = format!("{:?}", run(&other, Wire::Anthropic, TOKEN));
    assert!(said.contains("is revoked") && !said.contains(TOKEN), "{said}");
    assert!(!format!("{:?}", other.requests()).contains(TOKEN));
}

#[test]
fn an_addition_that_cannot_work_is_named_and_never_dropped() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    for (settings, words) in [
        ("[providers.deepsek]", "`deepseek`"),
        ("[providers.deepseek]\nheaders = { 'a b' = 'c' }", "`a b`"),
        ("[providers.deepseek]\nbody = { messages = [] }", "`body.messages`"),
    ] {
        repo.user_settings(settings);
        review(&repo, &model, Wire::Chat, &[]).fails_with(&[words]);
    }
    repo.user_settings("[providers.deepseek]\nbody = { no_logging = true }");
    let model = Provider::start(|_| Reply::status(400, "Unknown field no_logging"));
    assert!(review(&repo, &model, Wire::Chat, &[]).exits(3).stdout.contains("no_logging"));
    assert!(model.requests().iter().all(|request| request.body["no_logging"] == true));
}

#[test]
fn anthropic_is_told_the_workspace() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    let mut command = repo.command(&[]);
    command.envs(model.speaking(Wire::Anthropic)).env("ANTHROPIC_WORKSPACE_ID", "wrkspc_1");
    Run::of(&mut command).exits(0);
    assert_eq!(model.requests()[0].headers["anthropic-workspace-id"], "wrkspc_1");
}

#[test]
fn a_url_with_no_provider_never_gets_the_key_of_one_named_above_it() {
    let (repo, model) = (Repo::with_bug(), quiet_model());
    let run = |args: &str, variables: &[(&str, &str)]| {
        let mut command = repo.command(&Vec::from_iter(args.split_whitespace()));
        Run::of(command.env("ANTHROPIC_API_KEY", KEY).envs(variables.iter().copied()))
    };
    let refused = ["ANTHROPIC_API_KEY is not sent"];
    run("--provider anthropic", &[("SWARM_REVIEW_BASE_URL", &model.url())]).fails_with(&refused);
    repo.user_settings(format!("base-url = '{}'", model.url()));
    run("--provider anthropic", &[]).fails_with(&refused);
    run("-m anthropic/x", &[]).fails_with(&refused);
    run("", &[("SWARM_REVIEW_PROVIDER", "anthropic")]).fails_with(&refused);
    run("--provider anthropic", &[("SWARM_REVIEW_PROVIDER", "anthropic")]).fails_with(&refused);
    run("--provider llama.cpp", &[]).exits(0);
    assert!(!format!("{:?}", model.requests()).contains(KEY));

    run(&format!("--provider anthropic --base-url {}", model.url()), &[]).exits(0);
    repo.user_settings(format!("provider = 'anthropic'\nbase-url = '{}'", model.url()));
    run("--provider anthropic -m x", &[]).exits(0);
}

fn through(proxy: &Provider, repo: &Repo, url: &str) -> Run {
    let mut command =
        repo.command(&["--no-cache", "--provider", "vllm", "-m", "x", "--base-url", url]);
    // Plain HTTP needs no certificates.
    command.envs(["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| (name, repo.home().join("none"))));
    let proxy = proxy.url().replace("/v1", "").replace("//", "//me:proxy-password@");
    Run::of(command.envs(["http_proxy", "ALL_PROXY"].map(|name| (name, &proxy))))
}

#[test]
fn loopback_goes_direct_and_other_hosts_through_the_proxy() {
    let (repo, model, proxy) = (Repo::with_bug(), quiet_model(), quiet_model());
    for host in ["127.0.0.1", "localhost"] {
        through(&proxy, &repo, &model.url().replace("127.0.0.1", host)).exits(0);
    }
    assert!(proxy.requests().is_empty() && proxy.inquiries().is_empty());
    through(&proxy, &repo, "http://models.invalid/v1").exits(0);
    assert_eq!([proxy.requests().len(), model.requests().len()], [1, 2]);
}

#[test]
fn a_proxys_failure_is_named_as_the_proxys() {
    let repo = Repo::with_bug();
    for status in [403, 407, 502] {
        let proxy = Provider::start(move |_| Reply::status(status, "<html>No way</html>"));
        let run = through(&proxy, &repo, "http://models.invalid/v1");
        assert!(!format!("{run:?}").contains("proxy-password"));
        run.fails_with(&["the proxy failed", &proxy.url().replace("/v1", "")]);
    }
}
