//! Finds the answer in a model's reply. What cannot be read is never taken for "no findings".

use serde_json::{Deserializer, Value};

use super::form::Form;
use crate::secrets::Masker;

const MOST_FALSE_STARTS: usize = 1_000;

/// The JSON object in `text` that has the form's list, or look-ups. Its strings are masked.
pub(super) fn object(text: &str, form: &Form, masker: &Masker) -> Option<Value> {
    let key = form.list;
    let is_our_example = |object: &Value| {
        let written = object.to_string();
        form.system.lines().any(|line| line == written)
    };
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
    let has_error = answers.iter().any(|answer| {
        answer["error"].is_object() || answer["error"].as_str().is_some_and(|it| !it.is_empty())
    });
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

#[cfg(test)]
mod tests {
    use super::*;

    static FORM: Form = Form {
        system: "Answer so:\n{\"findings\":[{\"title\":\"the defect\"}]}",
        list: "findings",
        schema: std::sync::LazyLock::new(Value::default),
    };

    fn titles(reply: &str) -> Option<Vec<Value>> {
        let object = object(reply, &FORM, &Masker::default())?;
        Some(list(&object, "findings").iter().map(|finding| finding["title"].clone()).collect())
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
            r#"{"lookups": []}"#,
            r#"Not {"findings": []} but [{"title": "a bug"}]"#,
            r#"Not {"findings": []} but {"recheck": [], "findings": [{"tit"#,
            r#"{"findings": [{"title": "a"}]} {"findings": [{"title": "cut"#,
            r#"{"findings": [], "error": "rate limited"}"#,
            r#"I cannot see the diff, so I cannot return {"findings": []} honestly."#,
            FORM.system,
            r#"<think>So far {"findings": []}"#,
            r#"Not {"findings": []} but {"findings": [{"title": "cut"#,
            r#"{"findings": [{"title": "a", "more": {"findings": []}}, {"tit"#,
        ] {
            assert_eq!(titles(reply), None, "{reply}");
        }
    }
}
