//! What one review leaves for the next, so that nothing is paid for twice.

mod carry_over;
mod fingerprint;
mod snapshot;
mod storage;

pub use carry_over::carry_over;
pub use fingerprint::Fingerprints;
pub use snapshot::{Covered, Snapshot};
pub use storage::{earlier_text, keep, recent_findings, save};
