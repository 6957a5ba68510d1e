//! Findings that the team has decided to live with, in a file that it commits.

use serde::{Deserialize, Serialize};

use super::file::parse_toml;
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};

pub const DISMISSALS_FILE: &str = ".swarm-review/dismissals.toml";
const FORMAT_VERSION: u32 = 1;

/// Covers findings of one category, up to one severity, on code that is unchanged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dismissal {
    pub id: String,
    pub file: String,
    pub category: String,
    pub severity: Severity,
    pub title: String,
    pub code: String,
    pub reason: String,
}

impl Dismissal {
    pub fn of(finding: &Finding, reason: String) -> Self {
        Self {
            id: finding.id.clone(),
            file: finding.file.clone(),
            category: finding.category.clone(),
            severity: finding.severity,
            title: finding.title.clone(),
            code: finding.code_snippet.clone(),
            reason,
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dismissals {
    version: u32,
    #[serde(rename = "dismissal")]
    pub entries: Vec<Dismissal>,
}

impl Dismissals {
    pub fn parse(text: &str) -> Result<Self> {
        let dismissals: Self = parse_toml(DISMISSALS_FILE, text, |_| None)?;
        if dismissals.version > FORMAT_VERSION {
            return Err(Error::new(
                format!("{DISMISSALS_FILE} has format version {}", dismissals.version),
                "Upgrade swarm-review to read it.",
            ));
        }
        Ok(dismissals)
    }

    /// The file's text with one more entry. Appending keeps the team's comments and order.
    pub fn appended(text: &str, dismissal: &Dismissal) -> Result<String> {
        let entry = toml::to_string(dismissal).map_err(|why| {
            Error::new(format!("cannot write the dismissal: {why}"), "Try a plainer --reason.")
        })?;
        let header = format!(
            "# Findings that this team has dismissed. Delete one to hear of it again.\nversion = {FORMAT_VERSION}"
        );
        let before = if text.trim().is_empty() { &header } else { text.trim_end() };
        let appended = format!("{before}\n\n[[dismissal]]\n{entry}");
        Self::parse(&appended)?;
        Ok(appended)
    }
}
