//! The fields of an answer, as loosely as models write them. One that makes no sense is empty.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::finding::Severity;
use crate::text::clip;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(from = "Value", bound = "T: DeserializeOwned + Default")]
#[schemars(with = "T", bound = "T: JsonSchema")]
pub struct Loose<T>(pub T);

impl<T: DeserializeOwned + Default> From<Value> for Loose<T> {
    fn from(value: Value) -> Self {
        Self(serde_json::from_value(value).unwrap_or_default())
    }
}

pub type Text = Loose<String>;

impl Text {
    /// Trimmed, and cut to a length that every output can hold.
    pub fn prose(&self) -> String {
        clip(self.0.trim(), 4_000).into_owned()
    }
}

/// One of the words that `T` knows, in any case.
#[derive(Deserialize, JsonSchema)]
#[serde(from = "Text", bound = "T: DeserializeOwned")]
#[schemars(with = "T", bound = "T: JsonSchema")]
pub struct Word<T>(pub Option<T>);

impl<T: DeserializeOwned> From<Text> for Word<T> {
    fn from(text: Text) -> Self {
        Self(serde_json::from_value(text.0.trim().to_lowercase().into()).ok())
    }
}

impl<T: std::fmt::Debug> Word<T> {
    pub fn name(&self) -> Option<String> {
        self.0.as_ref().map(|word| format!("{word:?}").to_lowercase())
    }
}

impl<T> Default for Word<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// A number from 1 up, however it is written: `12`, `"12"`, `"c12"`, `"12-14"`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(from = "Value")]
#[schemars(with = "u32")]
pub struct Number(pub Option<u32>);

impl From<Value> for Number {
    fn from(value: Value) -> Self {
        let digits =
            || value.as_str()?.split(|c: char| !c.is_ascii_digit()).find(|it| !it.is_empty());
        let number = value.as_u64().or_else(|| digits()?.parse().ok());
        Self(number.and_then(|number| number.try_into().ok()).filter(|number| *number > 0))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SeverityWord {
    #[serde(alias = "blocker", alias = "error", alias = "high")]
    Critical,
    #[serde(alias = "major", alias = "medium")]
    Warning,
    #[serde(alias = "minor", alias = "low", alias = "info", alias = "nit")]
    Suggestion,
}

impl Word<SeverityWord> {
    pub fn severity(&self) -> Option<Severity> {
        self.0.map(|word| match word {
            SeverityWord::Critical => Severity::Critical,
            SeverityWord::Warning => Severity::Warning,
            SeverityWord::Suggestion => Severity::Suggestion,
        })
    }
}
