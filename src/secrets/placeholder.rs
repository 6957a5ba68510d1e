//! What stands in for a secret.

use super::{Secret, without_overlaps};

const OPENING: &str = "[masked:";

/// Whether the text holds one of our placeholders.
pub fn has_placeholder(text: &str) -> bool {
    text.contains(OPENING)
}

/// The text with a placeholder for each secret, or `None` if there is nothing to hide.
pub(super) fn replace(text: &str, secrets: Vec<Secret>) -> Option<String> {
    if secrets.is_empty() {
        return None;
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in without_overlaps(secrets) {
        masked.push_str(&text[copied..secret.range.start]);
        masked.push_str(OPENING);
        masked.push_str(&secret.kind.to_lowercase().replace(' ', "-"));
        masked.push(']');
        copied = secret.range.end;
    }
    masked.push_str(&text[copied..]);
    Some(masked)
}
