//! What one review leaves for the next. It holds no failure and no secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::{Dropped, Finding};
use crate::lookup::Lookup;

/// Look-ups by the digest of their answers.
pub type Evidence = BTreeMap<String, Lookup>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub key: Key,
    /// What the user typed for the change.
    pub spec: String,
    pub head_commit: Option<String>,
    pub covered: Vec<Covered>,
    pub findings: Vec<Remembered>,
    pub dropped: Vec<Dropped>,
    /// Those of `dropped` for which the coordinator looked something up.
    pub refuted: Vec<Remembered>,
    pub evidence: Evidence,
    /// The coordinator's, if it speaks of all the findings.
    pub summary: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    /// A digest of the version, the prompts and the models. Reviews under others have nothing in common with this one.
    pub settings: String,
    /// A digest of the branch's name.
    pub branch: String,
    /// Tree ids.
    pub base: String,
    pub head: String,
}

/// One reviewer has read one version of one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Covered {
    pub reviewer: String,
    pub path: String,
    /// Blob ids. `None` where the file does not exist.
    pub base: Option<String>,
    pub head: Option<String>,
    /// A digest of its model, brief and rules.
    pub terms: String,
    /// Keys of [`Snapshot::evidence`].
    pub evidence: Vec<String>,
    /// Triage cleared the file, so the reviewer did not read it itself.
    pub cleared: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remembered {
    pub finding: Finding,
    /// The version of its file that its lines refer to.
    pub blob: Option<String>,
    /// What the coordinator looked up: keys of [`Snapshot::evidence`].
    pub evidence: Vec<String>,
    /// The coordinator has accepted it at some time, so if it goes, it was fixed.
    pub confirmed: bool,
    /// The line where its quote stood, if an edit has taken that away and the coordinator has yet to say why.
    pub gone_from: Option<u32>,
}
