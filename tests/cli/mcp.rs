//! The MCP server, as a client on its stdin and stdout sees it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::gate::{DONE, GOAL, STUB, fake_token, goal_model, task_with};
use crate::support::{Provider, Reply, Repo, careful_model, column};

struct Client {
    server: Child,
    lines: BufReader<ChildStdout>,
    last_id: u64,
    notifications: Vec<Value>,
}

impl Client {
    fn start(mut command: Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = piped.spawn().unwrap();
        let mut client = Self {
            lines: BufReader::new(server.stdout.take().unwrap()),
            last_id: 0,
            notifications: Vec::new(),
            server,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let about = client.ask("initialize", hello)["result"]["serverInfo"].take();
        assert_eq!(about["name"], "swarm-review");
        assert_eq!(about["version"], env!("CARGO_PKG_VERSION"));
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Every line on the way to the answer must be a message of the protocol.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        for line in (&mut self.lines).lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            if message["id"] == self.last_id {
                return message;
            }
            self.notifications.push(message);
        }
        panic!("the server ended without an answer");
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}});
        self.ask("tools/call", params)["result"].take()
    }

    #[track_caller]
    fn succeeds(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, words: &str) {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert!(result["content"].to_string().contains(words), "{result}");
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes its stdin first.
        let ended = self.server.wait().unwrap();
        assert!(ended.success() || std::thread::panicking());
    }
}

#[test]
fn there_are_four_tools_and_none_resets() {
    let repo = Repo::empty();
    let mut client = Client::start(repo.command(&["mcp"]));
    let tools = &client.ask("tools/list", json!({}))["result"]["tools"];
    assert_eq!(
        column(tools, "name"),
        json!(["review", "swarm_review", "swarm_review_feedback", "swarm_review_status"])
    );
    assert!(!tools.to_string().contains("$ref"));
    assert_eq!(repo.run(&["mcp"]).exits(0).stdout, "");
}

#[test]
fn any_change_can_be_reviewed() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    let mut client = Client::start(repo.command_with(&model, &["mcp", "--cwd", ".."]));
    client.fails("review", json!({}), "not in a git repository");
    let report = client.succeeds("review", json!({"diff": "main...", "cwd": "repo"}));
    assert_eq!(report["verdict"], "significant_concerns");
    assert_eq!(column(&report["findings"], "line"), json!([3]));
    assert_eq!(client.notifications[0]["method"], "notifications/progress");
    client.fails("review", json!({"offline": true}), "unknown field");
}

#[test]
fn the_default_change_is_the_branch_with_its_new_source() {
    let (repo, model) = (Repo::with_bug(), careful_model("critical"));
    repo.commit("More", &[("more.py", "more = 1\n")]);
    repo.write("new.py", "new = 1\n");
    repo.write("notes.txt", "To do\n");
    let mut client = Client::start(repo.command_with(&model, &["mcp"]));
    for (arguments, left_out) in [
        (json!({}), json!(["notes.txt"])),
        (json!({"untracked": false}), json!(["new.py", "notes.txt"])),
        (json!({"untracked": true}), json!([])),
    ] {
        let report = client.succeeds("review", arguments);
        assert_eq!(report["verdict"], "significant_concerns");
        assert_eq!(report["change"]["untracked"], left_out);
    }
}

#[test]
fn a_task_goes_through_the_same_gate_as_on_the_command_line() {
    let (repo, model) = (task_with(STUB), goal_model());
    let mut client = Client::start(repo.command_with(&model, &["mcp"]));
    let rejected = client.succeeds("swarm_review", json!({"task": "t", "goal": GOAL}));
    assert_eq!(rejected["status"], "needs_changes");
    assert_eq!(rejected["issues"][0]["title"], "Nothing greets");
    let approval = json!({"task": "t", "status": "approved"});
    client.fails("swarm_review_feedback", approval, "a model is configured");

    repo.write("greet.py", DONE);
    for tool in ["swarm_review", "swarm_review_status"] {
        let outcome = client.succeeds(tool, json!({"task": "t"}));
        assert_eq!(outcome["status"], "approved");
    }
    repo.run(&["gate", "status", "--task", "t"]).exits(0);
}

#[test]
fn without_a_model_the_client_judges() {
    let repo = task_with(&format!("TOKEN = '{}'\n", fake_token()));
    let mut client = Client::start(repo.command(&["mcp"]));
    client.fails("review", json!({"diff": "HEAD", "untracked": true}), "no provider");
    let handed = client.succeeds("swarm_review", json!({"task": "t", "goal": GOAL}));
    assert_eq!([&handed["status"], &handed["goal"]], ["needs_feedback", GOAL]);
    assert!(handed["diff"].to_string().contains("TOKEN = '[masked:"));
    assert!(handed["criteria"].to_string().contains("goal reviewer"));

    let approval = json!({"task": "t", "status": "approved"});
    client.fails("swarm_review_feedback", approval.clone(), "built-in check");
    let mut rejection = json!({"task": "t", "status": "needs_changes"});
    client.fails("swarm_review_feedback", rejection.clone(), "one issue");
    rejection["issues"] = json!([{"title": "A token", "file": "greet.py", "line": 1}]);
    let rejected = client.succeeds("swarm_review_feedback", rejection);
    assert!(rejected["brief"].to_string().contains("greet.py:1: A token"));

    repo.write("greet.py", DONE);
    let approved = client.succeeds("swarm_review_feedback", approval);
    assert_eq!(approved["status"], "approved");
}

#[test]
fn an_unfinished_review_is_an_error() {
    let (repo, model) = (Repo::with_bug(), Provider::start(|_| Reply::bad_key()));
    let mut client = Client::start(repo.command_with(&model, &["mcp"]));
    client.fails("review", json!({}), "incomplete");
    let task = json!({"task": "t", "goal": GOAL});
    client.fails("swarm_review", task, "incomplete");
}

#[test]
fn a_cancelled_call_ends_its_review_and_costs_no_attempt() {
    let (asked, has_asked) = mpsc::channel();
    let model = Provider::start(move |_| {
        let _ = asked.send(());
        Reply::hang()
    });
    let repo = task_with(DONE);
    let mut client = Client::start(repo.command_with(&model, &["mcp"]));
    let params = json!({"name": "swarm_review", "arguments": {"task": "t", "goal": GOAL}});
    client.send(json!({"id": "slow", "method": "tools/call", "params": params}));
    has_asked.recv().unwrap();
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}}));

    let has_ended = |_| repo.run(&["gate", "log"]).stdout.contains("did not finish");
    assert!((0..1_000).any(has_ended));
    let outcome = client.succeeds("swarm_review_status", json!({"task": "t"}));
    assert_eq!(outcome["attemptsLeft"], 3);
}
