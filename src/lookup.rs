//! A model's question about the repository.

use serde::{Deserialize, Serialize};

/// As loose as the model's own words: one that makes no sense is answered with an error.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    pub kind: String,
    pub query: String,
    /// Match the query as a whole word.
    pub word: bool,
    pub path: String,
    pub start: u32,
    pub end: u32,
    /// Read the base's side.
    pub old: bool,
}
