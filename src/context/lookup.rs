//! What a model may ask of the repository. Answers come from the reviewed tree, masked.

use std::fmt::{self, Write};
use std::ops::RangeInclusive;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::{defined_name, is_word_character};
use super::search::{Match, Needle, search};
use super::{history, outline};
use crate::change::{Change, numbered_lines};
use crate::paths::file_name;
use crate::text::{Visible, clip};

const MOST_LINES: u32 = 300;
const MOST_BYTES: usize = 14_000;
const MOST_MATCHES: usize = 30;
const MOST_DEFINITIONS: usize = 3;
const MOST_FILES_PARSED: usize = 12;
const LONGEST_LINE: usize = 300;
const PATIENCE: Duration = Duration::from_secs(5);

/// A model's question about the repository.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lookup {
    /// `None` if the model named no kind that there is.
    pub kind: Option<LookupKind>,
    pub query: String,
    /// Match the query as a whole word.
    pub word: bool,
    pub path: String,
    pub start: u32,
    pub end: u32,
    /// Read the base's side.
    pub old: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LookupKind {
    Search,
    Read,
    Definition,
    History,
}

/// One answer for each look-up. A bad look-up gets a short error as its answer.
pub fn answer(change: &Change, lookups: &[Lookup]) -> Vec<String> {
    let needles: Vec<Needle> = lookups.iter().filter_map(|it| needle_of(change, it)).collect();
    let found = search(change, &needles, PATIENCE);
    let mut files = found.files.into_iter();
    let answer = |lookup: &Lookup| {
        let Some((needle, files)) =
            needle_of(change, lookup).and_then(|needle| Some((needle, files.next()?)))
        else {
            return match lookup.kind {
                Some(LookupKind::Read) => read(change, lookup),
                Some(LookupKind::History) => recent_commits(change, lookup),
                Some(_) => "Error: `query` must be one line of text, not empty.".into(),
                None => "Error: `kind` must be search, read, definition or history.".into(),
            };
        };
        let text = match lookup.kind {
            Some(LookupKind::Definition) => definition(change, needle, &files),
            _ => matches(change, needle, &files),
        };
        let limits = [
            (needle.within != path_of(lookup))
                .then(|| "no path starts so, and the whole tree was searched".into()),
            lookup.old.then(|| "this is the new side; the old one can only be read".into()),
            found.gap.clone(),
        ];
        limits.iter().flatten().fold(text, |text, gap| format!("{text}\n[{gap}]"))
    };
    lookups.iter().map(answer).collect()
}

fn needle_of<'a>(change: &Change, lookup: &'a Lookup) -> Option<Needle<'a>> {
    let query = lookup.query.trim();
    let (text, whole_word) = match lookup.kind {
        Some(LookupKind::Search) => (query, lookup.word),
        // `Client.send()` asks for `send`.
        Some(LookupKind::Definition) => {
            (query.rsplit(|c| !is_word_character(c)).find(|word| !word.is_empty())?, true)
        }
        _ => return None,
    };
    // A pattern or a mistaken path would match no file, and so find nothing.
    let is_in_tree = |path: &&str| change.tree.files.keys().any(|known| known.starts_with(path));
    let within = Some(path_of(lookup)).filter(is_in_tree).unwrap_or_default();
    (!text.is_empty() && !text.contains('\n')).then_some(Needle { text, whole_word, within })
}

fn path_of(lookup: &Lookup) -> &str {
    match lookup.path.trim() {
        "." => "",
        path => path.trim_start_matches("./"),
    }
}

fn matches(change: &Change, needle: Needle, files: &[Match]) -> String {
    let per_file = (MOST_MATCHES / files.len().max(1)).max(3);
    let (mut answer, mut shown, mut unseen) = (String::new(), 0, files.iter());
    while let Some(file) = unseen.next().filter(|_| shown < MOST_MATCHES) {
        let text = change.new_text(file.path).unwrap_or_default();
        let lines: Vec<_> = needle.lines_in(&text).collect();
        if !lines.is_empty() {
            let _ = writeln!(answer, "=== {}", Visible(file.path));
        }
        for (number, line) in lines.iter().take(per_file) {
            let _ = writeln!(answer, "{number} {}", Visible(&around(line.trim(), needle.text)));
            shown += 1;
        }
        if lines.len() > per_file {
            let _ = writeln!(answer, "[cut: {} more in this file]", lines.len() - per_file);
        }
        if shown >= MOST_MATCHES && unseen.len() > 0 {
            let _ = writeln!(
                answer,
                "[cut: {} more files match; narrow the query, or give a path]",
                unseen.len()
            );
        }
    }
    if !answer.is_empty() {
        return answer;
    }
    let word = if needle.whole_word { " as a whole word" } else { "" };
    let place = if needle.within.is_empty() { "" } else { " under that path" };
    let has_withheld = change.tree.files.keys().any(|path| change.paths.withheld(path).is_some());
    let withheld = if has_withheld { " Files that you may not see were left out." } else { "" };
    format!("No match{word}{place}. The search is for literal text, and case matters.{withheld}")
}

/// The part of a long line that holds the needle.
pub(super) fn around(line: &str, needle: &str) -> String {
    let start =
        line.find(needle).filter(|_| line.len() > 200).map_or(0, |at| at.saturating_sub(80));
    clip(&line[line.floor_char_boundary(start)..], 200).into_owned()
}

fn definition(change: &Change, needle: Needle, files: &[Match]) -> String {
    let likeliest =
        files.iter().filter(|file| file.defines).chain(files.iter().filter(|file| !file.defines));
    let (mut bodies, mut found_likely) = (Vec::new(), false);
    for file in likeliest.take(MOST_FILES_PARSED) {
        if bodies.len() > MOST_DEFINITIONS || found_likely && !file.defines {
            break;
        }
        let text = change.new_text(file.path).unwrap_or_default();
        let ranges = outline::definitions(file.path, &text, needle.text).unwrap_or_else(|| {
            let starts =
                needle.lines_in(&text).filter(|(_, line)| defined_name(line) == Some(needle.text));
            starts.map(|(number, _)| number..=number + 40).collect()
        });
        found_likely |= file.defines && !ranges.is_empty();
        let ranges = ranges.into_iter().take(MOST_DEFINITIONS + 1);
        bodies.extend(ranges.map(|range| numbered(file.path, &text, range)));
    }
    if bodies.len() > MOST_DEFINITIONS {
        bodies.truncate(MOST_DEFINITIONS);
        bodies.push("[cut: there are more definitions; give a path]".into());
    }
    match bodies.is_empty() {
        true => format!(
            "No definition was recognised. Its mentions:\n{}",
            matches(change, needle, files)
        ),
        false => bodies.concat(),
    }
}

fn read(change: &Change, lookup: &Lookup) -> String {
    let path = path_of(lookup);
    if let Some(reason) = change.paths.withheld(path) {
        return format!("Error: not available ({reason}).");
    }
    let text = if lookup.old { change.old_text(path) } else { change.new_text(path) };
    let start = lookup.start.max(1);
    let end = if lookup.end < start { u32::MAX } else { lookup.end };
    match text {
        Some(text) if text.contains('\0') && change.diff(path).is_none() => {
            "Error: the file is binary.".into()
        }
        Some(text) if text.lines().count() < start as usize => {
            format!("Error: the file has {} lines.", text.lines().count())
        }
        Some(text) => numbered(path, &text, start..=end),
        None => {
            let folder = format!("{}/", path.trim_end_matches('/'));
            let is_near = |known: &&String| {
                (file_name(known) == file_name(path) || known.starts_with(&folder))
                    && change.paths.withheld(known).is_none()
            };
            let near = change.tree.files.keys().filter(is_near).take(20);
            let near = near.map(|known| Visible(known).to_string()).reduce(|a, b| a + ", " + &b);
            let hint = near.map(|near| format!(" The new side has: {near}")).unwrap_or_default();
            format!("Error: no such file can be read on that side.{hint}")
        }
    }
}

fn numbered(path: &str, text: &str, range: RangeInclusive<u32>) -> String {
    let mut answer = format!("=== {}\n", Visible(path));
    let lines = numbered_lines(text).into_iter().filter(|(number, _)| range.contains(number));
    for (shown, (number, line)) in (0..).zip(lines) {
        if shown >= MOST_LINES || answer.len() > MOST_BYTES {
            let _ = writeln!(answer, "[cut: read on from line {number}]");
            break;
        }
        let _ = writeln!(answer, "{number} {}", Visible(&clip(line, LONGEST_LINE)));
    }
    answer
}

fn recent_commits(change: &Change, lookup: &Lookup) -> String {
    let path = path_of(lookup).trim_end_matches('/');
    if let Some(reason) = change.paths.withheld(path) {
        return format!("Error: not available ({reason}).");
    }
    let old_path = change.file(path).and_then(|file| file.delta.renamed_from());
    let subjects = history::subjects(change, old_path.unwrap_or(path));
    match subjects.is_empty() {
        true => "No recent commit before this change touched that path.".into(),
        false => subjects
            .iter()
            .map(|subject| format!("- {}\n", Visible(&clip(subject, LONGEST_LINE))))
            .collect(),
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.map_or(String::new(), |kind| format!("{kind:?}").to_lowercase());
        let words =
            [&kind, &self.query, &self.path].map(|word| Visible(&clip(word, 200)).to_string());
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
        write!(f, "{}{}", words.join(" "), if self.old { " (old side)" } else { "" })
    }
}
