//! Pushes through the real hook managers. Put `husky`, `npm`, `lefthook` and `pre-commit` on the
//! `PATH`, and run `cargo test --test cli -- --ignored real_managers`.

use std::path::Path;

use super::managers::{LEFTHOOK_ENTRY, assert_guarded, assert_unguarded, unguarded};
use super::*;

#[track_caller]
fn run(repo: &Repo, program: &str, args: &[&str]) {
    Run::of(repo.program(program).args(args)).exits(0);
}

#[test]
#[ignore = "needs husky 9 and npm"]
fn husky() {
    let repo = unguarded();
    let npm_install = || run(&repo, "npm", &["install", "--offline", "--no-update-notifier"]);
    repo.write("package.json", r#"{"scripts": {"prepare": "husky"}}"#);
    npm_install();
    repo.write(".husky/pre-push", "cat > ../refs\n");
    repo.run(&["hook", "install"]).exits(0);
    assert_guarded(&repo);
    npm_install();
    assert_guarded(&repo);
    repo.push(&quiet_model(), &["origin", "main:copy"]).passes();
    assert!(repo.read("../refs").contains("refs/heads/copy"));
    repo.run(&["hook", "uninstall"]).exits(0);
    assert_eq!(repo.read(".husky/pre-push"), "cat > ../refs\n");
    assert_unguarded(&repo);
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook() {
    let repo = unguarded();
    let configure = |settings: &str| {
        repo.write("lefthook.yml", settings);
        run(&repo, "lefthook", &["install"]);
    };
    let theirs = "pre-push:\n  commands:\n    theirs:\n      run: cat\n      use_stdin: true\n";
    configure(theirs);
    repo.run(&["hook", "install"]).fails_with(&[LEFTHOOK_ENTRY]);
    configure(&LEFTHOOK_ENTRY.replace("pre-push:\n", theirs));
    assert_guarded(&repo);
    repo.run(&["hook", "install"]).exits(0);

    configure(&LEFTHOOK_ENTRY.replace("      use_stdin: true\n", ""));
    let run = repo.push(&quiet_model(), TOPIC).run.exits(1);
    assert!((run.stdout + &run.stderr).contains("git's standard input"));

    configure(theirs);
    repo.run(&["hook", "uninstall"]).exits(0);
    assert_unguarded(&repo);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_in_either_order() {
    for is_first in [true, false] {
        let repo = unguarded();
        repo.write(".pre-commit-config.yaml", "repos: []\n");
        if is_first {
            run(&repo, "pre-commit", &["install", "-t", "pre-push"]);
        }
        repo.run(&["hook", "install"]).exits(0);
        run(&repo, "pre-commit", &["install", "-t", "pre-push"]);
        assert_guarded(&repo);
        repo.run(&["hook", "uninstall"]).exits(0);
        assert_unguarded(&repo);
    }
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_with_the_hook_in_its_settings() {
    let (repo, ours) = (unguarded(), Repo::empty());
    let hooks = Path::new(env!("CARGO_MANIFEST_DIR")).join(".pre-commit-hooks.yaml");
    ours.commit("Hooks", &[(".pre-commit-hooks.yaml", &std::fs::read_to_string(hooks).unwrap())]);
    let (url, rev) = (ours.root.display(), ours.git(&["rev-parse", "HEAD"]));
    let settings =
        format!("repos: [{{repo: {url}, rev: '{rev}', hooks: [id: swarm-review-system]}}]");
    repo.write(".pre-commit-config.yaml", settings);
    run(&repo, "pre-commit", &["install", "-t", "pre-push"]);

    let folder = Path::new(BINARY).parent().unwrap().display();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let model = careful_model("critical");
    let push =
        |args| Run::of(repo.push_command(args).env("PATH", &path).envs(provider_variables(&model)));
    assert!(push(TOPIC).exits(1).stdout.contains("stats.py:2"));
    push(&["origin", "main"]).exits(0);
}
