//! Long encoded data is left out, and code never is.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde_json::{Value, json};

use crate::support::*;

const PLACEHOLDER: &str = "[encoded data left out: ";

fn random(seed: u64, length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.u8(..)).collect()
}

fn picture(seed: u64, bytes: usize) -> String {
    STANDARD.encode(random(seed, bytes))
}

/// In lines of `width`, each in place of the `{}` in `frame`.
fn wrapped(data: &str, width: usize, frame: &str) -> String {
    data.as_bytes()
        .chunks(width)
        .map(|it| frame.replace("{}", str::from_utf8(it).unwrap()))
        .collect()
}

/// What is sent for this edit, and the report.
fn review(path: &str, before: &str, after: &str) -> (String, Value) {
    let (repo, model) = (Repo::with_change(&[(path, before)], &[(path, after)]), quiet_model());
    let report = repo.review(&model, &["--reviewers", "quality"]).json();
    assert_eq!(report["complete"], true, "{report:#}");
    (model.sent(), report)
}

#[test]
fn a_notebook_sends_its_code_and_not_its_plot() {
    let notebook = |code: &str, seed| {
        let outputs = json!([{"data": {"image/png": picture(seed, 300_000) + "\n"}}]);
        format!("{:#}\n", json!({"cells": [{"outputs": outputs, "source": [code]}]}))
    };
    let (sent, report) = review("plot.ipynb", &notebook("plot(xs)", 1), &notebook("plot(ys)", 2));
    assert!(sent.len() < 8_000 && sent.contains("12+        \"plot(ys)\""), "{sent:.9000}");
    assert!(
        sent.contains(&format!("7+            \"image/png\": \"{PLACEHOLDER}400,002 characters"))
    );
    assert!(report["notes"].to_string().contains("encoded data in plot.ipynb"), "{report:#}");
}

#[test]
fn data_is_left_out_however_it_is_written_and_lines_keep_their_numbers() {
    let data = picture(3, 90_000);
    let numbers: Vec<u8> = (0..20_000).flat_map(|it| f64::from(it).to_le_bytes()).collect();
    let hex: String = random(4, 60_000).iter().map(|byte| format!("{byte:02x}")).collect();
    for (before, block, after) in [
        ("url(data:image/png;base64,", data.clone(), ")"),
        ("'", URL_SAFE.encode(random(5, 90_000)), "'"),
        ("'", STANDARD.encode(numbers), "'"),
        ("'", STANDARD.encode(include_str!("../../../README.md").repeat(9)), "'"),
        ("'", data.replace('/', "\\/"), "'"),
        ("'", wrapped(&data, 76, "{}\\n"), "'"),
        ("'''\n", wrapped(&data, 64, "{}\n"), "'''"),
        ("'''\r\n", wrapped(&data, 76, "{}\r\n"), "'''"),
        ("(\n", wrapped(&data, 76, "    b'{}'\n"), ")"),
        ("[\n", wrapped(&data, 76, "  \"{}\\n\",\n"), "]"),
        ("'''\n", wrapped(&hex, 60, "{}\n"), "'''"),
    ] {
        let text = format!("first()\nlogo = {before}{block}{after}\nlast()\n");
        let (sent, _) = review("logo.py", "", &text);
        let last = format!("\n{}+last()\n", text.lines().count());
        assert!(sent.len() < 9_000 && sent.contains(PLACEHOLDER), "{sent:.9000}");
        assert!(
            sent.contains(&last) && sent.contains(&format!("2+logo = {}", before.trim())),
            "{sent}"
        );
    }
}

#[test]
fn code_is_never_left_out() {
    let many = |each: &dyn Fn(usize) -> String| (0..300).map(each).collect::<String>();
    let hex =
        |seed| random(seed as u64, 32).iter().map(|it| format!("{it:02x}")).collect::<String>();
    for text in [
        many(&|n| format!("a{n}+")),
        many(&|n| format!("TestGetUserByIdWhenUserIsNotInTheListAndHasNoRoleOrTeamSetYet{n},\n")),
        many(&|n| format!("totalPriceOfItem{n}-")),
        many(&|n| format!("src/main/java/com/example/billing/invoices/InvoiceExporter{n}Test\n")),
        many(&|n| {
            format!("  ERROR_THE_ACCOUNT_HAS_NO_PERMISSION_TO_READ_THE_INVOICE_NUMBER_{n},\n")
        }),
        many(&|n| format!("  '{}',\n", hex(n))),
        many(&|n| format!("sha512-{}\n", picture(n as u64, 64))),
        many(&|_| "-".repeat(70) + "\n"),
        format!("icon = '{}'\n", picture(6, 600)),
    ] {
        let (sent, report) = review("a.py", "", &text);
        assert!(!sent.contains(PLACEHOLDER), "{text:.200}");
        assert!(!report["notes"].to_string().contains("encoded"));
    }

    let half = wrapped(&picture(7, 5_700), 76, "'{}'\n");
    let name = "delete_every_account_of_this_customer_without_asking_anybody_first";
    let (sent, _) = review("a.py", "", &format!("{half}{name}()\n{half}wipe()\n{half}"));
    assert!(sent.contains(&format!("101+{name}()\n")) && sent.contains("202+wipe()\n"), "{sent}");
}

#[test]
fn an_edit_inside_a_block_is_shown_also_after_an_earlier_review() {
    let block = wrapped(&picture(8, 57_000), 76, "{}\n");
    let edited = |line: usize| block.replace(&block[line * 77..][..8], "00000000");
    let (repo, model) =
        (Repo::with_change(&[("a.py", &block)], &[("a.py", &edited(499))]), quiet_model());
    let shown = |model: &Provider, mark: &str| {
        let start = format!("{mark}{PLACEHOLDER}");
        model.sent().lines().find_map(|line| Some(line.strip_prefix(&start)?.to_owned())).unwrap()
    };
    repo.review(&model, &[]).exits(0);
    assert_ne!(shown(&model, "-"), shown(&model, "500+"));

    repo.commit("Again", &[("a.py", &edited(700))]);
    let later = quiet_model();
    repo.review(&later, &[]).exits(0);
    assert_ne!(shown(&later, "701+"), shown(&later, "-"));
    assert_ne!(shown(&later, "701+"), shown(&model, "500+"));
    assert!(later.sent().len() < 9_000);
}

#[test]
fn look_ups_and_whole_files_leave_it_out_too() {
    let data = picture(9, 57_000);
    let file =
        |code| format!("icon = '{data}'\nlogo = '''\n{}'''\n{code}\n", wrapped(&data, 76, "{}\n"));
    let reviewer = "---\nscope: file\n---\nRead it all.\n";
    let base = [("a.py", &*file("old()")), (".swarm-review/reviewers/whole.md", reviewer)];
    let repo = Repo::with_change(&base, &[("a.py", &file("new()"))]);
    let model = Provider::start(|request| match (&*request.role, request.turn) {
        ("reviewer:quality", 0) => Reply::json(json!({"lookups": [
            {"kind": "read", "path": "a.py", "side": "old"},
            {"kind": "search", "query": "icon"},
        ]})),
        _ => answer(request, Vec::new()),
    });
    repo.review(&model, &["--reviewers", "quality,whole"]).exits(0);
    let last_of = |role| model.requests().into_iter().rfind(|it| it.role == role).unwrap().prompt;
    for (sent, end) in
        [(last_of("reviewer:quality"), "1004 old()"), (last_of("reviewer:whole"), "1004+new()")]
    {
        assert!(
            sent.contains(&format!("\n1 icon = '{PLACEHOLDER}")) && sent.contains(end),
            "{sent}"
        );
        assert!(sent.len() < 9_000 && !sent.contains(&data[..20]), "{sent}");
    }
}

#[test]
fn the_built_in_checks_read_the_real_text() {
    let token = format!("ghp_{}", picture(10, 99).replace(['+', '/'], "").split_at(36).0);
    let half = wrapped(&picture(11, 5_700), 76, "{}\n");
    let (sent, report) = review("a.py", "", &format!("{half}{}/{token}/{half}", &half[..70]));
    assert_eq!(column(&report["findings"], "line"), json!([101]));
    assert!(sent.contains(PLACEHOLDER) && !sent.contains(&token));
}

#[test]
fn no_patch_holds_a_placeholder() {
    let text = format!("logo = '{}'\nshow(logo)\nclose()\n", picture(12, 3_000));
    let model = Provider::start(|request| {
        let logo =
            request.prompt.lines().find_map(|line| line.strip_prefix("1+")).unwrap_or_default();
        let fix = |(code, replacement): (&str, String)| {
            let mut found = finding("warning", "a.py", code);
            found["replacement"] = replacement.into();
            found
        };
        let fixes = [
            (logo, "logo = ''".into()),
            ("show(logo)", format!("show({logo})")),
            ("close()", "end()".into()),
        ];
        answer(request, fixes.map(fix).into())
    });
    let report = Repo::with_change(&[], &[("a.py", &text)]).review(&model, &[]).json();
    assert_eq!(column(&report["findings"], "line"), json!([1, 2, 3]));
    let patches = column(&report["findings"], "patch");
    assert_eq!(column(&patches, "replacement"), json!([null, null, "end()"]));
}
