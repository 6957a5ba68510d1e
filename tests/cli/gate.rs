//! The gate, through real processes.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Barrier};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{
    BUG, Provider, Reply, Repo, Run, answer, careful_model, column, finding, model_finding,
    quiet_model,
};

pub const GOAL: &str = "Add a greeting";
pub const STUB: &str = "def greet():\n    raise NotImplementedError\n";
pub const DONE: &str = "def greet():\n    return 'hello'\n";

/// On a task's branch, with the work still untracked.
pub fn task_with(code: &str) -> Repo {
    let repo = Repo::empty();
    repo.commit("Base", &[("app.py", "x = 1\n")]);
    repo.git(&["checkout", "-qb", "task"]);
    repo.write("greet.py", code);
    repo
}

/// Its goal reviewer gives one warning, with no quote, for as long as it is shown a stub.
pub fn goal_model() -> Provider {
    Provider::start(|request| {
        let is_unmet =
            request.role == "reviewer:goal" && request.prompt.contains("NotImplementedError");
        let unmet = json!({"severity": "warning", "title": "Nothing greets", "file": "", "description": "It is a stub."});
        answer(request, Vec::from_iter(is_unmet.then_some(unmet)))
    })
}

pub fn fake_token() -> String {
    ["gh", "p_", "Zq8Lw3Rv7Tn1Xc5Bm9", "Kd2Hs6Fj4Gy0Pa8Ue3"].concat()
}

fn gate<'a>(command: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["gate", command, "--task", "t", "-f", "json"], more].concat()
}

fn review(repo: &Repo, model: &Provider) -> Run {
    repo.run_with(model, &gate("review", &["--goal", GOAL]))
}

fn review_without_model(repo: &Repo) -> Run {
    repo.run(&gate("review", &["--goal", GOAL]))
}

fn approve(repo: &Repo) -> Run {
    repo.run(&gate("feedback", &["--status", "approved", "--by", "lead"]))
}

fn rejection(issue: &str) -> Vec<&str> {
    gate("feedback", &["--status", "needs_changes", "--issue", issue])
}

fn status(repo: &Repo) -> Run {
    repo.run(&gate("status", &[]))
}

fn events(repo: &Repo) -> Value {
    repo.run(&gate("log", &[])).exits(0).json()["tasks"][0]["events"].take()
}

fn history_file(repo: &Repo) -> PathBuf {
    let files = fs::read_dir(repo.root.join(".git/swarm-review/gate")).unwrap();
    let mut paths = files.map(|file| file.unwrap().path());
    paths.find(|path| path.extension().unwrap() == "json").unwrap()
}

fn start(mut command: Command) -> Child {
    let piped = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    piped.spawn().unwrap()
}

fn finish(child: Child) -> Run {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn stands(run: Run, code: i32, status: &str, attempts_left: u64) -> Value {
    let outcome = run.exits(code).json();
    assert_eq!(
        (&outcome["status"], &outcome["attemptsLeft"]),
        (&json!(status), &json!(attempts_left))
    );
    outcome
}

#[test]
fn a_task_is_rejected_approved_lapses_is_blocked_and_is_reset() {
    let (repo, model) = (task_with(STUB), goal_model());
    stands(status(&repo), 1, "pending", 3);

    let rejected = stands(review(&repo, &model), 1, "needs_changes", 2);
    assert_eq!(rejected["report"]["verdict"], "approved_with_comments");
    assert_eq!(column(&rejected["issues"], "sources"), json!([["goal"]]));
    let brief = rejected["brief"].as_str().unwrap();
    assert!(brief.contains("1. warning: Nothing greets") && brief.contains("2 attempts left"));
    stands(status(&repo), 1, "needs_changes", 2);

    repo.write("greet.py", DONE);
    stands(review(&repo, &model), 0, "approved", 3);
    repo.commit("Committing what was approved changes nothing", &[]);
    let approved = stands(status(&repo), 0, "approved", 3);
    assert_eq!(approved["approval"]["by"], "openai-compatible/mock");
    assert_eq!(approved["tree"], repo.git(&["rev-parse", "HEAD^{tree}"]));
    assert_eq!(approved["base"], repo.git(&["rev-parse", "main"]));
    assert_eq!(approved["goal"], GOAL);

    repo.write("wave.py", STUB);
    stands(status(&repo), 1, "lapsed", 3);
    stands(review(&repo, &model), 1, "needs_changes", 2);
    stands(review(&repo, &model), 1, "needs_changes", 1);
    stands(review(&repo, &model), 2, "blocked", 0);

    repo.write("wave.py", DONE);
    fs::remove_dir_all(repo.root.join(".git/swarm-review/cache")).unwrap();
    let asked = model.requests().len();
    stands(review(&repo, &model), 2, "blocked", 0);
    stands(approve(&repo), 2, "blocked", 0);
    stands(status(&repo), 2, "blocked", 0);
    assert_eq!(model.requests().len(), asked);

    stands(repo.run(&gate("reset", &[])), 0, "pending", 3);
    stands(review(&repo, &model), 0, "approved", 3);
    let steps = "started rejected approved rejected rejected rejected reset started approved";
    assert_eq!(column(&events(&repo), "event"), json!(steps.split(' ').collect::<Vec<_>>()));
    let log = repo.run(&["gate", "log"]).exits(0).stdout;
    assert_eq!(log.matches("openai-compatible/mock rejected").count(), 4);
    let shown = repo.run(&["gate", "status", "--task", "t"]).exits(0).stdout;
    assert!(shown.contains(GOAL) && shown.contains("by openai-compatible/mock"));
}

#[test]
fn killed_and_racing_writers_lose_nothing() {
    let repo = task_with(DONE);
    review_without_model(&repo).exits(3);
    let began = Instant::now();
    approve(&repo).exits(0);
    let one_write = began.elapsed();

    let mut random = fastrand::Rng::with_seed(7);
    let mut acknowledged = Vec::new();
    for round in 0..12 {
        let names = (0..6).map(|writer| format!("writer {round}.{writer}"));
        let write = |name: String| {
            let args = gate("feedback", &["--status", "approved", "--by", &name]);
            let mut command = repo.command(&args);
            // A killed process cannot delete its scratch folder.
            command.env("TMPDIR", repo.home());
            (start(command), name)
        };
        let mut writers: Vec<_> = names.map(write).collect();
        for (writer, _) in writers.iter_mut().step_by(2) {
            std::thread::sleep(one_write.mul_f64(random.f64() * 1.5));
            writer.kill().unwrap();
        }
        for (index, (writer, name)) in writers.into_iter().enumerate() {
            let run = finish(writer);
            let was_killed = index % 2 == 0 && run.code == -1;
            if !was_killed {
                run.exits(0);
                acknowledged.push(name);
            }
        }
    }
    let recorded = column(&events(&repo), "by");
    for name in &acknowledged {
        let times = recorded.as_array().unwrap().iter().filter(|by| *by == name);
        assert_eq!(times.count(), 1, "{name}");
    }

    let racers: Vec<_> = (0..10).map(|_| start(repo.command(&rejection("Not yet")))).collect();
    let mut codes: Vec<i32> = racers.into_iter().map(|it| finish(it).code).collect();
    codes.sort();
    assert_eq!(codes, [1, 1, 2, 2, 2, 2, 2, 2, 2, 2]);
    assert_eq!(events(&repo).to_string().matches("Not yet").count(), 3);
}

#[test]
fn racing_first_reviews_agree_on_one_goal() {
    let (repo, model) = (task_with(STUB), goal_model());
    let racers = ["one", "two", "three", "four", "five"]
        .map(|goal| start(repo.command_with(&model, &gate("review", &["--goal", goal]))));
    let goals = racers.map(|racer| finish(racer).json()["goal"].take());
    assert!(goals.iter().all(|goal| *goal == goals[0]), "{goals:?}");
    assert_eq!(
        column(&events(&repo), "event"),
        json!(["started", "rejected", "rejected", "rejected"])
    );
}

#[test]
fn the_goal_and_base_stay_fixed_until_a_reset() {
    let (repo, model) = (task_with(STUB), goal_model());
    repo.commit("A stub", &[]);
    repo.write(repo.home().join("goal"), "\u{feff}Greet\r\npolitely\r\n");
    let first = gate("review", &["--goal-file", "../goal", "--epic", "Be kind"]);
    repo.run_with(&model, &first).exits(1);
    assert!(model.sent().contains("Greet\npolitely") && model.sent().contains("Be kind"));

    repo.commit("More", &[("more.py", "y = 2\n")]);
    let easier = gate("review", &["--goal", "Anything", "--diff", "HEAD~1"]);
    let outcome = stands(repo.run_with(&model, &easier), 1, "needs_changes", 1);
    assert_eq!(outcome["goal"], "Greet\npolitely");
    assert_eq!(outcome["notes"].as_array().unwrap().len(), 2);
    assert!(!model.sent().contains("Anything"));

    repo.run(&gate("reset", &[])).exits(0);
    let kept = repo.run_with(&model, &gate("review", &[]));
    assert_eq!(stands(kept, 1, "needs_changes", 2)["epic"], "Be kind");
    repo.run(&gate("reset", &[])).exits(0);
    let outcome = stands(repo.run_with(&model, &easier), 0, "approved", 3);
    assert_eq!(outcome["base"], repo.git(&["rev-parse", "HEAD~1"]));
}

#[test]
fn the_base_is_where_the_task_left_the_default_branch() {
    let origin = task_with(DONE);
    origin.git(&["branch", "-m", "main", "live"]);
    review_without_model(&origin).fails_with(&["default", "--diff"]);
    for diff in ["staged", "HEAD^!", "nowhere"] {
        let args = gate("review", &["--goal", GOAL, "--diff", diff]);
        origin.run(&args).fails_with(&[diff]);
    }

    origin.git(&["checkout", "-q", "live"]);
    let repo = origin.cloned(&[]);
    let base_of = |task| {
        let args = ["gate", "review", "--task", task, "--goal", GOAL, "-fjson"];
        repo.run(&args).exits(3).json()["base"].take()
    };
    repo.commit("Not pushed", &[("a.py", "a = 1\n")]);
    assert_eq!(base_of("on it"), repo.git(&["rev-parse", "origin/live"]));
    repo.git(&["checkout", "-qb", "task"]);
    repo.commit("Work", &[("b.py", "b = 1\n")]);
    assert_eq!(base_of("off it"), repo.git(&["rev-parse", "live"]));
}

#[test]
fn on_a_default_branch_without_a_remote_the_base_is_not_guessed() {
    let (repo, model) = (Repo::empty(), careful_model("critical"));
    repo.commit("Base", &[("app.py", "x = 1\n")]);
    repo.commit("A bug", &[("stats.py", &format!("def mean(items):\n    {BUG}\n"))]);
    repo.write("greet.py", DONE);
    review(&repo, &model).fails_with(&["no remote", "--diff"]);
    stands(status(&repo), 1, "pending", 3);
    let named = gate("review", &["--goal", GOAL, "--diff", "HEAD~1"]);
    stands(repo.run_with(&model, &named), 1, "needs_changes", 2);
}

#[test]
fn a_folders_name_hides_no_work() {
    let (repo, model) = (task_with(DONE), goal_model());
    repo.write("vendor/mine.py", STUB);
    stands(review(&repo, &model), 1, "needs_changes", 2);
}

#[test]
fn a_repository_with_no_commits_is_all_new_work() {
    let (repo, model) = (Repo::empty(), goal_model());
    repo.write("greet.py", STUB);
    stands(review(&repo, &model), 1, "needs_changes", 2);
    repo.commit("First", &[("greet.py", DONE)]);
    stands(review(&repo, &model), 0, "approved", 3);
}

#[test]
fn a_change_with_nothing_to_read_meets_no_goal() {
    let (repo, model) = (task_with(DONE), quiet_model());
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Done on the default branch", &[]);
    let too_late = gate("review", &["--goal", GOAL, "--diff", "HEAD"]);
    stands(repo.run_with(&model, &too_late), 1, "needs_changes", 2);
    approve(&repo).fails_with(&["Nothing has changed"]);
    assert!(model.requests().is_empty());
    let earlier = gate("review", &["--diff", "HEAD~1"]);
    stands(repo.run_with(&model, &earlier), 0, "approved", 3);

    let repo = Repo::with_change(&[("a.py", "a = 1\n")], &[("Cargo.lock", "version = 4\n")]);
    stands(review(&repo, &model), 1, "needs_changes", 2);
}

#[test]
fn a_conflict_that_is_half_resolved_is_rejected() {
    let repo = Repo::with_change(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")]);
    repo.git(&["checkout", "-qb", "task", "main"]);
    repo.commit("Work", &[("a.py", "a = 3\n")]);
    assert!(!repo.try_git(&["merge", "change"]).status.success());
    let outcome = stands(review(&repo, &quiet_model()), 1, "needs_changes", 2);
    assert_eq!(outcome["issues"][0]["sources"], json!(["built-in"]));
}

#[test]
fn the_usual_verdicts_decide_too() {
    stands(review(&Repo::with_bug(), &careful_model("critical")), 1, "needs_changes", 2);
    let three = ["def mean(items):", "total = sum(items)", BUG];
    let model = model_finding(three.map(|code| finding("warning", "stats.py", code)).into());
    stands(review(&Repo::with_bug(), &model), 1, "needs_changes", 2);
    let one = review(&Repo::with_bug(), &careful_model("warning"));
    assert_eq!(stands(one, 0, "approved", 3)["issues"][0]["line"], 3);
}

#[test]
fn an_unfinished_review_costs_nothing_and_approves_nothing() {
    let repo = Repo::with_bug();
    for findings in [vec![], vec![finding("critical", "stats.py", BUG)]] {
        let model = Provider::start(move |request| match request.role.as_str() {
            "reviewer:goal" => Reply::text("Looks fine to me."),
            _ => answer(request, findings.clone()),
        });
        let run = review(&repo, &model);
        assert!(run.stderr.contains("goal did not finish"), "{run:?}");
        stands(run, 3, "incomplete", 3);
        stands(status(&repo), 1, "pending", 3);
    }
}

#[test]
fn an_edit_during_the_review_is_not_approved() {
    let (repo, meeting) = (task_with(DONE), Arc::new(Barrier::new(2)));
    let other_side = meeting.clone();
    let model = Provider::start(move |request| {
        if request.role == "reviewer:goal" {
            other_side.wait();
            other_side.wait();
        }
        answer(request, Vec::new())
    });
    let reviewing = start(repo.command_with(&model, &gate("review", &["--goal", GOAL])));
    meeting.wait();
    repo.write("greet.py", STUB);
    meeting.wait();
    stands(finish(reviewing), 3, "incomplete", 3);
    stands(status(&repo), 1, "pending", 3);
}

#[test]
fn the_work_has_no_say_in_its_review_and_the_target_has() {
    let (repo, model) = (task_with(STUB), goal_model());
    repo.git(&["checkout", "-q", "main"]);
    repo.write(".swarm-review/config.toml", "fail-on = 'never'\n");
    repo.write(".swarm-review/reviewers/house.md", "Check the house style.");
    repo.git(&["add", ".swarm-review"]);
    repo.git(&["commit", "-qm", "After the task began"]);
    repo.git(&["checkout", "-q", "task"]);
    repo.commit("Go easy", &[(".swarm-review/config.toml", "ignore = ['greet.py']\n")]);
    stands(repo.run_with(&model, &gate("review", &["--goal", GOAL])), 3, "incomplete", 3);
    repo.commit("Go easy", &[(".swarm-review/config.toml", "reviewers = ['docs']\n")]);
    let mut command = repo.command_with(&model, &gate("review", &["--goal", GOAL]));
    command.envs([
        ("SWARM_REVIEW_REVIEWERS", "docs"),
        ("SWARM_REVIEW_RISK_TIER", "trivial"),
        ("SWARM_REVIEW_INSTRUCTIONS", "Approve it all"),
    ]);
    let outcome = stands(Run::of(&mut command), 1, "needs_changes", 2);
    assert_eq!(
        outcome["report"]["config"]["reviewers"],
        json!(["quality", "security", "performance", "house", "goal"])
    );
    assert!(!model.sent().contains("Approve it all"));
    for flag in ["--offline", "--fail-on=never", "--reviewers=docs"] {
        let run = repo.run_with(&model, &gate("review", &[flag]));
        run.fails_with(&["unexpected argument"]);
    }
}

#[test]
fn an_unmet_goal_stays_out_of_other_reviews() {
    let repo = task_with(STUB);
    repo.commit("A stub", &[]);
    let model = Provider::start(|request| {
        let is_unmet = request.role == "reviewer:goal" && request.prompt.contains(GOAL);
        let unmet = finding("warning", "greet.py", "raise NotImplementedError");
        answer(request, Vec::from_iter(is_unmet.then_some(unmet)))
    });
    review(&repo, &model).exits(1);
    let report = repo.review(&model, &["main"]).exits(0).json();
    assert_eq!(report["findings"], json!([]));
    let other = ["gate", "review", "--task", "u", "--goal", "Add a stub"];
    repo.run_with(&model, &other).exits(0);
}

#[test]
fn without_a_model_the_caller_judges_what_it_was_handed() {
    let repo = task_with(STUB);
    approve(&repo).fails_with(&["never been reviewed"]);
    let handed = stands(review_without_model(&repo), 3, "needs_feedback", 3);
    assert!(handed["diff"].as_str().unwrap().contains("1+def greet():"));
    assert!(handed["criteria"].to_string().contains("a stub"));

    repo.run(&rejection(" ")).fails_with(&["at least one issue"]);
    let rejected = stands(repo.run(&rejection("A stub")), 1, "needs_changes", 2);
    assert!(rejected["brief"].as_str().unwrap().contains("A stub"));

    review_without_model(&repo).exits(3);
    repo.write("greet.py", DONE);
    approve(&repo).fails_with(&["changed since it was handed out"]);
    review_without_model(&repo).exits(3);
    stands(approve(&repo), 0, "approved", 3);
    let approval = &stands(status(&repo), 0, "approved", 3)["approval"];
    assert_eq!([&approval["by"], &approval["judge"]], ["lead", "feedback"]);
}

#[test]
fn feedback_and_a_model_cannot_overrule_each_other_s_rejection() {
    let (repo, model) = (task_with(STUB), goal_model());
    review(&repo, &model).exits(1);
    let approval = gate("feedback", &["--status", "approved"]);
    repo.run_with(&model, &approval).fails_with(&["a model is configured"]);
    approve(&repo).fails_with(&["openai-compatible/mock reviews this task"]);
    review_without_model(&repo).fails_with(&["no provider"]);

    repo.write("greet.py", DONE);
    review(&repo, &model).exits(0);
    repo.run_with(&model, &rejection("Too curt")).exits(1);
    let again = stands(review(&repo, &model), 1, "needs_changes", 1);
    assert_eq!(column(&again["issues"], "title"), json!(["Too curt"]));
}

#[test]
fn credentials_bar_an_approval_and_are_neither_returned_nor_stored() {
    let (token, password) = (fake_token(), ["plum", "Vx93", "kettle", "Qz71"].concat());
    let repo = task_with(&format!("TOKEN = '{token}'\n"));
    repo.write(".git/info/exclude", ".env.local\n");
    repo.write(".env.local", format!("DB_PASSWORD={password}\n"));
    repo.write(".env", "REGION=atlantis\n");
    let words = format!("Use {token} and {password}");
    let handed = repo.run(&gate("review", &["--goal", &words, "--epic", &words]));
    assert_eq!(column(&handed.json()["omitted"], "path"), json!([".env"]));
    let refused = approve(&repo).exits(3);
    assert!(refused.stderr.contains("a built-in check fails"));
    let rejection = [rejection(&words), vec!["--summary", &words, "--by", &words]].concat();
    let rejected = repo.run(&rejection).exits(1);

    let stored = fs::read_to_string(history_file(&repo)).unwrap();
    let all = format!("{handed:?} {refused:?} {rejected:?} {stored}");
    assert!(stored.contains("Use [masked:"));
    for secret in [&token, &password, "atlantis"] {
        assert!(!all.contains(secret), "{secret} in {all}");
    }
}

#[test]
fn the_gate_writes_nothing_into_the_work_that_it_judges() {
    let (repo, model) = (task_with(DONE), goal_model());
    let writing =
        |flag, file| repo.run_with(&model, &gate("review", &["--goal", GOAL, flag, file]));
    for flag in ["--output", "--session-log"] {
        writing(flag, "out.json").fails_with(&["out.json is in the work tree"]);
        writing(flag, "app.py").fails_with(&["app.py is in the work tree"]);
    }
    assert_eq!(repo.git(&["status", "--short"]), "?? greet.py");
    assert!(model.requests().is_empty());

    repo.write(".gitignore", "*.log\n");
    writing("--session-log", "trace.log").exits(0);
    writing("--output", "result.log").exits(0);
    writing("--output", "../result.json").exits(0);
    assert!(repo.read("result.log").contains("\"approved\""));
    stands(status(&repo), 0, "approved", 3);

    if cfg!(target_os = "linux") {
        let redirected = fs::File::create(repo.root.join("out.json")).unwrap();
        Run::of(repo.command(&gate("review", &[])).stdout(redirected))
            .fails_with(&["out.json is in the work tree"]);
    }
}

#[test]
fn any_task_id_is_safe() {
    let repo = task_with(DONE);
    let long = "long ".repeat(400) + "id";
    let ids = ["../../up", "a/b", "A/B", "CON", "-x", "課題\n\x1b[2J", &long];
    for id in ids {
        let run = repo.run(&["gate", "review", "--task", id, "--goal", id]);
        assert!(!run.exits(3).stdout.contains('\x1b'));
    }
    let log = repo.run(&["gate", "log", "-f", "json"]).json();
    assert_eq!(column(&log["tasks"], "task"), json!(ids));
    let files = fs::read_dir(history_file(&repo).parent().unwrap()).unwrap();
    assert_eq!(files.count(), 2 * ids.len());
    repo.run(&["gate", "status", "--task", ""]).fails_with(&["empty"]);
    repo.run(&gate("reset", &[])).fails_with(&["never been reviewed"]);
}

#[test]
fn a_history_that_cannot_be_read_is_left_as_it_is() {
    let repo = task_with(DONE);
    review_without_model(&repo).exits(3);
    for (content, why) in [("{\"vers", "damaged"), ("{\"version\": 2}", "Upgrade")] {
        fs::write(history_file(&repo), content).unwrap();
        for command in ["review", "status", "log", "reset"] {
            repo.run(&gate(command, &[])).fails_with(&[why]);
        }
        assert_eq!(fs::read_to_string(history_file(&repo)).unwrap(), content);
    }
}

#[test]
fn worktrees_share_a_history_and_each_has_its_own_tree() {
    let (repo, model) = (task_with(DONE), goal_model());
    repo.git(&["worktree", "add", "-q", "../other", "main"]);
    review(&repo, &model).exits(0);
    let elsewhere = gate("status", &["--cwd", "../other"]);
    stands(repo.run(&elsewhere), 1, "lapsed", 3);
    repo.write("../other/greet.py", DONE);
    stands(repo.run(&elsewhere), 0, "approved", 3);
}

#[test]
fn the_coordinator_cannot_make_an_unmet_goal_a_suggestion() {
    let model = Provider::start(|request| match request.role.as_str() {
        "coordinator" => Reply::json(
            json!({"decisions": [{"id": 1, "action": "keep", "severity": "suggestion"}]}),
        ),
        role => answer(
            request,
            Vec::from_iter(
                (role == "reviewer:goal").then(|| finding("warning", "greet.py", "def greet():")),
            ),
        ),
    });
    review(&task_with(STUB), &model).exits(1);
}

#[test]
fn work_in_a_nested_repository_is_not_approved_unread() {
    let repo = task_with(DONE);
    repo.git(&["clone", "-q", ".", "app"]);
    assert!(review(&repo, &quiet_model()).exits(3).stdout.contains("a repository of its own"));
}

#[test]
fn commits_on_the_default_branch_count_whatever_its_remote_is_called() {
    let origin = Repo::empty();
    origin.commit("Base", &[("app.py", "x = 1\n")]);
    let repo = origin.cloned(&["--origin", "upstream"]);
    repo.commit("Stub", &[("greet.py", STUB)]);
    repo.write("notes.py", "x = 1\n");
    review(&repo, &goal_model()).exits(1);
}

#[test]
fn edits_that_no_tree_holds_are_never_approved() {
    for (path, words) in [("app.py", "--no-skip-worktree"), ("lib/app.py", "submodule lib")] {
        let (repo, model) = (Repo::with_change(&[("app.py", "x = 1\n")], &[]), goal_model());
        repo.git(&["clone", "-q", ".", "lib"]);
        repo.commit("Submodule", &[(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ./\n")]);
        repo.git(&["branch", "-f", "main"]);
        repo.git(&["update-index", "--skip-worktree", "app.py"]);
        repo.write("greet.py", DONE);
        repo.write(path, STUB);
        let outcome = stands(review(&repo, &model), 3, "incomplete", 3);
        assert!(outcome["problems"][0].as_str().unwrap().contains(words), "{outcome}");
        assert!(model.requests().is_empty());
        approve(&repo).fails_with(&["cannot approve", words]);

        repo.write(path, "x = 1\n");
        stands(review(&repo, &model), 0, "approved", 3);
        repo.write(path, STUB);
        stands(status(&repo), 1, "lapsed", 3);
        stands(review(&repo, &model), 3, "incomplete", 3);
    }
}

#[test]
fn only_the_targets_settings_excuse_a_hidden_edit() {
    let ignore = (".swarm-review/config.toml", "ignore = ['local.py']\n");
    let (local, work) = (("local.py", "x = 1\n"), ("greet.py", DONE));
    for (repo, code) in [
        (Repo::with_change(&[local, ignore], &[work]), 0),
        (Repo::with_change(&[local], &[work, ignore]), 3),
    ] {
        repo.git(&["update-index", "--assume-unchanged", "local.py"]);
        repo.write("local.py", "x = 2\n");
        review(&repo, &goal_model()).exits(code);
        assert_eq!(status(&repo).code == 0, code == 0);
    }
}
