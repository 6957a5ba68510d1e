//! `--patch` reviews a diff or a series, and touches nothing.

use serde_json::json;

use crate::support::*;

/// On `main`, with the bug's diff in `../fix.diff`.
fn before_the_bug() -> Repo {
    let repo = Repo::with_bug();
    repo.write("../fix.diff", repo.git(&["diff", "main"]) + "\n");
    repo.git(&["checkout", "-q", "main"]);
    repo
}

fn patch_file(repo: &Repo) -> String {
    repo.home().join("fix.diff").to_str().unwrap().to_owned()
}

#[test]
fn a_diff_is_reviewed_however_it_was_saved_and_nothing_is_touched() {
    let repo = before_the_bug();
    let (file, diff) = (patch_file(&repo), repo.read("../fix.diff"));
    let state = || [repo.git(&["status", "--porcelain"]), repo.git(&["count-objects"])];
    let before = state();
    let windows = format!("\u{feff}{}", diff.replace('\n', "\r\n"));
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [diff.clone().into_bytes(), diff.trim_end().into(), windows.into(), utf_16] {
        repo.write(&file, content);
        let report = repo.review(&careful_model("critical"), &["--patch", &file]).exits(2).json();
        assert_eq!(report["change"]["description"], "A patch, against `HEAD`");
        assert_eq!(
            json!([report["findings"][0]["line"], report["change"]["head"]]),
            json!([3, null])
        );
    }
    assert_eq!(state(), before);
}

#[test]
fn a_diff_is_read_from_stdin_against_a_named_base() {
    let repo = before_the_bug();
    repo.git(&["checkout", "-q", "change"]);
    let (model, diff) =
        (careful_model("critical"), std::fs::File::open(patch_file(&repo)).unwrap());
    Run::of(repo.command_with(&model, &["main", "--patch", "-"]).stdin(diff)).exits(2);
}

#[test]
fn a_series_is_one_change_with_its_messages_as_the_intent() {
    let repo = Repo::with_change(&[("dos.py", "a = 1\r\n")], &[("a.py", "first = 1\n")]);
    repo.commit("Größer\n\nThe reason.", &[("a.py", "second = 2\n"), ("dos.py", "a = 2\r\n")]);
    let mut series = repo.program("git");
    let series = series.args(["format-patch", "--stdout", "--cover-letter", "main"]).output();
    repo.write("../fix.diff", series.unwrap().stdout);
    let model = quiet_model();
    repo.review(&model, &["main", "--patch", &patch_file(&repo)]).exits(0);
    let sent = model.sent();
    assert!(sent.contains("Größer\n\nThe reason.") && sent.contains("+a = 2"), "{sent}");
    assert!(sent.contains("+second = 2") && !sent.contains("first = 1"));
}

#[test]
fn a_patch_has_no_say_in_its_own_review() {
    let repo = Repo::with_bug();
    repo.commit("Relax", &[(".swarm-review/config.toml", "fail-on = 'never'\n")]);
    repo.write("../fix.diff", repo.git(&["diff", "main"]));
    repo.git(&["checkout", "-q", "main"]);
    repo.review(&careful_model("critical"), &["--patch", &patch_file(&repo)]).exits(2);
}

#[test]
fn a_patch_that_cannot_be_read_whole_is_an_error_that_says_why() {
    let repo = before_the_bug();
    let (file, diff) = (patch_file(&repo), repo.read("../fix.diff"));
    repo.run(&["change", "--offline", "--patch", &file])
        .fails_with(&["does not apply", "stats.py:"]);
    repo.run(&["main..change", "--offline", "--patch", &file]).fails_with(&["one commit"]);
    for (content, words) in [
        ("", "is empty"),
        ("Dear all,\n", "does not apply"),
        (&diff[..diff.len() - 45], "does not apply"),
        (&format!("{diff}Only in new: b.py\n"), "Only in new: b.py"),
        (&format!("{diff}Binary files a/b.py and b/b.py differ\n"), "does not hold"),
        (&format!("{diff}+os.system(cmd)\n"), "edited by hand"),
        (&format!("{diff}diff --cc b.py\n"), "does not hold"),
        (&diff.replace("stats.py", "../stats.py"), "does not apply"),
    ] {
        repo.write(&file, content);
        repo.run(&["--offline", "--patch", &file]).fails_with(&[words]);
    }
}

#[test]
fn a_patch_with_no_prefix_keeps_its_folders() {
    let repo = Repo::with_change(
        &[(".swarm-review/config.toml", "ignore = ['private/']")],
        &[("private/a.py", "kept_home = 1\n"), ("b.py", "b = 1\n")],
    );
    repo.write("../fix.diff", repo.git(&["diff", "--no-prefix", "main"]));
    let model = quiet_model();
    repo.review(&model, &["main", "--patch", &patch_file(&repo)]).exits(0);
    assert!(model.sent().contains("+b = 1") && !model.sent().contains("kept_home"));
}
