//! The stages of a review. Each takes values and returns a value, which `Results` merges.

pub mod checks;
pub mod coordinator;
pub mod reviewers;
pub mod triage;
