//! Parsing the files that people write, with errors that point at the line.

use serde::de::DeserializeOwned;

use crate::error::{Error, Result, nearest};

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
