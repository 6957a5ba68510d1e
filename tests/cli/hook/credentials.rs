//! Credentials that only the pushed commits' history holds.

use super::*;

fn token() -> String {
    ["gh", "p_", "Zq7Lm2Xv9Rt4Kb8Nc1", "Wd6Yf3Hs5Jg0PaUe2T"].concat()
}

fn leak() -> String {
    format!("client = connect(\"{}\")\n", token())
}

#[test]
fn one_that_is_added_and_removed_again_blocks_until_the_commits_are_rewritten() {
    let (repo, model) = (Pusher::on_topic(&[]), quiet_model());
    repo.commit("Leak", &[("a.py", &leak())]);
    let leaky = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    repo.commit("Edit", &[("a.py", &leak().replace("client", "api"))]);
    repo.commit("Hide", &[("a.py", "client = connect(from_env())\n")]);

    let report = &repo.push(&model, TOPIC).fails()[0];
    let [finding] = &report["findings"].as_array().unwrap()[..] else {
        panic!("{report:#}");
    };
    assert_eq!((&finding["file"], &finding["line"]), (&"a.py".into(), &Value::Null));
    assert!(finding["description"].as_str().unwrap().contains(&leaky));
    assert!(!(report.to_string() + &model.sent()).contains(&token()));

    repo.git(&["reset", "-q", "--soft", "main"]);
    repo.commit("Squashed", &[]);
    repo.push(&model, TOPIC).passes();
}

#[test]
fn it_blocks_when_the_commits_cancel_each_other_out() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Leak", &[(".env", &format!("GITHUB_TOKEN={}\n", token()))]);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    let report = &repo.push(&quiet_model(), TOPIC).fails()[0];
    assert_eq!(report["findings"][0]["file"], ".env");
    assert!(report["summary"].as_str().unwrap().contains("1 critical"));
}

#[test]
fn one_that_a_merge_slips_in_blocks() {
    let repo = Pusher::on_topic(&[]);
    repo.commit("Mine", &[("a.py", "a = 1\n")]);
    repo.others_commit("main", &[("b.py", "b = 1\n")]);
    repo.git(&["pull", "-q", "--no-rebase", "--no-commit", "origin", "main"]);
    repo.commit("Merge", &[("b.py", &leak())]);
    repo.commit("Hide", &[("b.py", "b = 1\n")]);
    let reports = repo.push(&quiet_model(), TOPIC).fails();
    assert_eq!(reports[0]["findings"][0]["file"], "b.py");
}

#[test]
fn one_that_is_still_there_is_reported_once_and_can_be_allowed_by_a_later_commit() {
    let (repo, model) = (Pusher::on_topic(&[]), quiet_model());
    repo.commit("Leak", &[("a.py", &leak())]);
    repo.commit("Edit", &[("a.py", &format!("import api\n{}", leak()))]);
    let reports = repo.push(&model, TOPIC).fails();
    assert_eq!(column(&reports[0]["findings"], "line"), serde_json::json!([2]));

    let allowed = leak().replace('\n', concat!("  # swarm-review", ":allow\n"));
    repo.commit("A dummy", &[("a.py", &allowed)]);
    repo.push(&model, TOPIC).passes();
}

#[test]
fn one_that_the_remote_already_has_is_not_this_pushs() {
    let repo = Pusher::on_topic(&[("old.py", &leak())]);
    repo.commit("Edit its line", &[("old.py", &leak().replace("client", "api"))]);
    repo.commit("Remove it", &[("old.py", "api = None\n")]);
    repo.others_commit("main", &[("theirs.py", &leak().replace("Zq7", "Ab3"))]);
    repo.git(&["pull", "-q", "--no-rebase", "origin", "main"]);
    repo.commit("Remove theirs", &[("theirs.py", "client = None\n")]);
    let reports = repo.push(&quiet_model(), TOPIC).passes();
    assert_eq!(reports[0]["verdict"], "approved");
}
