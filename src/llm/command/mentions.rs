//! Coding agents replace `@path` in a prompt with that file, which nobody has masked. So such an `@`
//! is sent as another character, and turned back in the reply, where quotes and patches must match the code.

use serde::Deserialize;

/// The small at sign. Unlike `\@`, it needs no escape in JSON and has no meaning in any language.
const STAND_IN: &str = "\u{fe6b}";
pub(super) const NOTE: &str =
    "Each \u{fe6b} above is an ordinary at sign in the real text, and no fault.";

/// Which `@` a program may take for the mention of a file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Mentions {
    /// One before a path that leads out of the empty folder in which the program runs.
    #[default]
    Paths,
    All,
}

impl Mentions {
    /// `None` if the text can go as it is.
    pub fn disguise(self, text: &str) -> Option<String> {
        let (mut disguised, mut copied) = (String::new(), 0);
        for (at, _) in text.match_indices('@') {
            if self == Self::All || leads_out(&text[at + 1..]) {
                disguised.extend([&text[copied..at], STAND_IN]);
                copied = at + 1;
            }
        }
        (copied > 0).then(|| disguised + &text[copied..])
    }
}

pub(super) fn restore(reply: &str) -> String {
    [STAND_IN, "\\ufe6b", "\\uFE6B"].iter().fold(reply.to_owned(), |text, it| text.replace(it, "@"))
}

/// Whether the text starts with such a path, bare or in quotes.
fn leads_out(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    let path = match line.strip_prefix('"').map(|quoted| quoted.split_once('"')) {
        Some(Some((path, _))) => path.trim(),
        // The path may go on in the next line.
        Some(None) => return true,
        None => line.split([' ', '\t']).next().unwrap_or_default(),
    };
    path.starts_with(['/', '\\', '~']) || ["..", ":/", ":\\"].iter().any(|it| path.contains(it))
}
