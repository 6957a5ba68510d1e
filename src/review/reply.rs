//! Reads a model's reply. What cannot be read is never taken for "no findings".

use serde_json::{Deserializer, Value};

use super::prompt;
use crate::change::clip;
use crate::finding::{Finding, Patch, Severity};
use crate::lookup::Lookup;
use crate::secrets::Masker;

const MOST_FALSE_STARTS: usize = 1_000;

/// The JSON object in `text` that has a list under `key`, or look-ups. Its strings are masked.
pub(super) fn object(text: &str, key: &str, masker: &Masker) -> Option<Value> {
    let (objects, broken_keys) = objects_in(after_thinking(text)?)?;
    if broken_keys.iter().any(|name| [key, "lookups", "summary", "recheck"].contains(name)) {
        return None;
    }
    let (answers, strays): (Vec<Value>, Vec<Value>) = objects
        .into_iter()
        .filter(|object| !is_our_example(object))
        .partition(|object| object[key].is_array() || !list(object, "lookups").is_empty());
    // Prose may show an empty example beside the real answer, or the answer may come in parts.
    let items: Vec<Value> = answers.iter().flat_map(|answer| list(answer, key)).cloned().collect();
    let has_stray_item = strays.iter().any(|stray| {
        ["title", "severity", "action", "verdict"].iter().any(|field| stray.get(field).is_some())
    });
    let has_error = answers
        .iter()
        .any(|answer| answer["error"].is_object() || !self::text(answer, "error").is_empty());
    if items.is_empty() && (has_stray_item || has_error || !broken_keys.is_empty()) {
        return None;
    }
    let mut object = answers.into_iter().max_by_key(|answer| {
        (!list(answer, key).is_empty(), !list(answer, "lookups").is_empty())
    })?;
    if !items.is_empty() {
        object[key] = items.into();
    }
    mask_strings(&mut object, masker);
    Some(object)
}

fn is_our_example(object: &Value) -> bool {
    let written = object.to_string();
    [prompt::REVIEWER, prompt::COORDINATOR, prompt::TRIAGE]
        .iter()
        .any(|system| system.lines().any(|line| line == written))
}

/// The outermost objects, and the first key of each thing that begins like one and is not.
fn objects_in(mut text: &str) -> Option<(Vec<Value>, Vec<&str>)> {
    let (mut objects, mut broken_keys, mut false_starts) = (Vec::new(), Vec::new(), 0);
    while let Some(start) = text.find('{') {
        text = &text[start..];
        let mut values = Deserializer::from_str(text).into_iter::<Value>();
        if let Some(Ok(object)) = values.next() {
            text = &text[values.byte_offset()..];
            // One that a sentence runs on after is being talked about, unless it has something to say.
            let is_mention =
                text.trim_start_matches([' ', '`', ',']).starts_with(char::is_lowercase);
            let is_empty = object.as_object().is_some_and(|fields| {
                fields.values().all(|field| field.as_array().is_some_and(Vec::is_empty))
            });
            objects.extend((!(is_mention && is_empty)).then_some(object));
            continue;
        }
        text = &text[1..];
        broken_keys.extend(
            text.trim_start()
                .strip_prefix(['"', '\''])
                .and_then(|rest| rest.split(['"', '\'']).next()),
        );
        false_starts += 1;
        if false_starts > MOST_FALSE_STARTS {
            return None;
        }
    }
    Some((objects, broken_keys))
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
    fn an_answer_in_two_objects_is_read_whole() {
        let reply = r#"{"findings": [{"title": "a"}]} and {"findings": [{"title": "b"}]}"#;
        assert_eq!(titles(reply), Some(vec!["a".into(), "b".into()]));
    }

    #[test]
    fn nothing_else_means_no_findings() {
        assert_eq!(titles(r#"{"findings": []}"#), Some(Vec::new()));
        assert_eq!(titles(r#"All is well: {"findings": []} Thanks."#), Some(Vec::new()));
        for reply in [
            "",
            "Looks good to me.",
            "{}",
            "[]",
            r#"{"findings": null}"#,
            r#"{"findings": "none"}"#,
            r#"{"findings": ["a bug"]}"#,
            r#"{"lookups": []}"#,
            r#"Not {"findings": []} but [{"title": "a bug"}]"#,
            r#"Not {"findings": []} but {"recheck": [], "findings": [{"tit"#,
            r#"{"findings": [{"title": "a"}]} {"findings": [{"title": "cut"#,
            r#"{"findings": [], "error": "rate limited"}"#,
            r#"I cannot see the diff, so I cannot return {"findings": []} honestly."#,
            prompt::REVIEWER,
            r#"<think>So far {"findings": []}"#,
            r#"Not {"findings": []} but {"findings": [{"title": "cut"#,
            r#"{"findings": [{"title": "a", "more": {"findings": []}}, {"tit"#,
        ] {
            assert_eq!(titles(reply), None, "{reply}");
        }
    }
}
