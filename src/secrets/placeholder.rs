//! What stands in for a secret.

use std::ops::Range;

use super::text::{head, leading};
use super::{Alarm, Secret, without_overlaps};

pub(super) const OPENING: &str = "[masked:";
const LONGEST_LABEL: usize = 32;

/// Whether the text holds one of our placeholders.
pub fn has_placeholder(text: &str) -> bool {
    placeholders(text).next().is_some()
}

fn placeholders(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), OPENING).filter_map(|start| {
        let rest = &text[start + OPENING.len()..];
        let label = leading(head(rest, LONGEST_LABEL), |c| c.is_ascii_lowercase() || c == '-');
        let is_closed = !label.is_empty() && rest[label.len()..].starts_with(']');
        is_closed.then(|| start..start + OPENING.len() + label.len() + 1)
    })
}

/// The text with a placeholder for each secret, or `None` if there is nothing new to hide.
pub(super) fn replace(text: &str, mut secrets: Vec<Secret>) -> Option<String> {
    if secrets.is_empty() {
        return None;
    }
    let present: Vec<_> = placeholders(text).collect();
    // A secret ends where a placeholder begins, so that none is ever masked again.
    secrets.retain_mut(|Secret { range, alarm, .. }| {
        let first = present.partition_point(|placeholder| placeholder.end <= range.start);
        for placeholder in &present[first..] {
            if placeholder.start > range.start
                || *alarm == Alarm::Silent
                || placeholder.end >= range.end
            {
                range.end = range.end.min(placeholder.start);
                break;
            }
            // What is worth an alarm is hidden even behind a placeholder.
            range.start = placeholder.end;
        }
        range.start < range.end
    });
    if secrets.is_empty() {
        return None;
    }

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { range, kind, .. } in without_overlaps(secrets) {
        masked.push_str(&text[copied..range.start]);
        masked.push_str(OPENING);
        masked.extend(kind.chars().map(|c| if c == ' ' { '-' } else { c.to_ascii_lowercase() }));
        masked.push(']');
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    Some(masked)
}
