//! Code, not the model, says where a finding is: at the code that it quotes.

use super::quote::{self, Side, Spot, squeeze};
use super::subject::Subject;
use crate::change::{FileDiff, Hunk, Line, Mark, clip};
use crate::finding::{ExcerptLine, Finding};
use crate::store::digest;

const LINES_AROUND: usize = 2;
const MOST_EXCERPT_LINES: usize = 16;
/// A shorter quote could be anywhere, so it never moves a finding to another file.
const SHORTEST_TELLING_QUOTE: usize = 8;

struct Place {
    path: String,
    hunk: Hunk,
    spot: Spot,
    side: Side,
}

/// Sets the finding's file, lines, quote and excerpt from its quote. Its own line only breaks ties.
/// `shown` is what the model was shown. If the quote is nowhere, the finding is left without a line.
pub(super) fn anchor(subject: &Subject, shown: &[FileDiff], finding: &mut Finding) {
    finding.file = known_path(subject, &finding.file);
    let whole = [subject.whole_file(&finding.file)];
    let shown_hunks: Vec<Hunk> = shown
        .iter()
        .filter(|diff| diff.path == finding.file)
        .flat_map(|diff| diff.hunks.clone())
        .collect();
    let locate = |quote: &String| {
        let in_file = [
            (&shown_hunks[..], Side::New),
            (&shown_hunks[..], Side::Removed),
            (&whole, Side::New),
            (&whole, Side::Removed),
        ];
        let in_file = in_file.into_iter().find_map(|(hunks, side)| {
            best(places(&finding.file, hunks, quote, side), finding.line)
        });
        in_file.or_else(|| is_telling(quote).then(|| elsewhere(subject, quote)).flatten())
    };
    match quote::readings(&finding.code_snippet).iter().find_map(locate) {
        Some(place) => settle(finding, &place),
        None => unplace(finding),
    }
}

/// Moves an earlier finding to where its quote now stands. False if an edit has taken that away.
pub(super) fn follow(subject: &Subject, finding: &mut Finding) -> bool {
    // Of several copies, it is the one that still has its neighbours.
    let find = |side| {
        let mut found = places(
            &finding.file,
            &[subject.whole_file(&finding.file)],
            &finding.code_snippet,
            side,
        );
        let likeness = |place: &Place| {
            excerpt(place)
                .iter()
                .zip(&finding.excerpt)
                .filter(|(now, then)| now.text == then.text)
                .count()
        };
        let likest = found.iter().map(likeness).max();
        found.retain(|place| Some(likeness(place)) == likest);
        best(found, finding.line)
    };
    let place = match finding.removed {
        false => find(Side::New).or_else(|| {
            // However short the quote is, it may have moved with its file.
            let is_renamed = subject.change.version(&finding.file).is_none();
            let could_move = is_renamed || is_telling(&finding.code_snippet);
            could_move
                .then(|| elsewhere(subject, &finding.code_snippet))
                .flatten()
                .filter(|place| place.side == Side::New)
        }),
        true => match find(Side::Removed) {
            // An earlier push added it and a later one took it back, so the change does not show it.
            None if find(Side::New).is_none() => return true,
            // `None` here means that the removed code is back.
            place => place,
        },
    };
    place.map(|place| settle(finding, &place)).is_some()
}

/// Gives a built-in check's finding the quote and excerpt of its lines.
pub(super) fn quote_own_line(subject: &Subject, finding: &mut Finding) {
    let hunk = subject.whole_file(&finding.file);
    let own_line = hunk
        .lines()
        .iter()
        .position(|line| Some(line.number) == finding.line && line.mark != Mark::Removed);
    if let Some(index) = own_line {
        let spot = Spot { lines: index..index + 1, whole: true };
        settle(finding, &Place { path: finding.file.clone(), hunk, spot, side: Side::New });
    }
}

pub(super) fn unplace(finding: &mut Finding) {
    (finding.line, finding.end_line, finding.patch) = (None, None, None);
    finding.excerpt.clear();
}

/// The first and last line of each place where the code stands on the new side, with the id that a finding there has.
pub(super) fn occurrences(
    subject: &Subject,
    file: &str,
    category: &str,
    code: &str,
) -> Vec<(String, u32, u32)> {
    let hunk = subject.whole_file(file);
    let lines = hunk.lines();
    let mut spots = quote::find(lines, code, Side::New);
    spots.retain(|spot| spot.whole);
    // With the count in it, a new copy cannot take over an id, and with that a dismissal.
    let copies = spots.len();
    spots
        .into_iter()
        .enumerate()
        .map(|(nth, spot)| {
            (
                id(&[file, category, &squeeze(code), &format!("{nth} of {copies}")]),
                lines[spot.lines.start].number,
                lines[spot.lines.end - 1].number,
            )
        })
        .collect()
}

/// An id from what a later review would find again: not the line, and not the wording.
pub(super) fn id_of(subject: &Subject, finding: &Finding) -> String {
    let (file, category, code) = (&*finding.file, &*finding.category, &*finding.code_snippet);
    let own = occurrences(subject, file, category, code)
        .into_iter()
        .find(|(_, line, _)| Some(*line) == finding.line);
    match own {
        Some((id, _, _)) => id,
        None if code.is_empty() => id(&[file, category, &finding.title]),
        None => id(&[file, category, &squeeze(code)]),
    }
}

pub(super) fn id(parts: &[&str]) -> String {
    format!("{:.8}", digest(parts))
}

/// Models write `b/src/a.py`, `./a.py:12` or just the end of a path.
fn known_path(subject: &Subject, named: &str) -> String {
    let change = &subject.change;
    let named = named.trim();
    let bare = named
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(':')
        .unwrap_or(named)
        .trim_start_matches("./");
    let without_side = bare.strip_prefix("a/").or(bare.strip_prefix("b/")).unwrap_or(bare);
    let exists = |path: &&str| change.file(path).is_some() || change.tree.files.contains_key(*path);
    let by_likeness = || {
        let ending = format!("/{without_side}");
        let is_like = |path: &str| {
            path.ends_with(&ending) || crate::change::Visible(path).to_string() == named
        };
        let mut alike = change
            .files
            .iter()
            .filter(|file| is_like(file.path()) || file.delta.renamed_from() == Some(without_side));
        alike.next().filter(|_| alike.next().is_none()).map(|file| file.path())
    };
    [named, bare, without_side]
        .into_iter()
        .find(exists)
        .or_else(by_likeness)
        .unwrap_or(bare)
        .to_owned()
}

fn places(path: &str, hunks: &[Hunk], quote: &str, side: Side) -> Vec<Place> {
    let in_hunk = |hunk: &Hunk| {
        let place = |spot| Place { path: path.to_owned(), hunk: hunk.clone(), spot, side };
        quote::find(hunk.lines(), quote, side).into_iter().map(place).collect::<Vec<_>>()
    };
    hunks.iter().flat_map(in_hunk).collect()
}

fn best(places: Vec<Place>, hint: Option<u32>) -> Option<Place> {
    places.into_iter().min_by_key(|place| {
        let distance =
            place.lines().iter().filter_map(|line| Some(line.number.abs_diff(hint?))).min();
        let is_unchanged = place.lines().iter().all(|line| line.mark == Mark::Context);
        (distance != Some(0), !place.spot.whole, is_unchanged, distance)
    })
}

fn is_telling(quote: &str) -> bool {
    squeeze(quote).len() >= SHORTEST_TELLING_QUOTE
}

/// The one place in the whole change that has the quote.
fn elsewhere(subject: &Subject, quote: &str) -> Option<Place> {
    // Only hunks with its longest word are worth squeezing.
    let word = quote.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len())?;
    let diffs =
        subject.change.diffs().filter(|diff| diff.lines().any(|line| line.text.contains(word)));
    let mut found = diffs.flat_map(|diff| {
        let new = places(&diff.path, &diff.hunks, quote, Side::New);
        if new.is_empty() { places(&diff.path, &diff.hunks, quote, Side::Removed) } else { new }
    });
    found.next().filter(|_| found.next().is_none())
}

impl Place {
    fn lines(&self) -> &[Line] {
        &self.hunk.lines()[self.spot.lines.clone()]
    }
}

fn settle(finding: &mut Finding, place: &Place) {
    let quoted = quote::text_of(place.lines(), place.side);
    finding.file.clone_from(&place.path);
    finding.removed = place.side == Side::Removed;
    finding.line = place.lines().first().map(|line| line.number);
    finding.end_line = place.lines().last().map(|line| line.number);
    finding.patch =
        finding.patch.take().and_then(|patch| super::patch::fitted(patch, finding, &quoted));
    finding.code_snippet = quoted;
    finding.excerpt = excerpt(place);
}

fn excerpt(place: &Place) -> Vec<ExcerptLine> {
    let is_shown =
        |(_, line): &(usize, &Line)| place.side == Side::Removed || line.mark != Mark::Removed;
    let all = || place.hunk.lines().iter().enumerate();
    let before =
        all().take(place.spot.lines.start).rev().filter(is_shown).take(LINES_AROUND).last();
    let start = before.map_or(place.spot.lines.start, |(index, _)| index);
    let after = all().skip(place.spot.lines.end).filter(is_shown).take(LINES_AROUND);
    let lines = all()
        .take(place.spot.lines.end)
        .skip(start)
        .filter(is_shown)
        .chain(after)
        .take(MOST_EXCERPT_LINES);
    let shown = |(index, line): (usize, &Line)| ExcerptLine {
        line: (line.mark != Mark::Removed).then_some(line.number),
        text: clip(&line.text, 400).into_owned(),
        marked: place.spot.lines.contains(&index)
            && !(place.side == Side::Removed && line.mark == Mark::Added),
    };
    lines.map(shown).collect()
}
