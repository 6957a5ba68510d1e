//! What users see, through the real binary.

mod support;
mod verdicts;
