//! The data of a Kubernetes Secret, which is secret under any name.

use std::ops::Range;

use super::layout;
use super::syntax::{Value, quoted, value_after};
use crate::secrets::looks;
use crate::secrets::text::{
    QUOTES, Vocabulary, is_name_char, leading, line_after, line_before, names,
};

const DATA_FIELDS: Vocabulary = Vocabulary("data stringData string_data binary_data");

/// The object that `name` marks as a Secret. It begins no earlier than `read`, so that no text is read twice.
pub(super) fn object(text: &str, read: usize, name: Range<usize>) -> Option<Range<usize>> {
    let field = match &text[name.clone()] {
        "Secret" => {
            let marks = |c| QUOTES.contains(&c) || " \\".contains(c);
            let line = line_before(text, name.start);
            let before = line.trim_end_matches(marks).strip_suffix([':', '='])?;
            let before =
                before.trim_end_matches(marks).strip_suffix("kind")?.trim_end_matches(QUOTES);
            let end = name.end + leading(&text[name.end..], marks).len();
            name.start - line.len() + before.len()..end
        }
        "kubernetes_secret" | "kubernetes_secret_v1" => {
            let open = name.end + line_after(text, name.end).find('{')? + 1;
            open..open
        }
        _ => return None,
    };
    let record = layout::record(&text[read..], field.start.checked_sub(read)?..field.end - read);
    Some(read + record.start..read + record.end)
}

pub(super) fn values(text: &str, object: Range<usize>) -> Vec<Value<'_>> {
    let (mut values, mut read) = (Vec::new(), 0);
    for (at, field) in names(text, object.clone()).filter(|(_, name)| DATA_FIELDS.has(name)) {
        let end = at + field.len();
        let link = leading(&text[end..object.end], |c| QUOTES.contains(&c) || " \\:=".contains(c));
        let start = end + link.len();
        if at < read || !link.contains([':', '=']) {
            continue;
        }
        if text[start..object.end].starts_with('{') {
            read = in_braces(text, start..object.end, &mut values);
        } else if text[start..].starts_with(['\n', '\r', '#']) {
            read = in_mapping(text, at..object.end, &mut values);
        }
    }
    let is_data = |it: &Value| {
        looks::is_generated_password(it.text)
            || !looks::is_reference(it.text) && !looks::is_call(it.text)
    };
    values.retain(is_data);
    values
}

/// Returns where the braces close.
fn in_braces<'a>(text: &'a str, within: Range<usize>, values: &mut Vec<Value<'a>>) -> usize {
    let mut at = within.start;
    while let Some(mark) = text.get(at..within.end).and_then(|rest| rest.find([':', '=', '}'])) {
        at += mark;
        if text[at..].starts_with('}') {
            break;
        }
        match value_after(&text[at..], false) {
            Some(value) if value.is_literal || text[at..].starts_with(':') => {
                let value = if value.is_literal { value } else { value.as_yaml(text) };
                at = value.range(text).end;
                values.push(value);
            }
            _ => at += 1,
        }
    }
    at
}

/// Returns where the mapping ends. A line that is deeper than the keys is part of a value.
fn in_mapping<'a>(text: &'a str, within: Range<usize>, values: &mut Vec<Value<'a>>) -> usize {
    let mut end = within.start + leading(&text[within.clone()], |c| c != '\n').len();
    let mut keys = None;
    for (start, line) in layout::children(&text[..within.end], within.start) {
        end = start + line.len();
        let content = line.strip_prefix('+').unwrap_or(line).trim_start();
        if content.is_empty() || content.starts_with("{{") {
            continue;
        }
        let depth = line.len() - content.len();
        let entry = content.trim_start_matches(['#', ' ']);
        let is_entry = if entry == content {
            depth <= *keys.get_or_insert(depth)
        } else {
            keys.is_none_or(|keys| depth <= keys)
        };
        let key = leading(entry, |c| is_name_char(c) || QUOTES.contains(&c));
        let value = match is_entry {
            true => entry[key.len()..].strip_prefix(':').unwrap_or_default().trim_start(),
            false => content,
        };
        let rest = &text[end - value.len()..];
        // Helm's `{{ "value" | b64enc }}`
        let literal = rest.strip_prefix("{{ ").unwrap_or(rest);
        let bare = || rest.split_at(value.split(" #").next().unwrap_or(value).trim_end().len());
        if !(value.is_empty() || is_entry && value.starts_with(['|', '>', '#', '*'])) {
            values.push(Value::placed(quoted(literal).filter(|_| is_entry).unwrap_or_else(bare)));
        }
    }
    end
}
