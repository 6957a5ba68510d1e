//! The names in a diff whose other uses a reviewer will want to see.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::extent::functions_around;
use super::names::{defined_name, identifiers};
use crate::change::{Change, FileDiff, Mark};
use crate::paths::is_test;

const MOST_NAMES: usize = 100;

/// What the diff does with a name. The more telling come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lead {
    Undefined,
    Redefined,
    /// A name such as a field or a key, that the file no longer has anywhere.
    Unused,
    /// A function whose body it edits.
    Edited,
    /// A constant or a field that it sets.
    Assigned,
    Called,
    CalledAsMethod,
}

pub(super) fn in_diff(change: &Change, diff: &FileDiff) -> Vec<(Lead, String)> {
    let mut leads: Vec<_> =
        affected(change, diff).into_iter().map(|(name, lead)| (lead, name.to_owned())).collect();
    if is_test(&diff.path) {
        return leads;
    }
    let text = change.new_text(&diff.path).unwrap_or_default();
    let (file, mut edited): (Vec<&str>, _) = (text.lines().collect(), 0..0);
    for line in diff.lines().filter(|line| line.mark != Mark::Context && line.text.len() < 500) {
        let index = (line.number as usize).saturating_sub(1);
        if !edited.contains(&index)
            && let Some(function) = functions_around(&file, index).pop()
        {
            leads.push((Lead::Edited, function.name.to_owned()));
            edited = function.lines;
        }
        leads.extend(assigned(&line.text).map(|name| (Lead::Assigned, name.to_owned())));
        let is_called =
            |name: &&str| line.mark == Mark::Added && line.text.contains(&format!("{name}("));
        leads.extend(identifiers(&line.text).filter(is_called).map(|name| {
            (
                if line.text.contains(&format!(".{name}(")) {
                    Lead::CalledAsMethod
                } else {
                    Lead::Called
                },
                name.to_owned(),
            )
        }));
    }
    leads.retain(|(lead, name)| *lead < Lead::Edited || is_distinctive(name));
    leads
}

/// The constant or field that the line gives a value.
fn assigned(line: &str) -> Option<&str> {
    let (target, _) =
        [" = ", " += ", " -= ", " |= "].iter().find_map(|sign| line.split_once(sign))?;
    let target = target.split([':', '[']).next()?;
    let name = identifiers(target).last()?;
    let is_field = target.trim_end().strip_suffix(name)?.ends_with(['.', '>']);
    (is_field || !name.contains(char::is_lowercase)).then_some(name)
}

fn affected<'a>(change: &Change, diff: &'a FileDiff) -> BTreeMap<&'a str, Lead> {
    let marked = |mark| diff.lines().filter(move |line| line.mark == mark).map(|line| &*line.text);
    let mut names = BTreeMap::from_iter(
        with_new_parameters(diff).into_iter().map(|name| (name, Lead::Redefined)),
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
                if defined.contains(name) { Lead::Redefined } else { Lead::Undefined },
            );
        }
        dropped.extend(
            fields_and_keys(line).filter(|name| is_distinctive(name) && !kept.contains(name)),
        );
    }
    let file = change.tree.files.get(&diff.path).filter(|_| !dropped.is_empty());
    if let Some(text) = file.and_then(|id| change.repo.raw_text(*id)) {
        for name in dropped.into_iter().take(MOST_NAMES).filter(|name| !text.contains(name)) {
            names.entry(name).or_insert(Lead::Unused);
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
