//! Code, not the model, says where a finding is: at the code that it quotes.

use super::patch;
use super::quote::{self, Among, Spot};
use crate::change::{Change, FileDiff, Hunk, Line, Mark};
use crate::finding::{ExcerptLine, Finding};
use crate::text::{Visible, clip, squeeze};

const LINES_AROUND: usize = 2;
const MOST_EXCERPT_LINES: usize = 16;
/// A shorter quote could be anywhere, so it never moves a finding to another file.
const SHORTEST_TELLING_QUOTE: usize = 8;

struct Place {
    path: String,
    hunk: Hunk,
    spot: Spot,
    side: Among,
}

/// Sets the finding's file, lines, quote and excerpt from its quote. Its own line only breaks ties.
/// `shown` is what the model was shown. If the quote is nowhere, the finding is left without a line.
pub fn anchor(change: &Change, shown: &[FileDiff], finding: &mut Finding) {
    finding.file = known_path(change, &finding.file);
    let whole = [change.whole_cached(&finding.file)];
    let own = shown.iter().filter(|diff| diff.path == finding.file);
    let shown_hunks: Vec<Hunk> = own.flat_map(|diff| diff.hunks.clone()).collect();
    let locate = |quote: &String| {
        let in_file = [
            (&shown_hunks[..], Among::Present),
            (&shown_hunks[..], Among::Removed),
            (&whole, Among::Present),
            (&whole, Among::Removed),
        ];
        let in_file = in_file.into_iter().find_map(|(hunks, side)| {
            best(places(&finding.file, hunks, quote, side), finding.line)
        });
        in_file.or_else(|| is_telling(quote).then(|| elsewhere(change, quote)).flatten())
    };
    match quote::readings(&finding.code_snippet).iter().find_map(locate) {
        Some(place) => settle(finding, &place),
        None => unplace(finding),
    }
}

/// Moves an earlier finding to where its quote now stands. False if an edit has taken that away.
pub fn follow(change: &Change, finding: &mut Finding) -> bool {
    // Of several copies, it is the one that still has its neighbours.
    let whole = [change.whole_cached(&finding.file)];
    let find = |side| {
        let mut found = places(&finding.file, &whole, &finding.code_snippet, side);
        let likeness = |place: &Place| {
            let pairs = excerpt(place).into_iter().zip(&finding.excerpt);
            pairs.filter(|(now, then)| now.text == then.text).count()
        };
        let likest = found.iter().map(likeness).max();
        found.retain(|place| Some(likeness(place)) == likest);
        best(found, finding.line)
    };
    let place = match finding.removed {
        false => find(Among::Present).or_else(|| {
            // However short the quote is, it may have moved with its file.
            let is_renamed = change.version(&finding.file).is_none();
            let could_move = is_renamed || is_telling(&finding.code_snippet);
            could_move
                .then(|| elsewhere(change, &finding.code_snippet))
                .flatten()
                .filter(|place| place.side == Among::Present)
        }),
        true => match find(Among::Removed) {
            // An earlier push added it and a later one took it back, so the change does not show it.
            None if find(Among::Present).is_none() => return true,
            // `None` here means that the removed code is back.
            place => place,
        },
    };
    place.map(|place| settle(finding, &place)).is_some()
}

/// Gives a built-in check's finding the quote and excerpt of its lines.
pub fn quote_own_line(change: &Change, finding: &mut Finding) {
    let hunk = change.whole_cached(&finding.file);
    let own_line = hunk
        .lines()
        .iter()
        .position(|line| Some(line.number) == finding.line && line.mark != Mark::Removed);
    if let Some(index) = own_line {
        let spot = Spot { lines: index..index + 1, whole: true };
        settle(finding, &Place { path: finding.file.clone(), hunk, spot, side: Among::Present });
    }
}

pub fn unplace(finding: &mut Finding) {
    (finding.line, finding.end_line, finding.patch) = (None, None, None);
    finding.excerpt.clear();
}

/// Models write `b/src/a.py`, `./a.py:12` or just the end of a path.
fn known_path(change: &Change, named: &str) -> String {
    let named = named.trim();
    let without_line = named.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
    let bare = without_line.unwrap_or(named).trim_start_matches("./");
    let without_side = bare.strip_prefix("a/").or(bare.strip_prefix("b/")).unwrap_or(bare);
    let exists = |path: &&str| change.file(path).is_some() || change.tree.files.contains_key(*path);
    let by_likeness = || {
        let ending = format!("/{without_side}");
        let is_like = |path: &str| path.ends_with(&ending) || Visible(path).to_string() == named;
        let files = change.files.iter();
        let mut alike =
            files.filter(|it| is_like(it.path()) || it.delta.renamed_from() == Some(without_side));
        alike.next().filter(|_| alike.next().is_none()).map(|file| file.path())
    };
    let exact = [named, bare, without_side].into_iter().find(exists);
    exact.or_else(by_likeness).unwrap_or(bare).to_owned()
}

fn places(path: &str, hunks: &[Hunk], quote: &str, side: Among) -> Vec<Place> {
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
fn elsewhere(change: &Change, quote: &str) -> Option<Place> {
    // Only hunks with its longest word are worth squeezing.
    let word = quote.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len())?;
    let diffs = change.diffs().filter(|diff| diff.lines().any(|line| line.text.contains(word)));
    let mut found = diffs.flat_map(|diff| {
        let new = places(&diff.path, &diff.hunks, quote, Among::Present);
        if new.is_empty() { places(&diff.path, &diff.hunks, quote, Among::Removed) } else { new }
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
    finding.removed = place.side == Among::Removed;
    finding.line = place.lines().first().map(|line| line.number);
    finding.end_line = place.lines().last().map(|line| line.number);
    finding.patch = finding.patch.take().and_then(|patch| patch::fitted(patch, finding, &quoted));
    finding.code_snippet = quoted;
    finding.excerpt = excerpt(place);
}

fn excerpt(place: &Place) -> Vec<ExcerptLine> {
    let is_shown =
        |(_, line): &(usize, &Line)| place.side == Among::Removed || line.mark != Mark::Removed;
    let all = || place.hunk.lines().iter().enumerate();
    let before =
        all().take(place.spot.lines.start).rev().filter(is_shown).take(LINES_AROUND).last();
    let start = before.map_or(place.spot.lines.start, |(index, _)| index);
    let after = all().skip(place.spot.lines.end).filter(is_shown).take(LINES_AROUND);
    let lines = all().take(place.spot.lines.end).skip(start).filter(is_shown).chain(after);
    let shown = |(index, line): (usize, &Line)| ExcerptLine {
        line: (line.mark != Mark::Removed).then_some(line.number),
        text: clip(&line.text, 400).into_owned(),
        marked: place.spot.lines.contains(&index)
            && !(place.side == Among::Removed && line.mark == Mark::Added),
    };
    lines.take(MOST_EXCERPT_LINES).map(shown).collect()
}
