//! Shows each edited function whole, in its place in the diff. Reviewers would ask for it anyway.

use std::ops::Range;

use super::extent::{functions_around, new_side};
use crate::change::{Change, FileDiff, Hunk, Mark, Note};
use crate::paths::{is_prose, is_test};
use crate::text::clip;

const LONGEST_FUNCTION: usize = 220;
const LONGEST_TEST: usize = 50;
/// Of a longer function, so many lines on each side of the edit are shown.
const LINES_AROUND: usize = 25;

/// The lines of one file that are to be shown.
struct Selection {
    whole: Hunk,
    is_shown: Vec<bool>,
    has_grown: bool,
}

/// The diffs with at most `room` more bytes. Code comes before tests, and what costs less before what costs more.
pub fn widen(change: &Change, diffs: &[FileDiff], mut room: usize) -> Vec<FileDiff> {
    let (mut selections, mut wanted) = (Vec::new(), Vec::new());
    for (index, diff) in diffs.iter().enumerate() {
        let can_grow = room > 0
            && !is_prose(&diff.path)
            && !diff.notes.contains(&Note::OnePart)
            && diff.lines().any(|line| line.mark == Mark::Context);
        let selection = can_grow.then(|| Selection::of(change, diff)).flatten();
        for range in selection.iter().flat_map(|selection| selection.functions(diff)) {
            wanted.push((is_test(&diff.path), range.len(), index, range));
        }
        selections.push(selection);
    }
    wanted.sort_by_key(|(is_test, length, index, _)| (*is_test, *length, *index));
    for (.., index, range) in wanted {
        selections[index].iter_mut().for_each(|selection| selection.add(range.clone(), &mut room));
    }
    let widened = |(diff, selection): (&FileDiff, Option<Selection>)| match selection {
        // Its hunks keep the whole file in memory.
        Some(selection) if selection.has_grown => {
            FileDiff { hunks: selection.hunks(), ..diff.clone() }
        }
        _ => diff.clone(),
    };
    diffs.iter().zip(selections).map(widened).collect()
}

impl Selection {
    fn of(change: &Change, diff: &FileDiff) -> Option<Self> {
        let whole = match diff.notes.contains(&Note::SinceLastReview) {
            true => Hunk::whole(&change.new_text(&diff.path)?, &diff.hunks),
            false => change.whole(&diff.path),
        };
        let mut selection =
            Self { is_shown: vec![false; whole.lines().len()], whole, has_grown: false };
        for hunk in &diff.hunks {
            let range =
                selection.numbered(hunk.lines().first()?.number..hunk.lines().last()?.number + 1);
            selection.is_shown[range].fill(true);
        }
        Some(selection)
    }

    /// The indices of the lines with these numbers.
    fn numbered(&self, numbers: Range<u32>) -> Range<usize> {
        let before = |number| self.whole.lines().partition_point(|line| line.number < number);
        before(numbers.start)..before(numbers.end)
    }

    fn functions(&self, diff: &FileDiff) -> Vec<Range<usize>> {
        let file = new_side(&self.whole);
        let longest = if is_test(&diff.path) { LONGEST_TEST } else { LONGEST_FUNCTION };
        let edits =
            diff.lines().filter(|line| line.mark != Mark::Context && !line.text.trim().is_empty());
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for index in edits.map(|line| (line.number as usize).saturating_sub(1)) {
            if ranges.last().is_some_and(|last| last.contains(&index)) {
                continue;
            }
            let around = functions_around(&file, index);
            let fitting = around.iter().rev().find(|function| function.lines.len() <= longest);
            let part = around.last().filter(|_| !is_test(&diff.path)).map(|function| {
                function.lines.start.max(index.saturating_sub(LINES_AROUND))
                    ..function.lines.end.min(index + LINES_AROUND)
            });
            ranges.extend(fitting.map(|function| function.lines.clone()).or(part));
        }
        ranges
            .into_iter()
            .map(|range| self.numbered(range.start as u32 + 1..range.end as u32 + 1))
            .collect()
    }

    fn add(&mut self, range: Range<usize>, room: &mut usize) {
        let new = range.clone().filter(|index| !self.is_shown[*index]);
        let cost: usize = new.map(|index| self.whole.lines()[index].size()).sum();
        if let Some(left) = room.checked_sub(cost) {
            self.is_shown[range].fill(true);
            *room = left;
            self.has_grown |= cost > 0;
        }
    }

    fn hunks(&self) -> Vec<Hunk> {
        let (file, mut hunks, mut start) = (new_side(&self.whole), Vec::new(), 0);
        for run in self.is_shown.chunk_by(|a, b| a == b) {
            if run[0] {
                let mut hunk = self.whole.slice(start..start + run.len());
                let first = (hunk.lines()[0].number as usize).saturating_sub(1);
                let around =
                    functions_around(&file, (hunk.first_changed_line() as usize).saturating_sub(1));
                let outside = around.iter().find(|function| function.lines.start < first);
                hunk.enclosing = outside.map(|function| clip(function.signature, 160).into());
                hunks.push(hunk);
            }
            start += run.len();
        }
        hunks
    }
}
