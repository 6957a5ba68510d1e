//! A program as the model.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use crate::support::provider::KEY;
use crate::support::*;

fn with_program(repo: &Repo, line: &str) -> Command {
    repo.command(&["--provider", "command", "--command", line, "-f", "json", "--no-cache"])
}

#[test]
fn it_gets_the_same_prompt_each_time_in_an_empty_folder_and_no_key() {
    let repo = Repo::with_bug();
    let line = format!("ls -A > ~/files; env > ~/env; tee ~/prompt | {ALL_CLEAR}");
    let left = |name| fs::read_to_string(repo.home().join(name)).unwrap();
    let prompts = [(); 2].map(|()| {
        Run::of(with_program(&repo, &line).env("OPENAI_API_KEY", KEY)).exits(0);
        left("prompt")
    });
    assert!(prompts[0].contains(BUG) && prompts[0] == prompts[1]);
    assert_eq!(left("files"), "");
    assert!(left("env").contains("SWARM_REVIEW_ROLE=reviewer:quality"));
    assert!(!left("env").contains(KEY));
}

#[test]
fn it_is_never_chosen_unless_named() {
    let repo = Repo::with_bug();
    repo.run(&["--command", "touch ~/ran"]).fails_with(&["--provider command"]);
    assert!(!repo.home().join("ran").exists());
}

#[test]
fn its_failures_are_never_a_pass() {
    let repo = Repo::with_bug();
    for (line, words) in [
        ("./no-such-program", "could not be started"),
        (&format!("{ALL_CLEAR}; echo Not logged in >&2; exit 1"), "Not logged in"),
        ("true", "empty reply"),
        ("echo Session expired >&2", "Session expired"),
        ("cat >&2; printf 'warning: old\\nNo plan\\n  at main.js:1' >&2; exit 1", "1 No plan)"),
        ("echo Looks fine", "no plain JSON"),
        (r#"echo '{"findings": []}'"#, "may not have been given the whole request"),
        ("yes", "size limit"),
    ] {
        let run = Run::of(&mut with_program(&repo, line)).exits(3);
        assert!(run.stdout.contains(words), "{line}: {}", run.stdout);
    }
}

#[test]
fn its_children_end_with_it() {
    // The child holds a named pipe open, so reading the pipe ends only when the child does.
    let child = "exec 3> ~/pipe; sleep 600 & printf x >&3";
    for (then, timeout, interrupt, code) in
        [(ALL_CLEAR, "300000", false, 0), ("wait", "1500", false, 3), ("wait", "300000", true, 130)]
    {
        let repo = Repo::with_bug();
        let pipe = repo.home().join("pipe");
        Run::of(repo.program("mkfifo").arg(&pipe)).exits(0);
        let mut command = with_program(&repo, &format!("{child}; {then}"));
        command.args(["--timeout", timeout]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let review = command.spawn().unwrap();

        let mut pipe = fs::File::open(pipe).unwrap();
        pipe.read_exact(&mut [0]).unwrap();
        if interrupt {
            let line = format!("kill -INT {}", review.id());
            Run::of(repo.program("sh").args(["-c", &line])).exits(0);
        }
        Run::from(review.wait_with_output().unwrap()).exits(code);
        let (ended, has_ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || ended.send(pipe.read(&mut [0]).unwrap()));
        assert_eq!(has_ended.recv_timeout(std::time::Duration::from_secs(30)), Ok(0));
    }
}

#[test]
fn no_at_sign_before_a_path_reaches_it_and_a_patch_still_fits() {
    let paths = r#"@/etc/a @~/b @../c @d/../../e @"/f g" @"h i/../../j" @C:\k @"l"#;
    let code = format!("@cache\ndef mean(items):\n    {BUG} # me@example.com {paths}\n");
    // It quotes the line as it was shown, and mends it.
    let reviewer = r#"tee ~/prompt | sed -n -e 's/^Receipt: \(.*\)/{"receipt": "\1",/p' -e '/return total/!d' \
        -e 's/[\\"]/\\&/g' -e 's/^[^+]*+\(.*\)total\(.*\)/"findings": [{"severity": "critical", "title": "Wrong", "description": "It fails.", "file": "stats.py", "line": 3, "codeSnippet": "\1total\2", "replacement": "\1sum(items)\2"}]}/p'"#;
    let keep = r#"sed -n 's/^Receipt: \(.*\)/{"receipt": "\1", "summary": "", "decisions": [{"id": 1, "action": "keep"}]}/p'"#;
    let line = format!(
        "env > ~/env; if [ $SWARM_REVIEW_ROLE = coordinator ]; then {keep}; else {reviewer}; fi"
    );
    let mention = regex::Regex::new(r"@[^@`\s]\S*").unwrap();
    for (line, untouched) in
        [(line.clone(), &["@cache", "@example.com"][..]), (line + " # gemini", &[])]
    {
        let repo = Repo::with_change(&[], &[("stats.py", &code)]);
        let report = Run::of(&mut with_program(&repo, &line)).exits(2).json();
        let mended = code.lines().last().unwrap().replace("total", "sum(items)");
        assert_eq!(report["findings"][0]["patch"]["replacement"], mended, "{report:#}");

        let left = |name| fs::read_to_string(repo.home().join(name)).unwrap();
        let prompt = left("prompt");
        assert_eq!(Vec::from_iter(mention.find_iter(&prompt).map(|it| it.as_str())), untouched);
        assert!(prompt.lines().last().unwrap().contains("ordinary at sign"));
        assert!(left("env").contains("CLAUDE_CODE_DISABLE_ATTACHMENTS=1"));
    }
}

#[test]
fn a_later_request_starts_with_the_earlier_one_up_to_its_last_line() {
    let repo = Repo::with_change(&[("notes.txt", "See @/etc/notes\n")], &[("stats.py", BUG)]);
    let look_up = r#"{"lookups": [{"kind": "read", "path": "notes.txt"}], "findings": []}"#;
    let line = format!(
        "if [ -e ~/first ]; then tee ~/second | {ALL_CLEAR}; else cat > ~/first; echo '{look_up}'; fi"
    );
    Run::of(&mut with_program(&repo, &line)).exits(0);
    let [first, second] =
        ["first", "second"].map(|name| fs::read_to_string(repo.home().join(name)).unwrap());
    let (start, last_line) = first.trim_end().rsplit_once('\n').unwrap();
    assert!(second.starts_with(start) && second.contains("See \u{fe6b}/etc/notes"), "{second}");
    assert!(last_line.contains("look-ups") && second.trim_end().ends_with(last_line));
}
