//! Where the tree still mentions names that the change removes, renames or gives a new signature.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use rayon::prelude::*;

use super::lookup::around;
use super::names::{defined_name, identifiers};
use super::search::{Match, Needle, search};
use crate::change::{Change, FileDiff, Mark};
use crate::paths::is_prose;
use crate::text::Visible;

/// This many files have more names than are searched for.
const MOST_FILES: usize = 200;
const MOST_NAMES: usize = 100;
const MOST_LINES: usize = 8;
const PATIENCE: Duration = Duration::from_millis(700);

/// The more telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameChange {
    Undefined,
    Redefined,
    /// A name such as a field or a key, that the file no longer has anywhere.
    Unused,
}

pub(super) struct Mentions {
    /// The changed file that the name comes from.
    pub of: String,
    pub text: String,
}

/// The most telling first, and what could not be searched.
pub(super) fn find(change: &Change) -> (Vec<Mentions>, Option<String>) {
    let had_a_base = |diff: &FileDiff| diff.lines().any(|line| line.mark != Mark::Added);
    let edited = change.diffs().filter(|diff| !is_prose(&diff.path) && had_a_base(diff));
    let diffs: Vec<&FileDiff> = edited.take(MOST_FILES).collect();
    let in_file =
        |diff| affected(change, diff).into_iter().map(|(name, how)| (how, name, &diff.path));
    let mut names: Vec<_> = diffs.into_par_iter().flat_map_iter(in_file).collect();
    names.sort();
    let mut seen = HashSet::new();
    names.retain(|(_, name, _)| seen.insert(*name));
    names.truncate(MOST_NAMES);

    let needles: Vec<_> = names
        .iter()
        .map(|(_, name, _)| Needle { text: name, whole_word: true, within: "" })
        .collect();
    let found = search(change, &needles, PATIENCE);
    let described = names.par_iter().zip(&needles).zip(&found.files).filter_map(
        |(((how, name, path), needle), files)| {
            let (what, most_files) = match how {
                NameChange::Undefined => ("no longer defined in", 30),
                NameChange::Redefined => ("declared differently in", 30),
                NameChange::Unused => ("gone from", 4),
            };
            // A name that is everywhere is probably many things.
            let lines = (files.len() <= most_files)
                .then(|| lines_outside_the_diff(change, *needle, files))
                .filter(|lines| !lines.is_empty())?;
            let text = format!("`{name}`, {what} {}, is also at:\n{lines}", Visible(path));
            Some(Mentions { of: (*path).clone(), text })
        },
    );
    (described.collect(), found.gap)
}

fn affected<'a>(change: &Change, diff: &'a FileDiff) -> BTreeMap<&'a str, NameChange> {
    let marked = |mark| diff.lines().filter(move |line| line.mark == mark).map(|line| &*line.text);
    let mut names = BTreeMap::from_iter(
        with_new_parameters(diff).into_iter().map(|name| (name, NameChange::Redefined)),
    );
    if marked(Mark::Removed).next().is_none() {
        return names;
    }
    let added: HashSet<&str> = marked(Mark::Added).map(str::trim).collect();
    let defined: HashSet<&str> = marked(Mark::Added).filter_map(defined_name).collect();
    let kept: HashSet<&str> =
        marked(Mark::Added).chain(marked(Mark::Context)).flat_map(identifiers).collect();
    let mut dropped = BTreeSet::new();
    for line in
        marked(Mark::Removed).filter(|line| line.len() < 500 && !added.contains(line.trim()))
    {
        if let Some(name) = defined_name(line).filter(|name| name.len() > 3) {
            names.insert(
                name,
                if defined.contains(name) { NameChange::Redefined } else { NameChange::Undefined },
            );
        }
        dropped.extend(
            fields_and_keys(line).filter(|name| is_distinctive(name) && !kept.contains(name)),
        );
    }
    let file = change.tree.files.get(&diff.path).filter(|_| !dropped.is_empty());
    if let Some(text) = file.and_then(|id| change.repo.raw_text(*id)) {
        for name in dropped.into_iter().take(MOST_NAMES).filter(|name| !text.contains(name)) {
            names.entry(name).or_insert(NameChange::Unused);
        }
    }
    names
}

/// Functions whose parameters stand on lines of their own, one of which changed.
fn with_new_parameters(diff: &FileDiff) -> Vec<&str> {
    let mut names = Vec::new();
    for hunk in &diff.hunks {
        let mut open = None;
        for line in hunk.lines() {
            let code = line.text.trim();
            names.extend(open.take_if(|_| line.mark != Mark::Context));
            if line.mark == Mark::Context && code.ends_with('(') {
                open = defined_name(&line.text);
            } else if !code.ends_with(',') {
                open = None;
            }
        }
    }
    names
}

/// Names that other files can share: in quotes, after a dot, or leading a line. Local variables are mostly none of these.
fn fields_and_keys(line: &str) -> impl Iterator<Item = &str> {
    identifiers(line).filter(move |name| {
        line.split_once(name).is_some_and(|(before, after)| {
            let is_local = after.trim_start().starts_with(":=");
            !after.starts_with('(')
                && !is_local
                && (before.trim().is_empty() || before.ends_with(['.', '>', '"', '\'', '`']))
        })
    })
}

fn is_distinctive(name: &str) -> bool {
    let has_hump = name
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    (6..80).contains(&name.len()) && (has_hump || name.trim_matches('_').contains('_'))
}

fn lines_outside_the_diff(change: &Change, needle: Needle, files: &[Match]) -> String {
    let (mut text, mut count) = (String::new(), 0);
    for file in files {
        let diff = change.diff(file.path);
        let is_shown =
            |number| diff.is_some_and(|diff| diff.lines().any(|line| line.number == number));
        let content = change.new_text(file.path).unwrap_or_default();
        for (number, line) in
            needle.lines_in(&content).take(50).filter(|(number, _)| !is_shown(*number)).take(3)
        {
            if count == MOST_LINES {
                return text + "[and more]\n";
            }
            let line = around(line.trim(), needle.text);
            text += &format!("{}:{number} {}\n", Visible(file.path), Visible(&line));
            count += 1;
        }
    }
    text
}
