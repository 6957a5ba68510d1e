//! What users see, through the real binary.

mod context;
mod costs;
mod dismissals;
mod docs;
mod faults;
mod findings;
mod formats;
mod fuzz;
mod gate;
mod git;
mod github;
mod hook;
mod incremental;
mod library;
mod mcp;
mod noise;
mod patches;
mod providers;
mod real_server;
mod secrets;
mod settings;
mod structure;
mod support;
mod surroundings;
mod team;
mod verdicts;
