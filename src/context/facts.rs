//! What the rest of the tree says about a name in the diff.

use super::evidence::Evidence;
use super::extent::block_at;
use super::leads::Lead;
use super::mentions::{Mention, mentions};
use super::names::{defined_name, identifiers};
use super::passage::{Excerpt, Passage, Seen, part_with};
use super::search::Match;
use crate::change::Change;
use crate::paths::{extension, folders, is_test};
use crate::text::{Visible, among};

const MOST_MENTIONS: usize = 8;
const MOST_USES: usize = 6;
const LONGEST_DEFINITION: usize = 30;

pub(super) struct Fact {
    /// The changed file that it is about.
    pub of: String,
    /// Empty if there is nothing to tell, which may change too.
    pub passage: Passage,
    pub evidence: Evidence,
}

/// `files` are those that hold the name, and `seen` what the diff shows.
pub(super) fn about(
    change: &Change,
    (lead, name, of): &(Lead, String, &str),
    files: &[Match],
    seen: &Seen,
) -> Option<Fact> {
    // Only a name that one place defines is certain to mean the same thing everywhere.
    let homes: Vec<&Match> = files.iter().filter(|file| file.defines).collect();
    let mut evidence = Evidence::default();
    let passage = match (lead, &homes[..]) {
        (Lead::Called, [home]) if extension(home.path) == extension(of) => {
            definition(change, name, home.path, seen, &mut evidence)?
        }
        // A method may as well be a library's, unless it is defined nearby.
        (Lead::CalledAsMethod, [home]) if folders(home.path).eq(folders(of)) => {
            definition(change, name, home.path, seen, &mut evidence)?
        }
        (Lead::Called | Lead::CalledAsMethod, _) | (Lead::Edited | Lead::Assigned, [_, _, ..]) => {
            return None;
        }
        (Lead::Unused, _) if files.len() > 4 => return None,
        _ => {
            let mut all = mentions(change, name, files)?;
            evidence.add_mentions(name, &all);
            all.retain(|it| !seen.has(it.path, it.number));
            match lead {
                Lead::Undefined => {
                    listed(format!("`{name}`, no longer defined in {}", Visible(of)), name, &all)
                }
                Lead::Redefined => {
                    listed(format!("`{name}`, declared differently in {}", Visible(of)), name, &all)
                }
                Lead::Unused => listed(format!("`{name}`, gone from {}", Visible(of)), name, &all),
                _ => uses(change, *lead, name, of, all, &mut evidence),
            }
        }
    };
    Some(Fact { of: (*of).to_owned(), passage, evidence })
}

fn listed(what: String, name: &str, mentions: &[Mention]) -> Passage {
    if mentions.is_empty() {
        return Passage::default();
    }
    let mut passage = Passage::saying(format!("{what}, is also at:"));
    let few_of_each =
        mentions.chunk_by(|a, b| a.path == b.path).flat_map(|file| file.iter().take(3));
    let shown: Vec<&Mention> = few_of_each.take(MOST_MENTIONS).collect();
    for Mention { path, number, line } in &shown {
        passage.say(format!(
            "{}:{number} {}",
            Visible(path),
            Visible(&part_with(line.trim(), name))
        ));
    }
    if shown.len() < mentions.len() {
        passage.say(format!("[and {} more]", mentions.len() - shown.len()));
    }
    passage
}

/// All of them, or none: a part would look like the whole.
fn uses(
    change: &Change,
    lead: Lead,
    name: &str,
    of: &str,
    mut mentions: Vec<Mention>,
    evidence: &mut Evidence,
) -> Passage {
    mentions.retain(|it| {
        let is_comment = it.line.trim_start().starts_with(['/', '#', '*']);
        let is_call = it.line.contains(&format!("{name}("));
        let is_import = it.line.trim().trim_end_matches(',') == name
            || identifiers(&it.line).take(2).any(|word| among("use import from", word));
        (if lead == Lead::Edited { is_call } else { !is_import })
            && !is_comment
            && !is_test(it.path)
            && extension(it.path) == extension(of)
            && defined_name(&it.line) != Some(name)
    });
    if !(1..=MOST_USES).contains(&mentions.len()) {
        return Passage::default();
    }
    let (who, around) = if lead == Lead::Edited { ("callers", 2) } else { ("other users", 1) };
    let mut passage = Passage::saying(format!("The {who} of `{name}`, outside tests:"));
    for Mention { path, number, .. } in &mentions {
        let numbers = number.saturating_sub(around as u32)..number + around as u32 + 1;
        evidence.add_lines_about(change, name, path, numbers);
    }
    for in_file in mentions.chunk_by(|a, b| a.path == b.path) {
        let (path, hits) = (in_file[0].path, Vec::from_iter(in_file.iter().map(|it| it.number)));
        let text = change.new_text(path).unwrap_or_default();
        passage.show(Excerpt::around(path, &Vec::from_iter(text.lines()), &hits, name, around));
    }
    passage
}

fn definition(
    change: &Change,
    name: &str,
    path: &str,
    seen: &Seen,
    evidence: &mut Evidence,
) -> Option<Passage> {
    let text = change.new_text(path)?;
    let file: Vec<&str> = text.lines().collect();
    let mut starts = (0..file.len())
        .filter(|at| file[*at].contains(name) && defined_name(file[*at]) == Some(name));
    let start =
        starts.next().filter(|at| starts.next().is_none() && !seen.has(path, *at as u32 + 1))?;
    let lines = Some(block_at(&file, start)).filter(|lines| lines.len() <= LONGEST_DEFINITION)?;
    evidence.add_lines_about(change, name, path, lines.start as u32 + 1..lines.end as u32 + 1);
    let mut passage = Passage::saying(format!("`{name}`, which the new code calls:"));
    passage.show([Excerpt::of(path, &file, lines)]);
    Some(passage)
}
