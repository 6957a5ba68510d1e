//! Reads a model's reply. What cannot be read is never taken for "no findings".

use serde_json::{Deserializer, Value};

use crate::change::clip;
use crate::finding::{Finding, Patch, Severity};
use crate::lookup::Lookup;
use crate::secrets::Masker;

const MOST_FALSE_STARTS: usize = 1_000;

/// The JSON object in `text` that has a list under `key`, or look-ups. Its strings are masked.
pub(super) fn object(text: &str, key: &str, masker: &Masker) -> Option<Value> {
    let text = after_thinking(text)?;
    let says_something =
        |object: &Value| !list(object, key).is_empty() || !list(object, "lookups").is_empty();
    let (mut objects, mut false_starts, mut is_broken) = (Vec::new(), 0, false);
    let mut rest = text;
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) => {
                rest = &rest[values.byte_offset()..];
                objects.push(object);
            }
            _ => {
                rest = &rest[1..];
                let first_key = rest
                    .trim_start()
                    .strip_prefix(['"', '\''])
                    .and_then(|rest| rest.split(['"', '\'']).next());
                is_broken |=
                    first_key.is_some_and(|name| [key, "lookups", "summary"].contains(&name));
                false_starts += 1;
                if false_starts > MOST_FALSE_STARTS {
                    return None;
                }
            }
        }
    }
    // Prose may show an empty example before or after the real answer, which may be the broken one.
    let chosen = objects.iter().rposition(says_something);
    let chosen = chosen.or_else(|| {
        objects.iter().rposition(|object| object[key].is_array()).filter(|_| !is_broken)
    })?;
    let mut object = objects.swap_remove(chosen);
    mask_strings(&mut object, masker);
    Some(object)
}

/// `None` if the thinking never ends. Some servers leave out the opening tag.
fn after_thinking(text: &str) -> Option<&str> {
    let text = text.trim_start();
    match text.split_once("</think>") {
        Some((before, after))
            if text.starts_with("<think>")
                || !before.contains("{\"") && !text.starts_with(['{', '`']) =>
        {
            Some(after)
        }
        _ => (!text.starts_with("<think>")).then_some(text),
    }
}

fn mask_strings(value: &mut Value, masker: &Masker) {
    match value {
        Value::String(text) => *text = masker.mask(text).into_string(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, masker)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, masker)),
        _ => {}
    }
}

pub(super) fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

/// Trimmed, and cut to a length that every output can hold.
pub(super) fn prose(object: &Value, key: &str) -> String {
    clip(text(object, key).trim(), 4_000).into_owned()
}

/// A number from 1 up, however the model wrote it: `12`, `"12"`, `"c12"`, `"12-14"`.
pub(super) fn number(object: &Value, key: &str) -> Option<u32> {
    let written = || {
        text(object, key)
            .split(|c: char| !c.is_ascii_digit())
            .find(|digits| !digits.is_empty())?
            .parse()
            .ok()
    };
    object[key]
        .as_u64()
        .and_then(|number| number.try_into().ok())
        .or_else(written)
        .filter(|number| *number > 0)
}

pub(super) fn severity(object: &Value) -> Option<Severity> {
    match text(object, "severity").trim().to_lowercase().as_str() {
        "critical" | "blocker" | "error" | "high" => Some(Severity::Critical),
        "warning" | "major" | "medium" => Some(Severity::Warning),
        "suggestion" | "minor" | "low" | "info" | "nit" => Some(Severity::Suggestion),
        _ => None,
    }
}

pub(super) fn lookups(object: &Value) -> Vec<Lookup> {
    let lookup = |item: &Value| Lookup {
        kind: text(item, "kind").trim().to_lowercase(),
        query: clip(
            ["query", "name"]
                .map(|key| text(item, key))
                .iter()
                .find(|text| !text.is_empty())
                .unwrap_or(&""),
            500,
        )
        .into_owned(),
        word: item["word"] == true,
        path: clip(text(item, "path"), 1_000).into_owned(),
        start: number(item, "start").unwrap_or(0),
        end: number(item, "end").unwrap_or(0),
        old: text(item, "side") == "old",
    };
    list(object, "lookups").iter().map(lookup).collect()
}

/// The findings as the model gave them, not yet anchored. `None` if one of them says nothing.
pub(super) fn findings(object: &Value) -> Option<Vec<Finding>> {
    let finding =
        |item: &Value| {
            let title = ["title", "description"]
                .into_iter()
                .find_map(|key| text(item, key).trim().lines().next())?;
            let replacement = text(item, "replacement");
            Some(Finding {
                severity: severity(item).unwrap_or(Severity::Warning),
                title: clip(title, 200).into_owned(),
                description: prose(item, "description"),
                recommendation: prose(item, "recommendation"),
                file: clip(text(item, "file"), 1_000).into_owned(),
                line: number(item, "line"),
                code_snippet: clip(text(item, "codeSnippet"), 8_000).into_owned(),
                rule: Some(prose(item, "rule")).filter(|rule| !rule.is_empty()),
                patch: (!replacement.trim().is_empty() && replacement.len() <= 8_000)
                    .then(|| Patch { line: 0, end_line: 0, replacement: replacement.into() }),
                ..Finding::default()
            })
        };
    list(object, "findings").iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(reply: &str) -> Option<Vec<String>> {
        Some(
            findings(&object(reply, "findings", &Masker::default())?)?
                .into_iter()
                .map(|finding| finding.title)
                .collect(),
        )
    }

    #[test]
    fn an_answer_is_found_in_whatever_surrounds_it() {
        let answer = r#"{"findings": [{"title": "a </think> tag {"}]}"#;
        for reply in [
            answer.to_owned(),
            format!("```json\n{answer}\n```"),
            format!("<think>Perhaps {{\"findings\": []}}?</think>{answer}"),
            format!(
                "Look at `if (x) {{`. My answer: {answer} Otherwise I would say {{\"findings\": []}}."
            ),
        ] {
            assert_eq!(titles(&reply), Some(vec!["a </think> tag {".into()]), "{reply}");
        }
    }

    #[test]
    fn nothing_else_means_no_findings() {
        assert_eq!(titles(r#"{"findings": []}"#), Some(Vec::new()));
        for reply in [
            "",
            "Looks good to me.",
            "{}",
            "[]",
            r#"{"findings": null}"#,
            r#"{"findings": "none"}"#,
            r#"{"findings": ["a bug"]}"#,
            r#"{"lookups": []}"#,
            r#"<think>So far {"findings": []}"#,
            r#"Not {"findings": []} but {"findings": [{"title": "cut"#,
            r#"{"findings": [{"title": "a", "more": {"findings": []}}, {"tit"#,
        ] {
            assert_eq!(titles(reply), None, "{reply}");
        }
    }
}
