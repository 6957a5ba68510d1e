//! What one review leaves for the next, so that nothing is paid for twice.

mod carry_over;
mod fingerprint;
mod snapshot;
mod storage;

pub use carry_over::{carry_over, note_edited_callers};
pub use fingerprint::{Fingerprints, context_of, dismissals_of};
pub use snapshot::{Covered, Snapshot};
pub use storage::{earlier_text, keep, keep_report, recent_findings, save};
