//! A reviewer: a Markdown brief with optional YAML front matter.

use serde::{Deserialize, Deserializer};

use super::Tier;
use super::file::mistake;
use crate::error::{Error, Result};

pub const REVIEWERS_FOLDER: &str = ".swarm-review/reviewers";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reviewer {
    #[serde(skip)]
    pub name: String,
    /// The file that it comes from. `None` if it is built in.
    #[serde(skip)]
    pub file: Option<String>,
    #[serde(skip)]
    pub brief: String,
    /// It sees only files that match. Empty matches all.
    #[serde(deserialize_with = "one_or_many")]
    pub paths: Vec<String>,
    /// The tiers in which it runs unasked. `None` is all of them.
    pub tiers: Option<Vec<Tier>>,
    /// Documents of the repository that it is given.
    #[serde(deserialize_with = "one_or_many")]
    pub include: Vec<String>,
    pub scope: Scope,
}

/// What a reviewer sees at a time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The hunks that it has not yet read.
    #[default]
    Diff,
    /// One whole file and its own documents, nothing else.
    File,
    /// The whole diff, again after any edit, because its question is about the whole.
    Change,
}

impl Reviewer {
    /// `origin` names the file in errors.
    pub fn parse(name: &str, origin: &str, text: &str) -> Result<Self> {
        let lines: Vec<&str> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let first = lines.iter().position(|line| !line.trim().is_empty());
        let (mut reviewer, body) = match first.filter(|first| is_fence(&lines[*first])) {
            None => (Self::default(), &lines[..]),
            Some(open) => {
                let length = lines[open + 1..].iter().position(is_fence).ok_or_else(|| {
                    Error::new(
                        format!("{origin}:{}: the front matter never ends", open + 1),
                        "Close it with a line of `---`.",
                    )
                })?;
                let (front_matter, rest) = lines[open + 1..].split_at(length);
                (parse_front_matter(origin, open + 1, &front_matter.join("\n"))?, &rest[1..])
            }
        };
        reviewer.name = name.to_owned();
        reviewer.brief = body.join("\n").trim().to_owned();
        if reviewer.brief.is_empty() {
            return Err(Error::new(
                format!("{origin}: the reviewer has no brief"),
                "Say in the file's body what it should look for.",
            ));
        }
        Ok(reviewer)
    }

    pub fn runs_in(&self, tier: Tier) -> bool {
        self.tiers.as_ref().is_none_or(|tiers| tiers.contains(&tier))
    }
}

fn parse_front_matter(origin: &str, lines_before: usize, yaml: &str) -> Result<Reviewer> {
    let parsed: Option<Reviewer> = serde_saphyr::from_str(yaml).map_err(|error| {
        let line = error.location().map_or(1, |at| at.line() as usize);
        let message = error.without_snippet().to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(text, _)| text);
        let mut error = mistake(origin, lines_before + line, message, |_| None);
        if message.contains("alias") || message.contains("anchor") {
            error.next_step = "Put quotes around a pattern that starts with `*`.".into();
        }
        error
    })?;
    Ok(parsed.unwrap_or_default())
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path or a list of paths")]
    enum Paths {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Paths::deserialize(deserializer)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}
