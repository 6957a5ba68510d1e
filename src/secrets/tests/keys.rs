use super::{key_header, key_lines, mask, random};
use crate::secrets::{Credential, find};

/// A key's lines as they are, and as they should be once masked.
fn both(layout: impl Fn(&[String]) -> String) -> (String, String) {
    let lines = key_lines();
    let mut masked = lines.clone();
    masked[1..lines.len() - 1].fill("[masked:private-key]".to_owned());
    (layout(&lines), layout(&masked))
}

#[test]
fn a_key_is_masked_line_by_line_in_any_layout() {
    let breaks = [
        "\n",
        "\r\n",
        "\n    ",
        "\\n",
        "\\r\\n",
        "\\\\n",
        " ",
        "\\n\" +\n  \"",
        "\");\nout.append(\"",
        "\n# ",
    ];
    for line_break in breaks {
        let (text, masked) =
            both(|lines| format!("key = \"{}\"\nnext()\n", lines.join(line_break)));
        assert_eq!(mask(&text), masked, "{line_break:?}");
        assert_eq!(find(&text).len(), 1, "{line_break:?}");
    }
}

#[test]
fn the_margin_of_a_diff_is_kept() {
    for sign in ['+', '-', ' '] {
        let (text, masked) = both(|lines| {
            (98..).zip(lines).map(|(number, line)| format!("{number}{sign}{line}\n")).collect()
        });
        assert_eq!(mask(&text), masked);
        let (text, masked) =
            both(|lines| lines.iter().map(|line| format!("{sign}{line}\n")).collect());
        assert_eq!(mask(&text), masked);
    }
}

#[test]
fn a_line_that_only_looks_like_a_margin_is_masked_whole() {
    let text = format!("pem = `{}\n7+{}\n", key_header("BEGIN"), random(1, 62));
    assert!(mask(&text).ends_with("-----\n[masked:private-key]\n"));
}

#[test]
fn a_key_is_found_from_header_to_footer() {
    let text = format!("first\n{}\nlast\n", key_lines().join("\n"));
    assert_eq!(
        find(&text),
        [Credential { line: 2, end_line: 8, kind: "private key", certain: true }]
    );
}

#[test]
fn a_key_without_a_footer_ends_where_code_begins() {
    let (text, masked) =
        both(|lines| format!("{}\nreturn parse(text)\nend\n", lines[..lines.len() - 1].join("\n")));
    assert_eq!(mask(&text), masked);
    assert_eq!(find(&text)[0].end_line, 6);
}

#[test]
fn an_encrypted_key_is_masked_past_its_headers() {
    let (text, masked) = both(|lines| {
        let headers =
            "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,9F3A61C07B2E48D59F3A61C07B2E48D5";
        format!("{}\n{headers}\n\n{}", lines[0], lines[1..].join("\n"))
    });
    assert_eq!(mask(&text), masked);
}

#[test]
fn code_between_two_headers_stays_open_to_review() {
    let (begin, end) = (key_header("BEGIN"), key_header("END"));
    for text in [
        format!("pem.replace(\"{begin}\", \"\")\n  .replace(\"{end}\", \"\");"),
        format!("\"{begin}\\n\"+body+\"\\n{end}\""),
        format!(
            "// {begin}\nnew PKCS8EncodedKeySpec(base64EncodedPrivateKeyBytes);\nexit\n// {end}"
        ),
        format!("{begin}\n...\n{end}"),
    ] {
        assert_eq!(mask(&text), text);
        assert_eq!(find(&text), []);
    }
}

#[test]
fn a_shortened_sample_raises_no_alarm() {
    let text = format!("{}\n{}...\n{}", key_header("BEGIN"), random(1, 64), key_header("END"));
    assert_eq!(find(&text), []);
}
