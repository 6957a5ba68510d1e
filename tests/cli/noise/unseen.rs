//! An edit is never invisible.

use crate::support::*;

#[track_caller]
fn shows(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>, words: &str) {
    let (repo, model) = (Repo::empty(), quiet_model());
    repo.write("a.py", before);
    repo.commit("Base", &[]);
    repo.write("a.py", after);
    repo.review(&model, &["HEAD"]);
    assert!(model.sent().contains(words), "no {words:?} in {}", model.sent());
}

#[test]
fn legacy_encodings_are_readable() {
    shows(
        b"x = 'caf\xe9 au lait'\n",
        b"x = 'caf\xe8 au lait'\n",
        "-x = 'café au lait'\n1+x = 'cafè",
    );
    let chinese = "# 计算平均值，列表为空时返回零\n";
    shows("", encoding_rs::GBK.encode(chinese).0, chinese);
    shows("", ["x = 'naïve'\n".as_bytes(), b"# caf\xe9\n"].concat(), "1+x = 'naïve'\n");
}

#[test]
fn a_line_that_looks_the_same_says_what_changed() {
    shows("x = 1\n", "x = 1 \n", "1+x = 1 \n\\ white space at the end of this line changed\n");
    shows("x = 1\n", "x = 1", "1+x = 1\n\\ this line lost its newline\n");
    shows("x = 1", "x = 1\n", "1+x = 1\n\\ this line gained a newline\n");
    shows("a\r\nb\n", "a\r\nb\r\n", "2+b\n\\ now ends in CRLF\n");
    shows(
        "x = 'café au lait'\n",
        b"x = 'caf\xe9 au lait'\n",
        "\\ this line is stored in other bytes",
    );
    let [old, new] = ["Zq8Lw3Rv7Tn1", "Kd2Hs6Fj4Gy0"].map(|it| format!("password = '{it}'\n"));
    shows(old, new, "\\ the masked text in this line changed\n");
}

#[test]
fn a_new_encoding_and_an_edit_far_into_a_line_are_shown() {
    let utf16: Vec<u8> = "\u{feff}x = 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    shows("x = 1\n", utf16, "=== a.py (encoding or byte-order mark changed)");
    let start = "a + ".repeat(2_000);
    shows(format!("{start}before\n"), format!("{start}after\n"), "after\n");
}

#[test]
fn a_look_up_reads_and_searches_a_gbk_file() {
    let repo = Repo::empty();
    let source =
        "# 计算平均值，列表为空时返回零\ndef mean(items):\n    raise ValueError('列表不能为空')\n";
    repo.write("old.py", encoding_rs::GBK.encode(source).0);
    repo.commit("Base", &[]);
    repo.write("a.py", "print(1)\n");
    let model = Provider::start(|request| match request.turn {
        0 => Reply::json(serde_json::json!({"lookups": [
            {"kind": "read", "path": "old.py", "end": 1},
            {"kind": "search", "query": "不能为空"},
        ]})),
        _ => answer(request, Vec::new()),
    });
    repo.review(&model, &["HEAD"]).exits(0);
    for words in ["1 # 计算平均值，列表为空时返回零", "ValueError('列表不能为空')"]
    {
        assert!(model.sent().contains(words), "{}", model.sent());
    }
}
