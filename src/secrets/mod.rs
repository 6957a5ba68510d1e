//! Finds credentials in text and hides them.
//!
//! Each scanner searches for a few literals and looks closely only around a hit,
//! so there is next to nothing to compile and time grows in step with the text.

mod assignments;
mod formats;
mod keys;
mod known;
mod logins;
mod looks;
mod names;
mod paths;
mod placeholder;
#[cfg(test)]
mod tests;
mod text;
mod web;

use std::fmt;
use std::ops::{Add, AddAssign, Deref, Range};

use serde::Serialize;

use known::Known;
pub use known::SecretFile;
pub use paths::{SecretFileKind, is_secret_file, secret_file_kind};
pub use placeholder::has_placeholder;

/// Real text is done after one pass; the bound keeps contrived text from taking quadratic time.
const MOST_PASSES: usize = 8;

/// Text that has been through the masker. Only this module can make one.
/// Pieces are joined, not masked again, so that what a change supplies cannot alter the trusted ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Masked(String);

impl Masked {
    /// The program's own words, which no secret that is known by value may alter.
    pub fn wording(text: &str) -> Self {
        Masker::default().mask(text)
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl AddAssign for Masked {
    fn add_assign(&mut self, next: Self) {
        self.0 += &next.0;
    }
}

impl Add for Masked {
    type Output = Self;

    fn add(mut self, next: Self) -> Self {
        self += next;
        self
    }
}

impl FromIterator<Self> for Masked {
    fn from_iter<Pieces: IntoIterator<Item = Self>>(pieces: Pieces) -> Self {
        pieces.into_iter().fold(Self::default(), Add::add)
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Replaces credentials by placeholders such as `[masked:github-token]`.
/// The default one knows no secret by value, only what credentials look like.
#[derive(Default)]
pub struct Masker {
    known: Known,
}

impl Masker {
    /// `values` are exact secrets to hide anywhere; those too short to be a key are ignored.
    pub fn new<'a>(
        values: impl IntoIterator<Item = &'a str>,
        secret_files: &'a [SecretFile],
    ) -> Self {
        Self { known: Known::new(values, secret_files) }
    }

    /// Every line stays on its line, and masking the result again changes nothing.
    pub fn mask(&self, text: &str) -> Masked {
        self.mask_fully(text, false)
    }

    /// The same for rules, briefs and goals, without the values that the change can have supplied.
    pub fn mask_trusted(&self, text: &str) -> Masked {
        self.mask_fully(text, true)
    }

    fn mask_fully(&self, text: &str, is_trusted: bool) -> Masked {
        let Some(mut masked) = self.mask_once(text, is_trusted) else {
            return Masked(text.to_owned());
        };
        // A placeholder gives its neighbours a new boundary, which can bring another secret to light.
        for _ in 1..MOST_PASSES {
            match self.mask_once(&masked, is_trusted) {
                Some(more) => masked = more,
                None => break,
            }
        }
        Masked(masked)
    }

    fn mask_once(&self, text: &str, is_trusted: bool) -> Option<String> {
        let mut secrets: Vec<_> = keys::blocks(text).flat_map(keys::Block::lines).collect();
        scan_values(text, &mut secrets);
        self.known.scan(text, is_trusted, &mut secrets);
        placeholder::replace(text, secrets)
    }
}

/// Shows nothing of the secrets that it holds.
impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

/// A credential worth an alarm.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    /// From 1.
    pub line: u32,
    pub end_line: u32,
    /// Such as "GitHub token".
    pub kind: &'static str,
    /// An issuer's format or a private key, rather than a password in an assignment or a URL.
    pub certain: bool,
}

#[cfg(test)]
fn find(text: &str) -> Vec<Credential> {
    let mut credentials: Vec<_> =
        find_values("", text).into_iter().map(|(found, _)| found).collect();
    credentials.dedup();
    credentials
}

/// The credentials in the raw text of the file at `path`, in order, without examples and dummies.
/// Each comes with its raw text, by which to know it in another version of the file.
pub(crate) fn find_values<'a>(path: &str, text: &'a str) -> Vec<(Credential, &'a str)> {
    let newlines = |range: Range<usize>| {
        let count = memchr::memchr_iter(b'\n', &text.as_bytes()[range]).count();
        u32::try_from(count).unwrap_or(u32::MAX)
    };
    let mut secrets: Vec<_> = keys::blocks(text).map(|block| block.whole(text)).collect();
    scan_values(text, &mut secrets);
    if secret_file_kind(path) == Some(SecretFileKind::Logins) {
        logins::scan(text, &mut secrets);
    }
    let (mut line, mut counted) = (1_u32, 0);
    let mut credentials = Vec::new();
    for secret in without_overlaps(secrets) {
        if secret.alarm == Alarm::Silent {
            continue;
        }
        line = line.saturating_add(newlines(counted..secret.range.start));
        counted = secret.range.start;
        let value = text.get(secret.range.clone()).unwrap_or_default();
        let credential = Credential {
            line,
            end_line: line.saturating_add(newlines(secret.range)),
            kind: secret.kind,
            certain: secret.alarm == Alarm::Certain,
        };
        credentials.push((credential, value));
    }
    credentials
}

/// A stretch of text to hide.
struct Secret {
    range: Range<usize>,
    kind: &'static str,
    alarm: Alarm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alarm {
    /// Hidden to be safe, but no reason to stop a change.
    Silent,
    Likely,
    Certain,
}

impl Alarm {
    fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::Silent }
    }
}

/// Adds the secrets other than key blocks, the most telling kinds first.
fn scan_values(text: &str, secrets: &mut Vec<Secret>) {
    formats::scan(text, secrets);
    web::scan(text, secrets);
    assignments::scan(text, secrets);
}

/// Sorts by position and joins what overlaps. The first names the whole, unless a later one is certain.
fn without_overlaps(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        if next.range.start >= kept.range.end {
            return false;
        }
        kept.range.end = kept.range.end.max(next.range.end);
        if next.alarm == Alarm::Certain && kept.alarm != Alarm::Certain {
            (kept.kind, kept.alarm) = (next.kind, next.alarm);
        }
        true
    });
    secrets
}
