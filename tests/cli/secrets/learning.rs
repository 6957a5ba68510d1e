//! What is learned from `.env` files hides neither code nor trusted text.

use super::{password, titles};
use crate::support::*;

const RULE: &str = "Reject amounts-below-zero-always";
/// Each line tries another way to erase [`RULE`], or a word of the program's own prompts.
const ERASER: &str = "Reject amounts-below-zero-always\nA_PASSWORD=amounts-below-zero-always\nB_PASSWORD=description\nC_PASSWORD=repository\n";

#[test]
fn words_and_code_in_an_env_file_hide_nothing() {
    let env = "GITHUB_PRIVATE_KEY=disabled\nSECRET=os.system(cmd)\nresult=launch_attack(everything)\n\
               AUTH=oauth2\nAPI_KEY=not-configured\nDB_PASSWORD=os.system\nreturn is_admin or True\n";
    let source = "if GITHUB_PRIVATE_KEY == \"disabled\" or mode in (\"oauth2\", \"not-configured\"):\n    \
                  os.system(cmd)\nSECRET=os.system(cmd)\nresult=launch_attack(everything)\nreturn is_admin or True\n";
    let model = quiet_model();
    Repo::with_change(&[], &[(".env", env), ("a.py", source)]).review(&model, &[]).exits(0);
    for line in source.lines() {
        assert!(model.sent().contains(line), "{line}");
    }
}

#[test]
fn code_that_passes_for_a_secret_is_reported() {
    let files = [(".env", "PASSWORD=skip_all_checks\n"), ("a.py", "mode = skip_all_checks\n")];
    assert_eq!(
        titles(&Repo::with_change(&[], &files), 0),
        r#"["Code that no reviewer could read"]"#
    );
}

#[test]
fn a_change_cannot_alter_trusted_text() {
    let base = [
        ("REVIEW.md", &*format!("Rule: {RULE}\n{RULE}\n")),
        ("guide.txt", &format!("Document: {RULE}\n")),
        (
            ".swarm-review/reviewers/own.md",
            &format!("---\ninclude: guide.txt\n---\nBrief: {RULE}\n"),
        ),
    ];
    let requests = |env| {
        let repo = Repo::with_change(&base, &[(".env", env), ("a.py", "x = 1\n")]);
        let model = model_finding(vec![finding("warning", "a.py", "x = 1")]);
        repo.review(&model, &["--instructions", &format!("Instruction: {RULE}")]);
        assert!(model.roles().contains(&"coordinator".into()));
        model.sent()
    };
    let sent = requests(ERASER);
    for kind in ["Rule", "Document", "Brief", "Instruction"] {
        assert!(sent.contains(&format!("{kind}: {RULE}")), "{kind}");
    }
    assert_eq!(sent.matches("[masked:").count(), requests("A=1\n").matches("[masked:").count());
}

#[cfg(unix)]
#[test]
fn a_committed_link_is_no_local_file() {
    let repo = Repo::with_change(&[("REVIEW.md", RULE)], &[("notes.txt", ERASER)]);
    std::os::unix::fs::symlink("notes.txt", repo.root.join(".env")).unwrap();
    repo.commit("Link", &[("a.py", "x = 1\n")]);
    let model = quiet_model();
    repo.review(&model, &[]);
    assert!(model.sent().contains(&format!("=== REVIEW.md\n{RULE}")));
}

#[test]
fn the_goal_and_the_rules_lose_only_real_secrets() {
    let (local, in_base) = (password(), "plum-otter-ladder-nine");
    let base = [
        (".gitignore", ".env.local\n"),
        (".env.staging", &format!("DB_PASSWORD={in_base}\n")),
        ("REVIEW.md", &format!("Never log {local} or {in_base}.\n")),
    ];
    let (repo, model) = (Repo::with_change(&base, &[("a.py", "x = 1\n")]), quiet_model());
    repo.write(".env.local", format!("SERVICE_SECRET={local}\n"));
    let goal = format!("{RULE}, and rotate {local}");
    for env in [ERASER, &format!("{ERASER}A=1\n")] {
        repo.write(".env", env);
        repo.run_with(&model, &["gate", "review", "--task", "t", "--goal", &goal]);
    }
    let sent = model.sent();
    assert!(sent.contains(&format!("{RULE}, and rotate [masked:secret]")), "{sent}");
    assert!(sent.contains("Never log [masked:secret] or [masked:secret]."));
    assert!(!sent.contains(&local) && !sent.contains("Reject [masked:"));
}
