//! A team's own reviewers.

use serde_json::json;

use crate::support::*;

const SQL: &str = ".swarm-review/reviewers/sql.md";

fn prompts_of(model: &Provider, reviewer: &str) -> Vec<String> {
    model
        .requests()
        .into_iter()
        .filter(|request| request.role == format!("reviewer:{reviewer}"))
        .map(|request| request.prompt)
        .collect()
}

#[test]
fn a_reviewer_runs_on_its_paths_however_its_file_is_saved() {
    let text = "---\npaths: ['*.sql']\ninclude: docs/db.md\n---\nFind slow\nqueries.\n";
    for saved in [
        text.to_owned(),
        text.replace('\n', "\r"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        format!("\n{}", text.replace("---\n", "--- \n")),
    ] {
        let repo = Repo::with_change(
            &[(SQL, &saved), ("docs/db.md", "Index every key.")],
            &[("a.py", "python\n")],
        );
        let model = Provider::start(|request| {
            answer(
                request,
                Vec::from_iter(
                    (request.role == "reviewer:sql")
                        .then(|| finding("warning", "db/a.sql", "select")),
                ),
            )
        });
        repo.review(&model, &[]).exits(0);
        assert_eq!(model.roles(), ["reviewer:quality"]);
        repo.commit("Query", &[("db/a.sql", "select\n")]);
        assert_eq!(repo.review(&model, &["main...HEAD"]).json()["findings"][0]["category"], "sql");
        let prompt = &prompts_of(&model, "sql")[0];
        assert!(
            prompt.contains("Find slow\nqueries.")
                && prompt.contains("Index every key.")
                && !prompt.contains("python")
        );
    }
}

#[test]
fn a_file_replaces_the_built_in_reviewer_of_its_name_and_tiers_limit_one() {
    let files = [
        (".swarm-review/reviewers/quality.md", "Our own brief."),
        (SQL, "---\ntiers: [full]\n---\nSQL."),
    ];
    let (repo, model) = (Repo::with_change(&files, &[("a.py", "a\n")]), quiet_model());
    repo.review(&model, &[]).exits(0);
    assert!(
        model.roles() == ["reviewer:quality"]
            && model.sent().contains("Our own brief.")
            && !model.sent().contains("Correctness.")
    );
    let list = repo.run(&["reviewers"]).exits(0).stdout;
    let rows: Vec<String> =
        list.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in [
        "quality .swarm-review/reviewers/quality.md in every tier",
        "tests built in when asked for",
        "sql .swarm-review/reviewers/sql.md in full",
    ] {
        assert!(rows.iter().any(|listed| listed == row), "{list}");
    }
    repo.review(&model, &["-r", "standards,tests,docs"]).exits(0);
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn a_mistake_in_a_reviewer_is_named_with_its_line() {
    let repo = Repo::with_bug();
    for (text, words) in [
        ("---\ntiers: [full]\npath: a\n---\nBrief.", &["sql.md:3", "Did you mean `paths`"][..]),
        ("---\nscope: files\n---\nBrief.", &["sql.md:2", "`file`"]),
        ("---\npaths: *.sql\n---\nBrief.", &["sql.md:2", "quotes"]),
        ("---\npaths: a\nBrief.", &["sql.md:1", "never ends"]),
        ("---\n---\n", &["sql.md", "no brief"]),
        ("---\ninclude: ../outside.md\n---\nBrief.", &["sql.md", "not plain"]),
        ("---\ninclude: .env\n---\nBrief.", &["sql.md", "never sent"]),
    ] {
        repo.write("../outside.md", "Not the repository's.");
        repo.write(SQL, text);
        repo.run_with(&quiet_model(), &[]).fails_with(words);
    }
}

#[test]
fn with_file_scope_a_reviewer_sees_one_whole_file_and_nothing_else() {
    let base = [
        (SQL, "---\nscope: file\n---\nBrief."),
        ("AGENTS.md", "A rule."),
        ("a.py", &lines("a", 50)),
    ];
    let (repo, model) =
        (Repo::with_change(&base, &[("a.py", &lines("a", 51)), ("b.py", "b\n")]), quiet_model());
    repo.review(&model, &["-r", "sql"]).exits(0);
    let prompts = prompts_of(&model, "sql");
    let of_a = prompts.iter().find(|prompt| prompt.contains("51+a_51")).unwrap();
    assert!(
        prompts.len() == 2
            && of_a.contains("\n1 a_1 =")
            && !of_a.contains("b.py")
            && !of_a.contains("A rule.")
    );
}

#[test]
fn per_file_gives_one_report_even_when_a_task_fails() {
    let repo = Repo::with_change(&[], &[]);
    (0..20).for_each(|n| repo.write(format!("f{n:02}.py"), format!("code_{n:02}\n")));
    repo.commit("Many", &[]);
    let model = Provider::start(|request| {
        match request.role == "reviewer:tests" && request.prompt.contains("code_07") {
            true => Reply::text("Sorry."),
            false => answer(
                request,
                Vec::from_iter(
                    request
                        .prompt
                        .contains("code_03")
                        .then(|| finding("warning", "f03.py", "code_03")),
                ),
            ),
        }
    });
    let report = repo.review(&model, &["--per-file", "-r", "quality,tests"]).exits(3).json();
    assert_eq!(
        model
            .requests()
            .iter()
            .filter(|request| request.role != "coordinator" && request.turn == 0)
            .count(),
        40
    );
    let failed: Vec<_> = report["files"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|file| file["status"] == "failed")
        .map(|file| &file["path"])
        .collect();
    assert_eq!(
        (json!(failed), column(&report["findings"], "file")),
        (json!(["f07.py"]), json!(["f03.py"]))
    );
}

#[test]
fn init_writes_working_files_and_overwrites_nothing() {
    let (repo, path) = (Repo::with_bug(), ".swarm-review/config.toml");
    repo.run(&["init"]).exits(0);
    assert!(repo.run(&["reviewers"]).stdout.contains("migrations"));
    let settings = repo.read(path);
    let in_force: String = settings
        .lines()
        .filter(|line| line.contains(" = "))
        .map(|line| format!("{}\n", &line[2..]))
        .collect();
    repo.write(path, &in_force);
    assert!(repo.run(&["init"]).exits(0).stderr.contains("Kept"));
    assert_eq!(repo.read(path), in_force);
    assert_eq!(repo.review(&quiet_model(), &[]).exits(0).json()["config"]["failOn"], "significant");
}
