//! Where a provider's requests go, and the headers that go with them.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::error::{Error, ErrorKind, Result};
use crate::llm::providers::Provider;
use crate::llm::wire::{BEARER, Wire};
use crate::settings::Environment;

/// The user's URL, or else the provider's usual one.
pub(super) fn base(
    provider: &Provider,
    given: Option<&str>,
    usual: Option<&str>,
    environment: &Environment,
) -> Result<Url> {
    let base = match given.or_else(|| environment.get(provider.url_variable?)) {
        Some(url) => url.to_owned(),
        None => fill_in(provider.name, usual, environment)?,
    };
    let url = Url::parse(&base).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::new(
            format!("the base URL of `{}` is not an HTTP URL", provider.name),
            "Write it in full, such as `--base-url http://localhost:8080/v1`.",
        )
    })
}

/// A provider's URL with its `{VARIABLE}`s filled in.
fn fill_in(name: &str, template: Option<&str>, environment: &Environment) -> Result<String> {
    let Some(template) = template else {
        return Err(Error::new(
            format!("the provider `{name}` has no URL"),
            "Add `--base-url URL`, such as http://localhost:8080/v1.",
        ));
    };
    let pieces = template.split(['{', '}']).enumerate();
    pieces
        .map(|(i, piece)| match i % 2 {
            0 => Ok(piece),
            _ => environment.get(piece).ok_or_else(|| {
                Error::new(
                    format!("the URL of `{name}` needs {piece}, which is not set"),
                    format!("Export {piece}, or give the whole URL with --base-url."),
                )
            }),
        })
        .collect()
}

/// `key` is a variable and its value.
pub(super) fn headers(
    provider: &Provider,
    wire: &dyn Wire,
    key: Option<(&str, &str)>,
    environment: &Environment,
) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for &(name, value) in wire.headers() {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(name) = provider.session_header {
        headers.insert(name, fastrand::u64(..).into());
    }
    if let Some((name, variable)) = provider.optional_header
        && let Some(value) = environment.get(variable)
    {
        headers.insert(name, header_value(variable, value)?);
    }
    let Some((variable, key)) = key else {
        if !provider.needs_key() {
            return Ok(headers);
        }
        let variables = provider.key_variables.join(" or ");
        return Err(Error::new(
            format!("the provider `{}` has no key", provider.name),
            format!("Export {variables}. An empty variable counts as unset."),
        )
        .with_kind(ErrorKind::MissingKey));
    };
    let (name, scheme) = match provider.key_header {
        Some(header) => header,
        None if variable.ends_with("_TOKEN") => BEARER,
        None => wire.key_header(),
    };
    headers
        .insert(HeaderName::from_static(name), header_value(variable, &format!("{scheme}{key}"))?);
    Ok(headers)
}

fn header_value(variable: &str, text: &str) -> Result<HeaderValue> {
    let mut value =
        HeaderValue::from_str(text).ok().filter(|_| text.is_ascii()).ok_or_else(|| {
            Error::new(
                format!("{variable} holds a line break or another character that no header can"),
                "Copy its value again, and export that alone.",
            )
        })?;
    value.set_sensitive(true);
    Ok(value)
}
