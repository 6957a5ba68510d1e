//! A diff on stdin is refused, and any other stdin is left alone.

use std::io::Write;
use std::process::Stdio;
use std::sync::Mutex;

use crate::support::*;

fn shell(repo: &Repo, script: &str) -> Run {
    Run::of(repo.program("sh").args(["-c", script, BINARY]))
}

#[test]
fn a_diff_on_stdin_is_an_error_that_names_what_works() {
    let repo = Repo::with_bug();
    repo.write("../fix.diff", repo.git(&["diff", "main"]));
    for script in [
        r#"git diff main | "$0" --offline"#,
        r#"git show --color | "$0" --offline"#,
        r#"git diff main | "$0" - --offline"#,
        r#"(sleep 0.2; cat ../fix.diff) | "$0" --offline"#,
        r#""$0" --offline < ../fix.diff"#,
    ] {
        shell(&repo, script).fails_with(&["a diff on stdin is not read", "--patch -"]);
    }
}

#[test]
fn a_diff_that_arrives_during_the_review_gets_no_verdict() {
    let repo = Repo::with_bug();
    let (reader, writer) = std::io::pipe().unwrap();
    let (diff, writer) = (repo.git(&["diff", "main"]), Mutex::new(writer));
    let model = Provider::start(move |request| {
        writer.lock().unwrap().write_all(diff.as_bytes()).unwrap();
        answer(request, Vec::new())
    });
    let run = Run::of(repo.command_with(&model, &[]).stdin(reader));
    assert_eq!(run.stdout, "");
    run.fails_with(&["a diff on stdin is not read"]);
}

#[test]
fn an_idle_or_inherited_stdin_is_neither_awaited_nor_consumed() {
    let repo = Repo::with_bug();
    let (reader, _idle_writer) = std::io::pipe().unwrap();
    Run::of(repo.command(&["--offline"]).stdin(Stdio::from(reader))).exits(0);

    repo.write("../list", "one\ntwo\n");
    let each = r#"while read name; do "$0" --offline > /dev/null && echo $name; done"#;
    for script in [format!("cat ../list | {each}"), format!("{each} < ../list")] {
        assert_eq!(shell(&repo, &script).exits(0).stdout, "one\ntwo\n");
    }
}
