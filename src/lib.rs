//! Reviews a git change with specialist model reviewers and gives one verdict.

#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

pub mod error;
pub mod finding;
pub mod llm;
pub mod progress;
pub mod render;
pub mod report;
pub mod secrets;
pub mod settings;
