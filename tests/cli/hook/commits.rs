//! Which commits a push has reviewed.

use super::*;

#[test]
fn a_first_push_a_new_branch_and_an_update_review_their_own_commits() {
    let repo = Pusher::empty();
    repo.commit("One", &[("a.py", "a = 1\n")]);
    repo.commit("Two", &[("b.py", "b = 1\n")]);
    assert_eq!(repo.reviewed(&["origin", "main"]), [["a.py", "b.py"]]);

    repo.git(&["checkout", "-qb", "topic"]);
    repo.commit("Three", &[("c.py", "c = 1\n")]);
    assert_eq!(repo.reviewed(TOPIC), [["c.py"]]);

    repo.commit("Four", &[("d.py", "d = 1\n")]);
    repo.commit("Five", &[("e.py", "e = 1\n")]);
    assert_eq!(repo.reviewed(TOPIC), [["d.py", "e.py"]]);
    assert!(repo.remote_has("topic"));
}

#[test]
fn what_is_checked_out_or_dirty_has_no_part() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Pushed", &[("a.py", "pushed = 1\n")]);
    repo.commit("Held back", &[("b.py", "held_back = 1\n")]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit("Elsewhere", &[("a.py", "elsewhere = 1\n")]);
    repo.write("a.py", "dirty = 1\n");

    let model = quiet_model();
    let reports = repo.push(&model, &["origin", "topic~1:refs/heads/topic"]).passes();
    assert_eq!(paths(&reports[0]), ["a.py"]);
    assert!(model.sent().contains("pushed = 1"));
    for absent in ["held_back", "Held back", "elsewhere = 1", "dirty = 1"] {
        assert!(!model.sent().contains(absent), "{absent}");
    }
}

#[test]
fn nothing_new_needs_no_model_and_prints_nothing() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Work", &[("a.py", "a = 1\n")]);
    repo.publish("topic");
    repo.git(&["tag", "-am", "A release", "v1"]);
    repo.git(&["tag", "blob", "HEAD:a.py"]);
    for refspec in ["topic", "topic:copy", "v1", "blob", "topic:main", "+topic~1:copy", ":copy"] {
        let run = Run::of(&mut repo.push_command(&["-q", "origin", refspec])).exits(0);
        assert_eq!(run.stdout + &run.stderr, "", "{refspec}");
    }
}

#[test]
fn a_force_push_reviews_the_rewritten_commits() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Kept", &[("kept.py", "kept = 1\n")]);
    repo.commit("Dropped", &[("dropped.py", "dropped = 1\n")]);
    repo.publish("topic");
    repo.git(&["reset", "-q", "--hard", "HEAD~1"]);
    repo.commit("New", &[("new.py", "new = 1\n")]);
    assert_eq!(repo.reviewed(&["-f", "origin", "topic"]), [["new.py"]]);

    // This clone has never seen the commit that it overwrites.
    repo.others_commit("topic", &[("theirs.py", "theirs = 1\n")]);
    repo.commit("Newer", &[("newer.py", "newer = 1\n")]);
    assert_eq!(repo.reviewed(&["-f", "origin", "topic"]), [["newer.py"]]);
}

#[test]
fn a_rebase_leaves_out_the_new_base_and_pays_for_nothing_twice() {
    let (repo, model) = (Pusher::on_topic(&[]), quiet_model());
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    repo.push(&model, TOPIC).passes();
    repo.others_commit("main", &[("theirs.py", "theirs = 1\n")]);
    repo.git(&["pull", "-q", "--rebase", "origin", "main"]);

    let reports = repo.push(&model, &["-f", "origin", "topic"]).passes();
    assert_eq!(paths(&reports[0]), ["mine.py"]);
    assert_eq!(model.roles(), ["reviewer:quality"]);
}

#[test]
fn commits_merged_in_from_the_remote_are_not_the_users() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Earlier", &[("earlier.py", "earlier = 1\n")]);
    repo.publish("topic");
    repo.others_commit("side", &[("side.py", "side = 1\n")]);
    repo.others_commit("main", &[("theirs.py", "theirs = 1\n")]);
    repo.git(&["fetch", "-q"]);
    repo.commit("Before", &[("before.py", "before = 1\n")]);
    repo.git(&["merge", "-q", "origin/main"]);
    repo.git(&["merge", "-q", "origin/side"]);
    repo.commit("After", &[("after.py", "after = 1\n")]);

    let (objects, model) = (repo.git(&["count-objects"]), quiet_model());
    let reports = repo.push(&model, TOPIC).passes();
    assert_eq!(paths(&reports[0]), ["after.py", "before.py"]);
    assert_eq!(reports[0]["change"]["base"], Value::Null);
    assert!(!model.sent().contains("Someone else's work"));
    assert_eq!(repo.git(&["count-objects"]), objects);
}

/// Its last commit, which the remote has, and the remote's `main` both set the same line.
fn in_a_conflict() -> Pusher {
    let file = |first: &str, last: &str| format!("{first}\n{}{last}\n", lines("a", 20));
    let repo = Pusher::on_topic(&[("a.py", &file("limit = 1", "end = 1"))]);
    repo.commit("Mine", &[("a.py", &file("limit = 2", "end = 1"))]);
    repo.publish("topic");
    repo.others_commit("main", &[("a.py", &file("limit = 3", "end = 2"))]);
    repo.git(&["fetch", "-q"]);
    assert!(!repo.try_git(&["merge", "origin/main"]).status.success());
    repo
}

#[test]
fn a_merge_is_reviewed_for_its_resolutions_and_its_own_edits() {
    let (repo, model) = (in_a_conflict(), quiet_model());
    let resolved = format!("limit = 5\n{}end = 2\n", lines("a", 20));
    repo.commit("Merge", &[("a.py", &resolved), ("slipped_in.py", "x = 1\n")]);
    let reports = repo.push(&model, TOPIC).passes();
    assert_eq!(paths(&reports[0]), ["a.py", "slipped_in.py"]);
    for line in ["+limit = 5", "-limit = 2", "-limit = 3"] {
        assert!(model.sent().contains(line), "{line}");
    }
    assert!(!model.sent().contains("+end = 2"));
}

#[test]
fn a_conflict_that_is_committed_unresolved_blocks() {
    let repo = in_a_conflict();
    repo.commit("Merge", &[]);
    let reports = repo.push(&quiet_model(), TOPIC).fails();
    assert_eq!(reports[0]["findings"][0]["title"], "Unresolved merge conflict");
}

#[test]
fn a_clean_merge_of_what_the_remote_has_is_an_empty_change() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    repo.publish("topic");
    repo.others_commit("main", &[("theirs.py", "theirs = 1\n")]);
    repo.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    Run::of(&mut repo.push_command(TOPIC)).exits(0);
    assert!(repo.remote_has("topic"));
}

#[test]
fn several_refs_have_each_commit_reviewed_once() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Lower", &[("lower.py", "lower = 1\n")]);
    repo.git(&["tag", "-am", "A release", "v1"]);
    repo.git(&["checkout", "-qb", "stacked"]);
    repo.commit("Upper", &[("upper.py", "upper = 1\n")]);
    repo.git(&["checkout", "-q", "--detach", "main"]);
    for tag in ["v2", "v3"] {
        repo.commit(tag, &[(&format!("{tag}.py"), "tagged = 1\n")]);
        repo.git(&["tag", "-am", "A release", tag]);
    }
    assert_eq!(
        repo.reviewed(&["--tags", "origin", "stacked", "topic"]),
        [&["lower.py"][..], &["upper.py"], &["v2.py", "v3.py"]]
    );
}

#[test]
fn a_remote_that_was_never_fetched_is_asked_what_it_has() {
    let repo = Pusher::on_topic(&[]);
    repo.git(&["remote", "remove", "origin"]);
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    let url = repo.remote.root.to_str().unwrap();
    assert_eq!(repo.reviewed(&[url, "topic"]), [["mine.py"]]);
}

#[test]
fn what_only_another_remote_has_is_reviewed() {
    let (repo, second) = (Pusher::on_topic(&[]), Repo::init(&["--bare"]).unwrap());
    repo.git(&["remote", "add", "second", second.root.to_str().unwrap()]);
    assert_eq!(repo.reviewed(&["second", "main"]), [["base.py"]]);
}

#[test]
fn commit_dates_that_are_out_of_order_do_not_make_the_remotes_commits_new() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    repo.git(&["checkout", "-q", "main"]);
    for _ in 0..10 {
        let mut git = repo.program("git");
        git.args(["commit", "--allow-empty", "-m", "From a wrong clock"]);
        Run::of(git.env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")).exits(0);
    }
    repo.publish("main");
    assert_eq!(repo.reviewed(TOPIC), [["mine.py"]]);
}

#[test]
fn a_shallow_clone_reviews_its_new_commits() {
    let first = Pusher::on_topic(&[]);
    first.others_commit("main", &[("theirs.py", "theirs = 1\n")]);
    let (repo, model) = (first.remote.cloned(&["--depth", "1"]), quiet_model());
    repo.run(&["hook", "install"]).exits(0);
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    Run::of(repo.program("git").arg("push").envs(provider_variables(&model))).exits(0);
    assert!(model.sent().contains("+mine = 1") && !model.sent().contains("+theirs"));
}

#[test]
fn a_sha256_repository_has_its_merges_reviewed() {
    let format = "--object-format=sha256";
    let (repo, remote) = (Repo::init(&[format]).unwrap(), Repo::init(&[format, "--bare"]).unwrap());
    let repo = Pusher::of(repo, remote);
    repo.commit("Base", &[("base.py", "base = 1\n")]);
    repo.publish("main");
    repo.others_commit("main", &[("theirs.py", "theirs = 1\n")]);
    repo.git(&["checkout", "-qb", "topic"]);
    repo.commit("Earlier", &[("earlier.py", "earlier = 1\n")]);
    assert_eq!(repo.reviewed(TOPIC), [["earlier.py"]]);
    repo.commit("Mine", &[("mine.py", "mine = 1\n")]);
    repo.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    assert_eq!(repo.reviewed(TOPIC), [["mine.py"]]);
}

#[test]
fn the_pushed_branch_has_its_own_settings_and_rules() {
    let settings = ".swarm-review/config.toml";
    let repo = Pusher::on_topic(&[]);
    repo.commit(
        "Work",
        &[(settings, "ignore = [\"private/**\"]\n"), ("REVIEW.md", "The rule of topic.\n")],
    );
    repo.publish("topic");
    repo.commit("More", &[("private/a.py", "hidden = 1\n"), ("src/a.py", "shown = 1\n")]);
    repo.git(&["checkout", "-q", "main"]);
    repo.commit(
        "Other settings",
        &[
            (settings, "ignore = [\"src/**\"]\n"),
            ("AGENTS.md", "The rule of main.\n"),
            (".swarm-review/reviewers/extra.md", "The reviewer of main.\n"),
        ],
    );
    repo.write("CLAUDE.md", "An uncommitted rule.\n");

    let model = quiet_model();
    repo.push(&model, TOPIC).passes();
    for (text, is_sent) in [
        ("shown = 1", true),
        ("hidden = 1", false),
        ("The rule of topic.", true),
        ("The rule of main.", false),
        ("The reviewer of main.", false),
        ("An uncommitted rule.", true),
    ] {
        assert_eq!(model.sent().contains(text), is_sent, "{text}");
    }
}

#[test]
fn the_pre_commit_frameworks_variables_name_the_push() {
    let repo = Pusher::empty();
    let reviewed = |range: &[(&str, String)]| {
        let model = quiet_model();
        let mut hook = repo.command_with(&model, &["hook", "run", "-f", "json"]);
        hook.env("PRE_COMMIT_REMOTE_NAME", "origin")
            .env("PRE_COMMIT_REMOTE_URL", &repo.remote.root)
            .env("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/main")
            .env("PRE_COMMIT_REMOTE_BRANCH", "refs/heads/main");
        paths(&Run::of(hook.envs(range.to_vec())).exits(0).json())
    };
    repo.commit("One", &[("a.py", "a = 1\n")]);
    assert_eq!(reviewed(&[]), ["a.py"]);

    repo.publish("main");
    repo.commit("Two", &[("b.py", "b = 1\n")]);
    let range = [("PRE_COMMIT_FROM_REF", "HEAD~1"), ("PRE_COMMIT_TO_REF", "HEAD")];
    let range = range.map(|(name, commit)| (name, repo.git(&["rev-parse", commit])));
    assert_eq!(reviewed(&range), ["b.py"]);

    repo.run(&["hook", "run"]).fails_with(&["was not told what is being pushed"]);
}

#[test]
fn a_remote_that_now_points_elsewhere_gets_everything_reviewed() {
    for set_url in [&["set-url"][..], &["set-url", "--push"]] {
        let (pusher, elsewhere) = (
            Pusher::on_topic(&[("stats.py", &format!("    {BUG}\n"))]),
            Repo::init(&["--bare"]).unwrap(),
        );
        pusher.git(&[&["remote"], set_url, &["origin", elsewhere.root.to_str().unwrap()]].concat());
        let model = careful_model("critical");
        let push =
            Run::of(pusher.push_command(&["origin", "main"]).envs(provider_variables(&model)));
        assert!(push.exits(1).stderr.contains("blocked the push"));
    }
}
