//! The stages of a review. Each takes values and returns a value, which `Results` merges.

pub mod checks;
pub mod coordinator;
pub mod reviewers;
pub mod triage;

use super::conversation::common_schema;
use crate::settings::Scope;

/// What reviewers and the coordinator both can answer in.
pub fn schema_of_all() -> serde_json::Value {
    common_schema([reviewers::form(Scope::Diff), &coordinator::FORM])
}
