//! The change that is meant when none is named.

use serde_json::{Value, json};

use super::left_out::every_verdict_line_says;
use super::paths;
use crate::support::*;

#[track_caller]
fn reviews(repo: &Repo, description: &str, files: &[&str]) {
    let report = repo.run(&["--offline", "-f", "json"]).exits(0).json();
    assert_eq!(report["change"]["description"], description);
    assert_eq!(column(&report["files"], "path"), json!(files));
}

fn move_main_on(repo: &Repo) {
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("A teammate's", &[("theirs.py", "theirs = 1\n")]);
    repo.git(&["checkout", "-q", "change"]);
}

#[test]
fn a_bug_two_commits_back_is_found() {
    let repo = Repo::with_bug();
    repo.commit("Second", &[("b.py", "b = 1\n")]);
    repo.commit("Third", &[("c.py", "c = 1\n")]);
    move_main_on(&repo);
    repo.write("c.py", "c = 2\n");
    let text = repo.run_with(&careful_model("critical"), &[]).exits(2).stdout;
    let header = "Change: Branch `change`: 3 commits and your uncommitted edits, against `main`\n";
    assert!(text.starts_with(header), "{text}");
    assert_eq!(paths(&repo, "main"), json!(["b.py", "c.py", "stats.py"]));
    assert_eq!(paths(&repo, "main..HEAD"), json!(["b.py", "c.py", "stats.py", "theirs.py"]));
}

#[test]
fn the_default_branch_is_compared_with_its_remote_and_else_the_last_commit_is_reviewed() {
    let origin = Repo::empty();
    origin.commit("First", &[("a.py", "a\n")]);
    origin.commit("Second", &[("b.py", "b\n")]);
    reviews(
        &origin,
        "The last commit, since the default branch has no remote to compare with",
        &["b.py"],
    );

    let clone = origin.cloned(&[]);
    clone.write("notes.txt", "To do\n");
    reviews(&clone, "The last commit, since nothing is new against `origin/main`", &["b.py"]);
    std::fs::remove_file(clone.root.join("notes.txt")).unwrap();
    clone.write("c.py", "c\n");
    reviews(&clone, "Branch `main`: your uncommitted edits, against `origin/main`", &["c.py"]);
    clone.commit("Third", &[]);
    clone.commit("Fourth", &[("d.py", "d\n")]);
    reviews(&clone, "Branch `main`: 2 commits, against `origin/main`", &["c.py", "d.py"]);

    origin.git(&["branch", "-m", "live"]);
    reviews(
        &origin,
        "The last commit, since there is no default branch to compare with",
        &["b.py"],
    );
}

#[test]
fn a_review_is_continued_across_commits_and_rebases_but_not_by_other_work() {
    let (repo, model) = (Repo::with_bug(), careful_model("warning"));
    let statuses = || -> Value {
        let report = repo.review(&model, &[]).exits(0).json();
        assert_eq!(report["fixed"], json!([]));
        column(&report["findings"], "status")
    };
    assert_eq!(statuses(), json!(["new"]));
    repo.commit("More", &[("more.py", "more = 1\n")]);
    assert_eq!(statuses(), json!(["open"]));
    move_main_on(&repo);
    repo.git(&["rebase", "-q", "main"]);
    assert_eq!(statuses(), json!(["open"]));

    for branch in ["other", "change"] {
        repo.git(&["checkout", "-qB", branch, "main"]);
        repo.commit("Unrelated", &[(&format!("{branch}.py"), "x = 1\n")]);
        assert_eq!(statuses(), json!([]), "{branch}");
    }
}

#[test]
fn the_last_commit_does_not_inherit_the_findings_of_stashed_work() {
    let origin = Repo::empty();
    origin.commit("First", &[("stats.py", "def mean(items):\n")]);
    origin.commit("Second", &[("stats.py", "def mean(items):\n    return 0\n")]);
    let (repo, model) = (origin.cloned(&[]), careful_model("critical"));
    repo.write("stats.py", format!("def mean(items):\n    {BUG}\n"));
    repo.review(&model, &[]).exits(2);
    repo.git(&["stash", "-q"]);
    assert_eq!(repo.review(&model, &[]).exits(0).json()["fixed"], json!([]));
}

/// The branch `change` has a bug and then something harmless. `main` is checked out.
fn with_buried_bug() -> Repo {
    let origin = Repo::with_bug();
    origin.commit("Harmless", &[("b.py", "b = 1\n")]);
    origin.git(&["checkout", "-q", "main"]);
    origin
}

#[test]
fn a_base_that_can_be_known_is_used() {
    let origin = with_buried_bug();
    for (flags, steps) in [
        ("", "merge origin/change; checkout --detach"),
        ("", "merge origin/change; checkout -b fresh"),
        ("-o up", "checkout change; branch -D main"),
        ("-o up", "checkout change; branch -D main; remote set-head up -d"),
        ("-o up", "branch --unset-upstream; merge up/change"),
        ("", "checkout change; remote remove origin; branch -m main develop"),
        ("", "checkout change; remote remove origin; branch -m main trunk"),
    ] {
        let repo = origin.cloned(&Vec::from_iter(flags.split_whitespace()));
        for step in steps.split("; ") {
            repo.git(&Vec::from_iter(step.split(' ')));
        }
        let report = repo.review(&careful_model("critical"), &[]).exits(2).json();
        assert_eq!(report["change"]["guessedBase"], Value::Null, "{steps}");
    }
}

#[test]
fn a_guessed_base_is_on_the_verdicts_line() {
    let origin = with_buried_bug();
    let single = origin.cloned(&["--single-branch", "-b", "change"]);
    every_verdict_line_says(&single, &[], "Only the last commit was read");
    let shallow = origin.cloned(&["--depth", "2", "-b", "change"]);
    every_verdict_line_says(&shallow, &[], "run `git fetch --unshallow` and name the base");

    single.commit("Not pushed", &[("c.py", "c = 1\n")]);
    single.commit("Nor this", &[("d.py", "d = 1\n")]);
    reviews(&single, "Branch `change`: 2 commits, against `origin/change`", &["c.py", "d.py"]);
    every_verdict_line_says(&single, &[], "Only what `origin/change` lacks was read");

    let last_line = |repo: &Repo| {
        repo.run_with(&quiet_model(), &[]).exits(0).stdout.lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line(&origin), "Approved: no findings.", "a first commit is all there is");
    origin.git(&["merge", "-q", "change"]);
    assert!(last_line(&origin).contains("Only the last commit was read"));
    assert_eq!(last_line(&origin.cloned(&[])), "Approved: no findings.");
}
