//! Reviews a git change with specialist model reviewers and gives one verdict.
//!
#![doc = include_str!("../docs/json.md")]
#![deny(clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod change;
mod checks;
mod context;
pub mod error;
pub mod finding;
pub mod gate;
pub mod github;
pub mod hook;
pub mod llm;
mod lookup;
pub mod mcp;
pub mod progress;
pub mod render;
pub mod report;
mod review;
pub mod secrets;
pub mod settings;
mod store;

pub use error::{Error, Result};
pub use report::{Report, Verdict};
pub use review::{Controls, dismiss, init, review, review_with, reviewers};
pub use settings::Options;
pub use tokio_util::sync::CancellationToken;
