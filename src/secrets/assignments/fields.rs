//! A name in one field and its value in another: `name: DB_PASSWORD` beside `value: …`, and XML's spellings of that.

use std::ops::Range;

use super::layout;
use super::syntax::{Link, Value, block_after, element_text, value_after};
use crate::secrets::text::{
    QUOTES, Vocabulary, head, is_name_char, leading, line_after, line_before, names, trailing,
    words,
};

const NAME_FIELDS: Vocabulary = Vocabulary("name key id var variable env");
const VALUE_FIELDS: Vocabulary = Vocabulary("value val default");
/// How far from its name a value can be.
const REACH: usize = 800;

/// One value, or the lines of one.
pub(super) fn values_of(text: &str, name: Range<usize>) -> Option<Vec<Value<'_>>> {
    let near = text.ceil_char_boundary(name.start.saturating_sub(REACH));
    let far = name.end + head(&text[name.end..], REACH).len();
    // A name can be a path: `/prod/db/password`, `Mail:Password`.
    let line = line_before(text, name.start);
    let path = line.trim_end_matches(|c| is_name_char(c) || "/:".contains(c));
    let link = trailing(path, |c| " \t:=>\\".contains(c) || QUOTES.contains(&c));
    let before = &path[..path.len() - link.len()];
    let field = trailing(before, is_name_char);
    let is_named =
        link.contains([':', '=', '>']) && NAME_FIELDS.has(words(field).last().unwrap_or_default());
    let field_start = name.start - line.len() + before.len() - field.len();
    let end = name.end + leading(&text[name.end..far], |c| QUOTES.contains(&c) || c == '\\').len();
    let rest = line_after(text, end).trim_start();
    let tag = line.rsplit_once('<').map(|it| it.1).filter(|tag| !tag.contains('>'));

    let (after, earlier) = if tag.is_some_and(|tag| is_named || tag.is_empty()) {
        let close = end + text[end..far].find('>')?;
        let own = name.start - tag?.len()..close;
        if text[..close].ends_with('/') {
            (own, 0..0)
        } else if let Some(value) = element_text(&text[close + 1..]) {
            return Some(vec![value]);
        } else {
            (own.start..close + in_element(&text[close..far])?, 0..0)
        }
    } else if is_named && rest.starts_with("</") {
        let close = end + text[end..far].find('>')?;
        let sibling = text[near..field_start.max(near)].rmatch_indices('<').nth(2);
        (
            close..in_element(&text[close..far]).map_or(far, |length| close + length),
            near + sibling.map_or(0, |it| it.0)..field_start,
        )
    } else if is_named && !rest.starts_with(is_name_char) {
        // The record is measured from outside the field's quotes.
        let start = text[..field_start].trim_end_matches(QUOTES).len().max(near);
        let record = layout::record(&text[near..far], start - near..end - near);
        (end..near + record.end, near + record.start..start)
    } else if rest.trim_start_matches([':', '=', ' ']).starts_with('{') {
        let open = end + text[end..].find('{')? + 1;
        (
            open..near + layout::record(&text[near..far.max(open)], open - near..open - near).end,
            0..0,
        )
    } else if rest.trim_end() == ":" {
        let (start, line) = layout::children(&text[..far], end).last()?;
        (end..start + line.len(), 0..0)
    } else {
        return None;
    };
    let is_in_record =
        |(at, other): &(usize, &str)| *at <= name.end || !is_named || *other != field;
    let values = |(at, field): (usize, &str)| {
        let is_plist = field == "string" && text[..at].ends_with('<') && at > end;
        if !(is_plist || VALUE_FIELDS.has(words(field).last()?)) || text[..at].ends_with('/') {
            return None;
        }
        let block = Some(block_after(text, at + field.len())).filter(|lines| !lines.is_empty());
        block.or_else(|| {
            let value = value_after(&text[at + field.len()..], false)?;
            // Where the name needs no quotes the value needs none, unless a comma at the end shows code.
            let is_yaml = is_named
                && !link.contains(QUOTES)
                && !value.is_literal
                && !line_after(value.rest, 0).trim_end().ends_with([',', ';']);
            (value.link != Link::Loose)
                .then(|| vec![if is_yaml { value.as_yaml(text) } else { value }])
        })
    };
    names(text, after).take_while(is_in_record).find_map(values).or_else(|| {
        let earlier: Vec<_> = names(text, earlier).collect();
        earlier.into_iter().rev().take_while(|(_, other)| *other != field).find_map(values)
    })
}

/// The length of what comes before the tag that closes the present element.
fn in_element(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |(at, _): &(usize, &str)| {
        let tag = leading(&text[at + 1..], |c| c != '>' && c != '<');
        let opens = !tag.starts_with('!') && !tag.ends_with('/');
        depth += if tag.starts_with('/') { -1 } else { i32::from(opens) };
        depth < 0
    };
    text.match_indices('<').find(closes).map(|(at, _)| at)
}
