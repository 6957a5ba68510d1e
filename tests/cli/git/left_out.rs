//! Untracked files, and what the verdict's line says of work that no model read.

use serde_json::{Value, json};

use super::report;
use crate::support::*;

#[track_caller]
pub fn every_verdict_line_says(repo: &Repo, args: &[&str], words: &str) {
    let model = quiet_model();
    let output = |format| repo.run_with(&model, &[args, &["-f", format]].concat()).exits(0).stdout;
    let sarif: Value = serde_json::from_str(&output("sarif")).unwrap();
    for line in [
        output("text").lines().last(),
        output("github").lines().last(),
        output("markdown").lines().next(),
        sarif["runs"][0]["invocations"][0]["exitCodeDescription"].as_str(),
    ] {
        let line = line.unwrap();
        assert!(line.contains("Approved") && line.contains(words), "{line}");
    }
}

#[test]
fn a_bug_in_a_new_untracked_file_is_found() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", "a\n")]), careful_model("critical"));
    repo.write("stats.py", format!("def mean(items):\n    {BUG}\n"));
    every_verdict_line_says(&repo, &["--no-untracked"], "1 untracked file (add `--untracked`)");
    for args in [&[][..], &["main"], &["HEAD"], &["unstaged"], &["--no-untracked", "--untracked"]] {
        repo.review(&model, args).exits(2);
    }
    assert_eq!(repo.git(&["status", "--short"]), "?? stats.py");
}

#[test]
fn only_untracked_source_is_sent_unasked_and_credentials_never() {
    let settings = [(".swarm-review/config.toml", "ignore = ['private/**']\n")];
    let repo = Repo::with_change(&settings, &[("a.py", "a\n")]);
    let source =
        [".github/workflows/ci.yml", "Dockerfile", "new/[id]/page.tsx", "new/package.json"];
    let others = ["a.py.orig", "dump.json", "dump.sql", "new/notes.md", "out.log", "secrets.yml"];
    let installed = ["env/pyvenv.cfg", "env/bin/tool.py", "new/node_modules/left/index.js"];
    let withheld = [".env", "private/plan.py"];
    for path in [&source[..], &others, &installed, &withheld].concat() {
        repo.write(path, format!("in {path}\n"));
    }
    repo.write("bin/deploy", "#!/bin/sh\ndeploy_it\n");
    repo.write("huge.js", lines("huge", 50_000));

    let model = quiet_model();
    let is_sent = |path: &&str| model.sent().contains(&format!("+in {path}"));
    let report = repo.review(&model, &[]).exits(0).json();
    assert!(source.iter().all(is_sent) && model.sent().contains("deploy_it"));
    assert!(![&others[..], &installed, &withheld].concat().iter().any(is_sent));
    let named = "a.py.orig dump.json dump.sql env/ huge.js new/node_modules/ new/notes.md out.log secrets.yml";
    let named: Vec<&str> = named.split(' ').collect();
    assert_eq!(report["change"]["leftOut"][0]["paths"], json!(named));
    assert_eq!(report["change"]["untracked"], json!([&[".env"], &named[..]].concat()));

    std::fs::remove_file(repo.root.join("huge.js")).unwrap();
    repo.review(&model, &["--untracked"]).exits(0);
    assert!(others.iter().all(is_sent) && !withheld.iter().any(is_sent));
}

#[test]
fn uncommitted_work_beyond_the_change_is_named_with_the_way_to_include_it() {
    let repo = Repo::with_bug();
    assert_eq!(report(&repo, "main...HEAD")["change"]["leftOut"], json!([]));
    repo.write("staged.py", "a\n");
    repo.git(&["add", "staged.py"]);
    repo.write("stats.py", "b\n");
    repo.write("new.py", "c\n");
    let words = "Left out: uncommitted edits to 2 files (run `swarm-review main`)";
    every_verdict_line_says(&repo, &["main...HEAD"], words);
    let by_id = format!("main...{}", repo.git(&["rev-parse", "HEAD"]));
    for (spec, paths) in [
        ("main..change", json!([["staged.py", "stats.py"], ["new.py"]])),
        ("staged", json!([["stats.py"], ["new.py"]])),
        ("unstaged", json!([["staged.py"]])),
        ("main", json!([])),
        ("main^!", json!([])),
        (&by_id, json!([])),
    ] {
        assert_eq!(column(&report(&repo, spec)["change"]["leftOut"], "paths"), paths, "{spec}");
    }
}

#[test]
fn edits_inside_a_submodule_are_named() {
    let repo = Repo::with_bug();
    repo.git(&["clone", "-q", ".", "the lib"]);
    repo.commit("Submodule", &[(".gitmodules", "[submodule \"lib\"]\npath = the lib\nurl = ./\n")]);
    repo.git(&["branch", "-f", "main"]);
    repo.commit("Other work", &[("a.py", "a\n")]);
    repo.write("the lib/stats.py", "edited\n");
    every_verdict_line_says(&repo, &[], "Left out: edits inside 1 submodule");
    for spec in ["HEAD", "main...HEAD", "staged"] {
        let left_out = &report(&repo, spec)["change"]["leftOut"];
        assert_eq!(column(left_out, "paths"), json!([["the lib"]]), "{spec}");
    }
}

#[test]
fn a_submodules_own_commits_are_named_with_a_command_that_reviews_them() {
    let repo = Repo::with_bug();
    repo.git(&["clone", "-q", "--branch", "main", ".", "lib"]);
    repo.commit("Submodule", &[(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ./\n")]);
    let words = "Left out: the commits inside submodule lib (run `swarm-review ";
    every_verdict_line_says(&repo, &["HEAD^!"], words);

    repo.git(&["-C", "lib", "checkout", "-q", "change"]);
    repo.commit("Bump", &[]);
    every_verdict_line_says(&repo, &["HEAD^!"], words);
    let left_out = report(&repo, "HEAD^!")["change"]["leftOut"][0].take();
    assert_eq!(left_out["kind"], "submodule_commits");
    let range = left_out["remedy"].as_str().unwrap().split([' ', '`']).nth(3).unwrap();
    repo.review(&careful_model("critical"), &[range, "--cwd", "lib"]).exits(2);
}

#[test]
fn files_skipped_for_their_content_are_named_and_expected_noise_is_not() {
    let header = "// Code generated by a tool. DO NOT EDIT.\n";
    let (edited, binary) = (format!("{header}run()\n"), "\0\u{1}\u{2}".repeat(100));
    let repo = Repo::with_change(
        &[("gen.go", header), ("gone.bin", "\0\0\0\0\0\0")],
        &[("a.py", "a\n"), ("Cargo.lock", "a\n"), ("logo.png", &binary), ("a.pb.go", header)],
    );
    std::fs::remove_file(repo.root.join("gone.bin")).unwrap();
    let text = repo.run_with(&quiet_model(), &[]).exits(0).stdout;
    assert_eq!(text.lines().last(), Some("Approved: no findings."));
    repo.commit("More", &[("gen.go", &edited), ("tool", &binary)]);
    every_verdict_line_says(&repo, &[], "Skipped as generated, binary or data: gen.go, tool");
}

#[test]
fn the_verdict_says_when_no_model_read_anything() {
    let is_read = |repo: &Repo, args| {
        repo.review(&quiet_model(), args).exits(0).json()["change"]["readByModel"].take()
    };
    let (source, noise) = (Repo::with_bug(), Repo::with_change(&[], &[("Cargo.lock", "a\n")]));
    for (repo, args) in [(&source, &["--offline"][..]), (&source, &["HEAD"]), (&noise, &[])] {
        every_verdict_line_says(repo, args, "No model read this change");
        assert_eq!(is_read(repo, args), false);
    }
    assert_eq!(is_read(&source, &[]), true);
}
