//! Edits that `git status` or `git add` passes over.

use serde_json::json;

use super::left_out::every_verdict_line_says;
use super::{paths, report};
use crate::support::*;

#[test]
fn hidden_edits_are_named_and_not_sent_until_the_remedy_is_followed() {
    for flag in ["assume-unchanged", "skip-worktree"] {
        let base = ["stats.py", "same.py", "gone.py", ".env"].map(|path| (path, "x = 1\n"));
        let repo = Repo::with_change(&base, &[("a.py", "a\n")]);
        repo.git(&["update-index", &format!("--{flag}"), "stats.py", "same.py", "gone.py", ".env"]);
        repo.write("same.py", "x = 1\n");
        repo.write(".env", "x = 2\n");
        assert_eq!(report(&repo, "main")["change"]["leftOut"], json!([]));

        repo.write("stats.py", format!("def mean(items):\n    {BUG}\n"));
        std::fs::remove_file(repo.root.join("gone.py")).unwrap();
        let words =
            format!("hidden edits to gone.py, stats.py (run `git update-index --no-{flag} FILE`)");
        every_verdict_line_says(&repo, &[], &words);
        for spec in ["main...HEAD", "staged", "unstaged"] {
            let left_out = &report(&repo, spec)["change"]["leftOut"];
            assert_eq!(column(left_out, "kind"), json!(["hidden"]), "{spec}");
        }
        let model = careful_model("critical");
        repo.review(&model, &["--untracked", "--no-cache"]).exits(0);
        assert!(!model.sent().contains(BUG));
        repo.git(&["update-index", &format!("--no-{flag}"), "stats.py"]);
        repo.review(&model, &[]).exits(2);
    }
}

#[test]
fn a_marked_file_is_compared_as_git_would_store_it() {
    let repo = Repo::with_change(&[(".gitattributes", "* text\n"), ("a.py", "a\n")], &[]);
    repo.git(&["config", "core.ignoreStat", "true"]);
    repo.git(&["update-index", "--assume-unchanged", "a.py"]);
    for (content, hidden) in [("a\r\n", json!([])), ("b\n", json!([["a.py"]]))] {
        repo.write("a.py", content);
        assert_eq!(column(&report(&repo, "HEAD")["change"]["leftOut"], "paths"), hidden);
    }
}

#[test]
fn a_sparse_checkouts_absent_files_are_no_edits_and_an_edit_outside_it_is_read() {
    for mode in ["--no-sparse-index", "--sparse-index", "--no-cone"] {
        let files = ["in/a.py", "out/b.py", "out/c.py", "far/d.py"].map(|path| (path, "x = 1\n"));
        let repo = Repo::with_change(&files, &[]);
        repo.git(&["sparse-checkout", "set", mode, "in"]);
        assert_eq!(report(&repo, "HEAD")["change"]["leftOut"], json!([]), "{mode}");
        repo.write("out/b.py", "x = 2\n");
        assert_eq!(paths(&repo, "HEAD"), json!(["out/b.py"]), "{mode}");

        repo.git(&["config", "sparse.expectFilesOutsideOfPatterns", "true"]);
        let left_out = &report(&repo, "HEAD")["change"]["leftOut"];
        assert_eq!(column(left_out, "paths"), json!([["out/b.py"]]), "{mode}");
    }
}
