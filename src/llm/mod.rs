//! Talking to models: masked text goes in, and a whole reply or a named failure comes out.
//!
//! `choice` turns the settings into `Target`s. `Models::ask` tries them in turn, and `attempts`
//! retries each, over `http` and a `wire` or through a `command`. The `ledger` counts every attempt.

mod attempts;
mod call;
mod catalog;
mod choice;
mod command;
mod fault;
mod http;
mod ledger;
mod models;
mod parameters;
mod provider;
mod providers;
mod reply;
mod retry;
mod target;
mod tokens;
mod trace;
mod wire;

pub use call::{Answer, Call, Failure, Notice, Prompt, Role};
pub use http::client_builder;
pub use models::Models;
pub use provider::Provider;
pub use providers::{PROVIDERS, keys, keys_in_command};
pub use target::Profile;
pub use tokens::estimate_tokens;
