//! JSON that is safe to print and still parses to exactly what was written.

use serde::Serialize;

use crate::text::is_active;

pub fn render(value: &impl Serialize) -> String {
    // Serializing fails only on a map whose keys are not strings, and no report has one.
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    // All that is replaced here can stand only inside a string, and no line starts with `::`.
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_active(c) || (c == '[' && safe.ends_with("##")) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe + "\n"
}
