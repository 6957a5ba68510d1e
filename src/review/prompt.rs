//! The text of requests. What reviewers share comes first, so that a prompt cache can serve it.

use std::fmt::Write;

use super::roster::Member;
use super::subject::Subject;
use crate::change::{FileDiff, Visible};
use crate::finding::Finding;
use crate::store::digest;

macro_rules! prompt {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../prompts/", $name, ".md")), "\n"),+) };
}
pub(super) const REVIEWER: &str = prompt!("review", "severity", "lookups");
pub(super) const FILE_REVIEWER: &str = prompt!("review", "severity");
pub(super) const COORDINATOR: &str = prompt!("coordinator", "severity", "lookups");
pub(super) const TRIAGE: &str = prompt!("triage");

pub(super) const LAST_ROUND: &str = "There are no more look-ups. Give your final answer.";
pub(super) const ONE_MORE_ROUND: &str =
    "Give your final answer, or use your last round of look-ups.";

const MOST_RULE_BYTES: usize = 24_000;
const MOST_FILE_LIST_BYTES: usize = 3_000;
const MOST_KNOWN_FINDINGS: usize = 30;

pub(super) fn ask_again(key: &str) -> String {
    format!(
        "That was not a complete answer. Reply with one valid JSON object that has the list \"{key}\" in the form given, with no look-ups and no other text."
    )
}

/// Material from the repository or a model. Its tag holds a digest of it, so nothing in it can close it.
pub(super) fn section(name: &str, heading: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    let tag = format!("{name}-{:.12}", digest([body]));
    format!("{heading}\n<{tag}>\n{}\n</{tag}>\n\n", body.trim_end_matches('\n'))
}

/// The rules for these files, and what the change claims to do.
pub(super) fn background<'a>(
    subject: &Subject,
    paths: impl Iterator<Item = &'a str> + Clone,
) -> String {
    let mut rules = String::new();
    // The nearest rules are the most particular, so they get the room first.
    for rule in
        subject.rules.iter().rev().filter(|rule| paths.clone().any(|path| rule.covers(path)))
    {
        if rules.len() + rule.text.len() <= MOST_RULE_BYTES + 100 {
            rules.insert_str(0, &format!("=== {}\n{}\n", Visible(&rule.path), rule.text));
        }
    }
    section("rules", "The repository's rules, each for the code in its own folder:", &rules)
        + &section("description", "The author's description of the change:", &subject.intent)
}

pub(super) fn diff(heading: &str, batch: &[FileDiff]) -> String {
    let text = batch.iter().fold(String::new(), |mut text, diff| {
        let _ = write!(text, "{diff}");
        text
    });
    section("diff", heading, &text)
}

/// The changed files that are not among `shown`, or the nearest of them.
pub(super) fn other_files(subject: &Subject, shown: &[FileDiff]) -> String {
    let files = &subject.change.files;
    let first = shown
        .first()
        .map_or(0, |diff| files.partition_point(|file| file.path() < diff.path.as_str()));
    let (before, after) = files.split_at(first.saturating_sub(30));
    let mut others =
        after.iter().chain(before).filter(|file| shown.iter().all(|diff| diff.path != file.path()));
    let mut list = String::new();
    while let Some(file) = others.next() {
        let _ = writeln!(list, "{} +{} -{}", Visible(file.path()), file.added.len(), file.removed);
        if list.len() > MOST_FILE_LIST_BYTES && others.next().is_some() {
            list += "and more\n";
            break;
        }
    }
    section("files", "Files that the change edits, not shown here:", &list)
}

/// Findings that need not be raised again.
pub(super) fn known(subject: &Subject, batch: &[FileDiff], open: &[Finding]) -> String {
    let in_batch = |file: &str| batch.iter().any(|diff| diff.path == file);
    let open: String = open
        .iter()
        .take(MOST_KNOWN_FINDINGS)
        .map(|finding| {
            format!("{} {} {}\n", finding.id, Visible(&finding.location()), Visible(&finding.title))
        })
        .collect();
    let still_stands =
        |code: &str, file: &str| !super::anchor::occurrences(subject, file, "", code).is_empty();
    let dismissed = subject.dismissals.iter().filter(|dismissal| {
        in_batch(&dismissal.file) && still_stands(&dismissal.code, &dismissal.file)
    });
    let dismissed: String = dismissed
        .take(MOST_KNOWN_FINDINGS)
        .map(|dismissal| format!("{} {}\n", Visible(&dismissal.file), Visible(&dismissal.title)))
        .collect();
    section(
        "open",
        "Already reported; do not repeat them. If these edits may fix one, add its id to a list \"recheck\" in your answer:",
        &open,
    ) + &section(
        "dismissed",
        "The team has accepted these. Raise one again only if it is worse than it says:",
        &dismissed,
    )
}

pub(super) fn brief(subject: &Subject, member: &Member) -> String {
    let documents = member.documents.iter().map(|(path, text)| {
        section("document", &format!("{}, for your brief:", Visible(path)), text)
    });
    format!(
        "{}Your brief, as the {} reviewer:\n{}\n{}",
        documents.collect::<String>(),
        member.name(),
        member.reviewer.brief,
        instructions(subject)
    )
}

pub(super) fn instructions(subject: &Subject) -> String {
    match subject.instructions.as_str() {
        "" => String::new(),
        instructions => format!("\nFurther instructions for this review:\n{instructions}\n"),
    }
}
