//! Reading the files that people write, with errors that point at the line.

use std::borrow::Cow;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result, nearest};

/// UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file that a person wrote, whatever its line endings. Source code is not read this way: git counts its lines.
pub fn document(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|why| Error::file("read", path, why))?;
    Ok(document(&bytes))
}

/// `elsewhere` tells where a key that this file must not hold belongs.
pub(super) fn parse_toml<T: DeserializeOwned>(
    name: &str,
    text: &str,
    elsewhere: impl Fn(&str) -> Option<&'static str>,
) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
        mistake(name, line, error.message(), elsewhere)
    })
}

/// Turns a serde message such as "unknown field `a`, expected one of `b`, `c`" into an error.
pub(super) fn mistake(
    name: &str,
    line: usize,
    message: &str,
    elsewhere: impl Fn(&str) -> Option<&'static str>,
) -> Error {
    let message = message.trim();
    let advice = message
        .split_once(", expected ")
        .and_then(|(problem, expected)| Some((problem.split('`').nth(1)?, expected)))
        .and_then(|(wrong, expected)| {
            let known = expected.trim_start_matches("one of ").replace(" or ", ",");
            let known: Vec<&str> =
                known.split(',').map(|key| key.trim_matches([' ', '`'])).collect();
            let guess = || nearest(wrong, &known).map(|key| format!("Did you mean `{key}`?"));
            elsewhere(wrong).map(str::to_owned).or_else(guess)
        });
    Error::new(
        format!("{name}:{line}: {message}"),
        advice.unwrap_or_else(|| "Correct that line.".into()),
    )
}
