//! Every way to name a change, and the repositories that libgit2 alone would misread.

mod current;
mod hidden;
mod left_out;
mod patch;
#[cfg(target_os = "linux")]
mod stdin;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

fn report(repo: &Repo, spec: &str) -> Value {
    repo.run(&[spec, "--offline", "-f", "json"]).exits(0).json()
}

fn paths(repo: &Repo, spec: &str) -> Value {
    column(&report(repo, spec)["files"], "path")
}

#[track_caller]
fn agrees_with_git(repo: &Repo, spec: &str, git_spec: &[&str]) {
    let files = report(repo, spec)["files"].clone();
    let row = |file: &Value| {
        format!("{}\t{}\t{}", file["added"], file["removed"], file["path"].as_str().unwrap())
    };
    let ours: Vec<String> = files.as_array().unwrap().iter().map(row).collect();
    assert!(!ours.is_empty(), "{spec} is empty");
    assert_eq!(ours.join("\n"), repo.git(&[&["diff", "--numstat"], git_spec].concat()), "{spec}");
}

fn two_commits(flags: &[&str]) -> Option<Repo> {
    let repo = Repo::init(flags)?;
    repo.commit("First", &[("in/a.py", "one\n"), ("out/b.py", "one\n")]);
    repo.commit("Second", &[("in/a.py", "two\n"), ("out/b.py", "two\n")]);
    Some(repo)
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let of = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), std::fs::read(path).unwrap())]),
    };
    folder.read_dir().unwrap().flat_map(|entry| of(entry.unwrap().path())).collect()
}

#[test]
fn every_spec_means_what_it_means_to_git_and_writes_nothing() {
    let repo = Repo::with_change(&[("base.py", "a\n")], &[("change.py", "b\n")]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Later", &[("later.py", "c\n")]);
    repo.git(&["checkout", "-q", "change"]);
    repo.write("staged.py", "d\n");
    repo.git(&["add", "staged.py"]);
    repo.write("base.py", "edited\n");
    for spec in
        ["HEAD~1", "HEAD", "main..change", "main...change", "main...", "..main", "HEAD^!", "HEAD^-"]
    {
        agrees_with_git(&repo, spec, &[spec]);
    }
    agrees_with_git(&repo, "main", &["--merge-base", "main"]);
    agrees_with_git(&repo, "staged", &["--staged"]);
    agrees_with_git(&repo, "unstaged", &[]);

    repo.write("base.py", "edited again\n");
    let before = contents(&repo.root.join(".git"));
    assert_eq!(report(&repo, "HEAD~1")["change"]["uncommitted"], true);
    assert!(before == contents(&repo.root.join(".git")));
    assert_eq!(report(&repo, "main...change")["change"]["uncommitted"], false);
}

#[test]
fn an_edit_in_the_same_instant_as_the_index_is_seen() {
    let repo = Repo::with_change(&[], &[]);
    let moment = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    let backdate = |path: &str| {
        std::fs::File::open(repo.root.join(path)).unwrap().set_modified(moment).unwrap()
    };
    repo.git(&["config", "core.trustctime", "false"]);
    repo.write("a.py", "one\n");
    backdate("a.py");
    repo.commit("Add", &[]);
    repo.write("a.py", "two\n");
    backdate("a.py");
    backdate(".git/index");
    assert_eq!(paths(&repo, "HEAD"), json!(["a.py"]));
}

#[test]
fn a_first_commit_and_a_repository_without_one() {
    let repo = Repo::empty();
    repo.write("a.py", "a\n");
    repo.git(&["add", "."]);
    repo.run(&["--offline"]).fails_with(&["no commits", "staged"]);
    assert_eq!(paths(&repo, "staged"), json!(["a.py"]));
    repo.commit("First", &[]);
    for spec in ["HEAD~1", "HEAD^", "HEAD~1..HEAD", "HEAD^!"] {
        assert_eq!(paths(&repo, spec), json!(["a.py"]), "{spec}");
    }
    repo.run(&["HEAD~2", "--offline"]).fails_with(&["unknown revision `HEAD~2`"]);
}

#[test]
fn a_wrong_base_is_an_error_with_its_fix() {
    let repo = Repo::with_change(&[("a.py", "a\n")], &[("a.py", "b\n")]);
    repo.commit("More", &[("a.py", "c\n")]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Later", &[("b.py", "c\n")]);
    repo.git(&["checkout", "-q", "change"]);
    let missing = format!("{}...HEAD", "1".repeat(40));
    for (depth, spec) in
        [("1", "HEAD~1"), ("1", "HEAD^!"), ("1", &missing), ("2", "origin/main...HEAD")]
    {
        let clone = repo.cloned(&["--depth", depth, "--no-single-branch"]);
        clone.run(&[spec, "--offline"]).fails_with(&["shallow", "git fetch --unshallow"]);
    }
    assert_eq!(paths(&repo.cloned(&["--depth", "2"]), "HEAD~1"), json!(["a.py"]));
    repo.run(&[&missing, "--offline"]).fails_with(&["unknown revision", "git fetch"]);
    repo.cloned(&[]).run(&["main...HEAD", "--offline"]).fails_with(&["origin/main"]);
    repo.run(&["--offline", "--cwd", ".."]).fails_with(&["not in a git repository", "--cwd"]);
    repo.git(&["checkout", "-q", "--orphan", "alone"]);
    repo.commit("Unrelated", &[]);
    repo.run(&["main...HEAD", "--offline"]).fails_with(&["no commit in common"]);
}

#[test]
fn odd_names_and_encodings_are_reviewed_at_their_true_lines() {
    let repo = Repo::with_change(&[("old.py", &lines("a", 9))], &[]);
    repo.git(&["mv", "old.py", "new.py"]);
    let utf16: Vec<u8> =
        "\u{feff}x\r\nwide = 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let renamed = lines("a", 9) + "renamed = 1\n";
    let files: [(&str, &[u8], &str, u32); 7] = [
        ("crlf.py", b"x\r\ny\r\ncrlf = 1\r\n", "crlf = 1", 3),
        ("latin.py", b"# caf\xe9\nlatin = 1\n", "latin = 1", 2),
        ("new.py", renamed.as_bytes(), "renamed = 1", 10),
        ("tab\tname.py", b"tabbed = 1\n", "tabbed = 1", 1),
        ("unended.py", b"x\nunended = 1", "unended = 1", 2),
        ("wide.ps1", &utf16, "wide = 1", 2),
        ("Ávila/pay.py", b"accent = 1\n", "accent = 1", 1),
    ];
    files.iter().for_each(|(path, content, ..)| repo.write(path, content));
    repo.commit("Odd", &[]);
    for setting in [
        "diff.noprefix true",
        "diff.mnemonicPrefix true",
        "diff.external false",
        "color.ui always",
        "diff.renames false",
    ] {
        repo.git(&["config"].into_iter().chain(setting.split(' ')).collect::<Vec<_>>());
    }
    let model = model_finding(
        files.iter().map(|(path, _, code, _)| finding("warning", path, code)).collect(),
    );
    let report = repo.review(&model, &[]).exits(1).json();
    assert_eq!(column(&report["findings"], "file"), json!(files.map(|file| file.0)));
    assert_eq!(column(&report["findings"], "line"), json!(files.map(|file| file.3)));
    assert!(model.sent().contains("=== new.py (renamed from old.py)"));
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Repo::with_change(&[], &[]);
    repo.write(std::ffi::OsStr::from_bytes(b"a\xe8.py"), "one\n");
    repo.write(std::ffi::OsStr::from_bytes(b"a\xe9.py"), "two\n");
    repo.commit("Odd", &[]);
    assert_eq!(paths(&repo, "HEAD~1"), json!(["a\\xe8.py", "a\\xe9.py"]));
}

#[test]
fn other_repository_formats_are_read() {
    for flag in ["--object-format=sha256", "--ref-format=reftable"] {
        let Some(repo) = two_commits(&[flag]) else {
            continue;
        };
        repo.write("in/a.py", "three\nfour\n");
        agrees_with_git(&repo, "HEAD~1", &["HEAD~1"]);
        assert_eq!(paths(&repo, "HEAD~1^!"), json!(["in/a.py", "out/b.py"]), "{flag}");
    }
}

#[test]
fn sparse_split_and_newer_indexes_are_read() {
    for setup in [
        "sparse-checkout set --cone in",
        "sparse-checkout set --no-cone /in/",
        "sparse-checkout set --sparse-index in",
        "update-index --split-index",
        "update-index --index-version 4",
        "-c index.skipHash=true update-index --force-write-index",
        "repack -adq --write-midx",
    ] {
        let repo = two_commits(&[]).unwrap();
        repo.git(&setup.split(' ').collect::<Vec<_>>());
        repo.write("in/a.py", "three\nfour\n");
        for spec in ["HEAD", "HEAD~1", "HEAD~1..HEAD"] {
            agrees_with_git(&repo, spec, &[spec]);
        }
    }
}

#[test]
fn other_kinds_of_clone_are_read() {
    let origin = two_commits(&[]).unwrap();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let both = json!(["in/a.py", "out/b.py"]);
    for flags in [
        &["--filter=blob:none"][..],
        &["--filter=tree:0"],
        &["--reference", origin.root.to_str().unwrap()],
    ] {
        let clone = origin.cloned(flags);
        let report = clone.review(&quiet_model(), &["HEAD~1"]).exits(0).json();
        assert_eq!(column(&report["files"], "path"), both, "{flags:?}");
    }
    let old_style = origin.cloned(&["--filter=blob:none"]);
    old_style.git(&["config", "extensions.partialClone", "origin"]);
    assert_eq!(paths(&old_style, "HEAD^!"), both);

    let bare = origin.cloned(&["--bare"]);
    assert_eq!(paths(&bare, "HEAD^!"), both);
    bare.run(&["--offline"]).fails_with(&["bare", "HEAD~1..HEAD"]);

    origin.git(&["worktree", "add", "-q", "../linked"]);
    assert_eq!(
        column(
            &origin.run(&["--offline", "-f", "json", "-c", "../linked/in"]).json()["files"],
            "path"
        ),
        both
    );
}

#[test]
fn a_blob_that_cannot_be_fetched_fails_its_file() {
    let origin = two_commits(&[]).unwrap();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned(&["--filter=blob:none"]);
    drop(origin);
    clone.run_with(&quiet_model(), &["HEAD^!"]).fails_with(&["in/a.py was not reviewed"]);
}

#[test]
fn upstream_and_push_names_resolve() {
    let clone = two_commits(&[]).unwrap().cloned(&[]);
    clone.commit("Mine", &[("mine.py", "a\n")]);
    for spec in ["@{u}", "@{push}..HEAD"] {
        assert_eq!(paths(&clone, spec), json!(["mine.py"]));
    }
}

#[test]
fn a_clean_filter_hides_the_plain_text() {
    let repo = Repo::empty();
    repo.git(&["config", "filter.crypt.clean", "tr a-z n-za-m"]);
    repo.commit(
        "Base",
        &[
            (".gitattributes", "*.txt filter=crypt\n"),
            ("vault.txt", "classified\n"),
            ("same.txt", "unchanged\n"),
        ],
    );
    repo.write("vault.txt", "confidential\n");
    let model = quiet_model();
    assert_eq!(
        column(&repo.review(&model, &["HEAD"]).json()["files"], "path"),
        json!(["vault.txt"])
    );
    assert!(model.sent().contains("pbasvqragvny") && !model.sent().contains("confidential"));
}

#[test]
fn line_ending_and_encoding_conversions_are_applied() {
    let repo = Repo::with_change(
        &[(".gitattributes", "*.ps1 working-tree-encoding=UTF-16LE\n"), ("a.py", "a\nb\n")],
        &[],
    );
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.write("a.py", "a\r\nc\r\n");
    repo.write("a.ps1", b"a\0\n\0");
    repo.git(&["add", "-N", "a.ps1"]);
    agrees_with_git(&repo, "HEAD", &["HEAD"]);
}

#[test]
fn intent_to_add_and_edits_taken_back() {
    let repo = two_commits(&[]).unwrap();
    repo.write("planned.py", "a\n");
    repo.git(&["add", "-N", "planned.py"]);
    repo.write("in/a.py", "staged\n");
    repo.git(&["add", "in/a.py"]);
    repo.write("in/a.py", "two\n");
    assert_eq!(paths(&repo, "staged"), json!(["in/a.py"]));
    assert_eq!(paths(&repo, "HEAD"), json!(["planned.py"]));
}

#[test]
fn a_conflict_is_found_in_the_work_tree_and_named_in_the_index() {
    let repo = Repo::with_change(&[("a.py", "a\n")], &[("a.py", "b\n")]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Other", &[("a.py", "c\n")]);
    repo.try_git(&["merge", "change"]);
    assert!(repo.run(&["HEAD", "--offline"]).exits(2).stdout.contains("merge conflict"));
    repo.run(&["staged", "--offline"]).fails_with(&["unresolved conflicts"]);
}

#[test]
fn a_replaced_commit_is_followed() {
    let repo = two_commits(&[]).unwrap();
    repo.commit("Third", &[("c.py", "c\n")]);
    repo.git(&["replace", "--graft", "HEAD", "HEAD~2"]);
    agrees_with_git(&repo, "HEAD~1..HEAD", &["HEAD~1..HEAD"]);
}

#[cfg(unix)]
#[test]
fn a_commit_hook_sees_the_temporary_index_of_a_separate_git_folder() {
    use std::os::unix::fs::PermissionsExt;
    let repo = two_commits(&["--separate-git-dir", "../kept.git"]).unwrap();
    let hook = repo.home().join("kept.git/hooks/pre-commit");
    repo.write(&hook, format!("#!/bin/sh\nfor spec in staged HEAD; do '{BINARY}' $spec --offline -f json -o ../$spec.json; done\n"));
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    repo.write("in/a.py", "three\n");
    repo.git(&["commit", "-qam", "Third"]);
    for report in ["../staged.json", "../HEAD.json"] {
        let report: Value = serde_json::from_str(&repo.read(report)).unwrap();
        assert_eq!(column(&report["files"], "path"), json!(["in/a.py"]));
    }
}

#[cfg(unix)]
#[test]
fn links_modes_and_submodules_are_shown_to_reviewers() {
    let repo = Repo::with_change(&[("run.sh", "ls\n"), ("config.py", "a\n")], &[]);
    repo.git(&["clone", "-q", ".", "vendor/lib"]);
    repo.commit(
        "Submodule",
        &[(".gitmodules", "[submodule \"lib\"]\npath = vendor/lib\nurl = ./\nignore = all\n")],
    );
    repo.write("vendor/lib/untracked.py", "a\n");
    assert_eq!(paths(&repo, "HEAD"), json!([]));

    repo.git(&["update-index", "--cacheinfo", &format!("160000,{},vendor/lib", "2".repeat(40))]);
    std::fs::remove_file(repo.root.join("config.py")).unwrap();
    std::os::unix::fs::symlink("/etc/passwd", repo.root.join("config.py")).unwrap();
    repo.git(&["add", "config.py"]);
    repo.git(&["update-index", "--chmod=+x", "run.sh"]);
    let model = quiet_model();
    repo.review(&model, &["staged"]).exits(0);
    for shown in ["(symlink)", "1+/etc/passwd", "to 100755", "+Subproject commit 2222"] {
        assert!(model.sent().contains(shown), "{shown}");
    }
}

#[cfg(unix)]
#[test]
fn another_owners_repository_names_the_way_in() {
    let repo = two_commits(&[]).unwrap();
    // Only root can give a folder away.
    if std::os::unix::fs::chown(&repo.root, Some(12345), None).is_ok() {
        repo.run(&["--offline"]).fails_with(&["safe.directory"]);
        repo.git(&["config", "--global", "safe.directory", "*"]);
        repo.run(&["--offline"]).exits(0);
    }
}

#[test]
fn a_range_of_commits_needs_no_git() {
    let repo = Repo::with_bug();
    Run::of(repo.command(&["main...HEAD", "--offline"]).env("PATH", "/nowhere")).exits(0);
    Run::of(repo.command(&["HEAD~1", "--offline"]).env("PATH", "/nowhere"))
        .fails_with(&["cannot run git"]);
}
