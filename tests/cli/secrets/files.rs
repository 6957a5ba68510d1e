//! Files of credentials, and keys that are public by design.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::json;

use super::titles;
use crate::support::*;

const STORE: &str = "0\u{2}\0\0\u{1}\u{2}\u{3}\u{4}\u{5}\u{6}";

fn key_body() -> String {
    ["SyB4mQ7xLw2Rt8Vb", "N5cYd7HfJ4sGa1PeU6o"].concat()
}

#[test]
fn a_committed_file_of_credentials_blocks() {
    let files = [
        (".git-credentials", "https://ann:teapot@git.internal\n"),
        (".htpasswd", "ann:$apr1$teapot$Jm2kQ0\n"),
        (".my.cnf", "[client]\npassword = teapot\n"),
        (".netrc", "machine git.internal\n  login ann\n  password teapot\n"),
        (".pgpass", "db:5432:shop:app:teapot\n"),
        ("_netrc", "machine git.internal login ann password teapot\r\n"),
        ("config/master.key", "9b74c9897bac770ffc029102a200c5de"),
        ("release.jks", STORE),
        ("signing.p12", STORE),
    ];
    let run = Repo::with_change(&[], &files).run(&["--offline", "-f", "json"]).exits(2);
    let findings = &run.json()["findings"];
    assert_eq!(column(findings, "file"), json!(files.map(|(path, _)| path)));
    assert_eq!(column(findings, "severity"), json!(files.map(|_| "critical")));
    assert!(!run.stdout.contains("teapot"));
}

#[test]
fn such_a_file_without_a_new_secret_does_not() {
    let files = [
        (".netrc", "machine git.internal login ann password ${TOKEN}\n"),
        (".pgpass", "# host:port:database:user:password\n"),
        (".docker/config.json", "{\"credsStore\": \"desktop\"}\n"),
        ("truststore.jks", STORE),
        ("app/debug.keystore", STORE),
    ];
    let repo = Repo::with_change(&[("old.p12", &STORE.repeat(2))], &files);
    repo.git(&["mv", "old.p12", "moved.p12"]);
    repo.commit("Move", &[]);
    assert_eq!(titles(&repo, 0), "[]");
}

#[test]
fn a_public_key_is_masked_and_does_not_block() {
    let (body, google) = (key_body(), format!("AIza{}", key_body()));
    let [header, claims] = [r#"{"alg":"HS256"}"#, r#"{"iss":"supabase","role":"anon"}"#]
        .map(|part| URL_SAFE_NO_PAD.encode(part));
    let files = [
        (
            "google-services.json",
            &*format!("{{\"api_key\": [{{\"current_key\": \"{google}\"}}]}}\n"),
        ),
        (
            "GoogleService-Info.plist",
            &format!("<key>API_KEY</key>\n<string>{google}</string>\n<key>GCM_SENDER_ID</key>\n"),
        ),
        ("web.js", &format!("start({{\n  apiKey: '{google}',\n  authDomain: domain,\n}});\n")),
        ("pay.js", &format!("Stripe('pk_live_{body}');\n")),
        ("db.js", &format!("createClient(url, '{header}.{claims}.{body}');\n")),
    ];
    let model = quiet_model();
    let report = Repo::with_change(&[], &files).review(&model, &[]).exits(0).json();
    assert_eq!(report["findings"], json!([]));
    assert!(model.sent().contains("Stripe('[masked:") && !model.sent().contains(&body));
}

#[test]
fn a_google_key_for_a_server_still_blocks() {
    let source = format!("authDomain = domain\nGEMINI_API_KEY = 'AIza{}'\n", key_body());
    assert!(titles(&Repo::with_change(&[], &[("a.py", &source)]), 2).contains("Google API key"));
}
