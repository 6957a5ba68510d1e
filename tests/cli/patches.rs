//! Patches are offered only when they are safe, and `git apply` takes them.

use serde_json::{Value, json};

use crate::support::*;

fn fix(file: &str, quote: &str, replacement: &str) -> Value {
    json!({"title": replacement, "file": file, "codeSnippet": quote, "replacement": replacement})
}

#[test]
fn patches_apply_together_whatever_the_line_endings() {
    let source = "def f(a):\n    b = a\n    c = b\n    return c";
    let repo = Repo::with_change(
        &[],
        &[("my file.py", source), ("é.py", "\u{feff}x = 0\r\ny = 1\r\nz = 2\r\n")],
    );
    let model = model_finding(vec![
        fix("my file.py", "b = a", "if a:\n    a += 1\nb = a"),
        fix("my file.py", "    b = a\n    c = b", "    c = a"),
        fix("my file.py", "    return c", "    return c + 1"),
        fix("é.py", "y = 1", "y = 3\nw = 4"),
    ]);
    repo.write("../fixes.patch", repo.run_with(&model, &["-f", "patch"]).stdout);
    repo.git(&["apply", "../fixes.patch"]);
    let patched = repo.read("my file.py");
    assert!(
        [
            "def f(a):\n    if a:\n        a += 1\n    b = a\n    c = b\n    return c + 1",
            "def f(a):\n    c = a\n    return c + 1"
        ]
        .contains(&&*patched),
        "{patched}"
    );
    assert_eq!(repo.read("é.py"), "\u{feff}x = 0\r\ny = 3\r\nw = 4\r\nz = 2\r\n");
}

#[test]
fn an_unsafe_patch_is_not_offered_but_its_finding_stays() {
    let password = ["t7Kq", "9xVw", "2mZr"].concat();
    let source = format!("total = price * count\n\n\nconnect(password=\"{password}\")\n");
    let repo = Repo::with_change(&[], &[("a.py", &source)]);
    for (quote, replacement, is_offered) in [
        ("total = price * count", "total = price", true),
        ("price * count", "price", false),
        ("total = price*count", "total = price", false),
        ("total = price * count", "total = (price", false),
        ("total = price * count", "total = price * count", false),
        ("total = price * count", "total = '[masked:password]'", false),
        ("total = price * count", "total = '\u{1b}[2J'", false),
        ("connect(password=\"[masked:password]\")", "connect()", false),
    ] {
        let model = model_finding(vec![fix("a.py", quote, replacement)]);
        let report = repo.review(&model, &[]).json();
        let finding = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["sources"][0] == "quality")
            .unwrap();
        assert_eq!(!finding["patch"].is_null(), is_offered, "{replacement}");
        assert!(!repo.run_with(&model, &["-f", "patch"]).stdout.contains(&password));
    }
}

#[test]
fn a_part_of_a_long_line_takes_no_patch() {
    let line = format!("select '{}';", "x".repeat(3_000));
    let repo = Repo::with_change(&[], &[("a.sql", &line)]);
    let model = model_finding(vec![fix("a.sql", &line[..2_000], "select 1;")]);
    assert_eq!(repo.review(&model, &[]).json()["findings"][0]["patch"], json!(null));
}
