//! Passwords as real configuration and code spell them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::password;
use crate::support::*;

/// Files that begin with `=== name`. `§` stands for the password, and `{B}` for the same in Base64.
const FORMS: &str = include_str!("forms.txt");

#[test]
fn no_form_of_a_password_is_sent() {
    let passwords = [password(), ["Autumn", "Lake", "77!"].concat(), "quietriverstone".into()];
    for (password, line_end) in passwords.iter().zip(["\n", "\r\n", "\n"]) {
        let encoded = STANDARD.encode(password);
        let forms = FORMS.split("=== ").filter_map(|form| form.split_once('\n'));
        let file = |(index, (name, text)): (usize, (&str, &str))| {
            let text = text.replace('§', password).replace("{B}", &encoded);
            (format!("{index}/{name}"), text.replace('\n', line_end))
        };
        let files: Vec<_> = forms.enumerate().map(file).collect();
        let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
        let model = quiet_model();
        Repo::with_change(&[], &files).review(&model, &[]);
        let sent = model.sent();
        assert!(files.iter().all(|(path, _)| sent.contains(&format!("=== {path} (new file)"))));
        let is_leak = |line: &&str| line.contains(password) || line.contains(&encoded);
        assert_eq!(sent.lines().filter(is_leak).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn a_value_stays_hidden_where_its_name_is_out_of_sight() {
    let others: String = (0..9).map(|index| format!("  entry{index}: YWJj\n")).collect();
    let manifest = |value| format!("kind: Secret\nstringData:\n{others}  last: {value}\n");
    let repo = Repo::with_change(
        &[("app.yaml", &manifest("quietriverstone"))],
        &[("app.yaml", &manifest("loudmountainair"))],
    );
    let model = Provider::start(|request| match request.turn {
        0 => Reply::json(json!({"lookups": [
            {"kind": "read", "path": "app.yaml", "start": 12},
            {"kind": "read", "path": "app.yaml", "start": 12, "side": "old"},
            {"kind": "search", "query": "last:"},
        ]})),
        _ => answer(request, Vec::new()),
    });
    repo.review(&model, &[]).exits(0);
    let sent = model.sent();
    for shown in ["-  last: ", "12+  last: ", "12   last: "] {
        assert!(sent.contains(&format!("{shown}[masked:secret]")), "{shown} in {sent}");
    }
    assert!(!sent.contains("river") && !sent.contains("mountain"));
}
