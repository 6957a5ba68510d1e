//! The user's own headers and body fields, which a gateway may need.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::llm::providers::Provider;
use crate::llm::wire::ESSENTIAL_FIELDS;
use crate::settings::{Environment, ModelSettings, ProviderSettings};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)\}").expect("the tests use this pattern"));

#[derive(Default)]
pub(super) struct Additions {
    pub headers: HeaderMap,
    body: Value,
}

impl Additions {
    /// With their variables filled in.
    pub fn of(own: Option<&ProviderSettings>, environment: &Environment) -> Result<Self> {
        let Some(own) = own else {
            return Ok(Self::default());
        };
        let mut headers = HeaderMap::new();
        for (name, value) in &own.headers {
            let value = HeaderValue::from_str(&fill_in(value, environment)?).ok();
            let (name, mut value) =
                name.parse::<HeaderName>().ok().zip(value).ok_or_else(|| {
                    Error::new(
                        format!("the header `{name}` under [providers] cannot be sent"),
                        "Its name may hold no space or colon, and its value no line break.",
                    )
                })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let mut body = Value::Object(own.body.clone());
        if let Some(pointer) = ESSENTIAL_FIELDS.iter().find(|it| body.pointer(it).is_some()) {
            return Err(Error::new(
                format!(
                    "`body{}` under [providers] would replace what the review depends on",
                    pointer.replace('/', ".")
                ),
                "Remove it. The model is set with `model`, and its size with `context` under [models].",
            ));
        }
        fill_in_all(&mut body, environment)?;
        Ok(Self { headers, body })
    }

    pub fn add_to(&self, body: &mut Value) {
        if self.body.is_object() {
            merge(&self.body, body);
        }
    }
}

/// What the user's settings add for this provider. A misspelt name among them is an error.
pub(in crate::llm) fn settings_for<'a>(
    provider: &Provider,
    settings: &'a ModelSettings,
) -> Result<Option<&'a ProviderSettings>> {
    settings.providers.iter().try_fold(None, |found, (name, own)| {
        Ok(found.or((Provider::named(name)?.name == provider.name).then_some(own)))
    })
}

/// The values that the additions take from variables, for the masker.
pub fn keys_in_additions<'a>(
    settings: &ModelSettings,
    environment: &'a Environment,
) -> Vec<&'a str> {
    let all = serde_json::to_string(&settings.providers).unwrap_or_default();
    VARIABLE.captures_iter(&all).filter_map(|found| environment.get(&found[1])).collect()
}

fn fill_in(template: &str, environment: &Environment) -> Result<String> {
    VARIABLE.captures_iter(template).try_fold(template.to_owned(), |text, found| {
        let name = &found[1];
        let value = environment.get(name).ok_or_else(|| {
            Error::new(
                format!("[providers] in your config.toml needs {name}, which is not set"),
                format!("Export {name}. An empty variable counts as unset."),
            )
        })?;
        Ok(text.replace(&found[0], value))
    })
}

fn fill_in_all(value: &mut Value, environment: &Environment) -> Result<()> {
    match value {
        Value::String(text) => fill_in(text, environment).map(|filled| *text = filled),
        Value::Array(items) => items.iter_mut().try_for_each(|it| fill_in_all(it, environment)),
        Value::Object(all) => all.values_mut().try_for_each(|it| fill_in_all(it, environment)),
        _ => Ok(()),
    }
}

fn merge(addition: &Value, into: &mut Value) {
    match (addition, into) {
        (Value::Object(fields), into @ Value::Object(_)) => {
            fields.iter().for_each(|(name, value)| merge(value, &mut into[name]));
        }
        (_, into) => *into = addition.clone(),
    }
}
