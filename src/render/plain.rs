//! Makes text safe to print in a terminal or a CI log.

/// Text that cannot move a terminal's cursor, reorder what is shown, or be read as a workflow
/// command. Keeps newlines.
pub fn plain(text: &str) -> String {
    without_commands(&visible(text))
}

/// Whether a terminal or a browser would act on the character rather than show it.
pub(super) fn is_active(c: char) -> bool {
    let reorders = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
    reorders || breaks_line || (c.is_control() && c != '\n' && c != '\t')
}

/// Spells out active characters, since one of them may be the very thing that a finding is about.
pub(super) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_active(c) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Prose on one line.
pub(super) fn one_line(text: &str) -> String {
    let text = visible(text);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A path or a line of code, with its spaces as they are.
pub(super) fn verbatim(text: &str) -> String {
    visible(text.trim_end_matches('\r')).replace('\n', "<U+000A>")
}

/// Breaks up what GitHub's runner would obey. It must come after wrapping, which starts new lines.
pub(super) fn without_commands(text: &str) -> String {
    text.replace("##[", "## [")
        .split_inclusive('\n')
        .map(|line| {
            if line.trim_start().starts_with("::") {
                line.replacen("::", ": :", 1)
            } else {
                line.to_owned()
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn only_what_a_terminal_or_a_runner_would_act_on_changes() {
        for (text, shown) in [
            ("std::mem\n\té 日本 👩‍💻\n", "std::mem\n\té 日本 👩‍💻\n"),
            ("a\r\nb\rc", "a\nb<U+000D>c"),
            ("\x1b[2J\u{9b}H\x08", "<U+001B>[2J<U+009B>H<U+0008>"),
            ("a\u{202e}b\u{2066}", "a<U+202E>b<U+2066>"),
            ("::error::x", ": :error::x"),
            ("a\n \t\u{a0}:::x", "a\n \t\u{a0}: ::x"),
            ("a ###[error]x", "a ### [error]x"),
        ] {
            assert_eq!(plain(text), shown);
        }
    }
}
