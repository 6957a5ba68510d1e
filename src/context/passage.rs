//! Code that is shown to a model. What a conversation has shown once, it does not show again.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use super::extent::functions_around;
use crate::change::{FileDiff, Mark};
use crate::text::{Visible, clip};

const LONGEST_LINE: usize = 300;
/// Leaving out fewer lines saves little, and makes code hard to read.
const SHORTEST_OMISSION: usize = 6;

/// By path, the numbers of the new side's lines that a conversation has shown.
#[derive(Clone, Default)]
pub struct Seen(HashMap<String, HashSet<u32>>);

impl Seen {
    pub fn of(diffs: &[FileDiff]) -> Self {
        let mut seen = Self::default();
        for diff in diffs {
            let present = diff.lines().filter(|line| line.mark != Mark::Removed);
            seen.0.entry(diff.path.clone()).or_default().extend(present.map(|line| line.number));
        }
        seen
    }

    pub fn has(&self, path: &str, number: u32) -> bool {
        self.0.get(path).is_some_and(|numbers| numbers.contains(&number))
    }
}

/// Remarks and code, in order.
#[derive(Clone, Default)]
pub struct Passage(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Remark(String),
    Code(Excerpt),
}

#[derive(Clone)]
pub struct Excerpt {
    path: String,
    pub is_old: bool,
    /// The signature of the function in which it starts.
    within: Option<String>,
    lines: Vec<(u32, String)>,
    /// The lines that are its point. They are shown even if they have been before.
    pub hits: Vec<u32>,
}

impl Excerpt {
    /// `range` is of indices into `file`.
    pub fn of(path: &str, file: &[&str], range: Range<usize>) -> Self {
        let numbered = (1..).zip(file.iter().copied()).take(range.end).skip(range.start);
        Self::of_lines(path, file, &Vec::from_iter(numbered))
    }

    pub fn of_lines(path: &str, file: &[&str], lines: &[(u32, &str)]) -> Self {
        let around = lines.first().map(|(number, _)| functions_around(file, *number as usize - 1));
        let shows = |signature: &str| lines.iter().any(|(_, line)| line.trim() == signature);
        let within = around.iter().flatten().map(|it| it.signature).find(|it| !shows(it));
        let clipped =
            |&(number, line): &(u32, &str)| (number, clip(line, LONGEST_LINE).into_owned());
        Self {
            path: path.to_owned(),
            is_old: false,
            within: within.map(|signature| clip(signature, 160).into_owned()),
            lines: lines.iter().map(clipped).collect(),
            hits: Vec::new(),
        }
    }

    /// The hits of `needle` with `around` lines on each side, joined where they meet.
    pub fn around(
        path: &str,
        file: &[&str],
        hits: &[u32],
        needle: &str,
        around: usize,
    ) -> Vec<Self> {
        let groups = hits.chunk_by(|a, b| (b - a) as usize <= 2 * around + 1);
        let excerpt = |hits: &[u32]| {
            let (first, last) = (hits[0] as usize, hits[hits.len() - 1] as usize);
            let mut excerpt = Self::of(path, file, first.saturating_sub(around + 1)..last + around);
            for (number, line) in
                excerpt.lines.iter_mut().filter(|(number, _)| hits.contains(number))
            {
                *line = part_with(file[*number as usize - 1], needle);
            }
            Self { hits: hits.to_vec(), ..excerpt }
        };
        groups.map(excerpt).collect()
    }

    fn write(&self, text: &mut String, seen: &mut Seen) {
        let is_known = |number: &u32| {
            !self.is_old && seen.has(&self.path, *number) && !self.hits.contains(number)
        };
        for run in self.lines.chunk_by(|a, b| is_known(&a.0) == is_known(&b.0)) {
            let (first, last) = (run[0].0, run[run.len() - 1].0);
            match is_known(&first) {
                true if run.len() >= SHORTEST_OMISSION => {
                    _ = writeln!(text, "[lines {first} to {last} are shown above]")
                }
                true if !self.hits.is_empty() => {}
                _ => run
                    .iter()
                    .for_each(|(number, line)| _ = writeln!(text, "{number} {}", Visible(line))),
            }
        }
        if !self.is_old {
            seen.0
                .entry(self.path.clone())
                .or_default()
                .extend(self.lines.iter().map(|line| line.0));
        }
    }
}

/// The part of a long line that holds the needle.
pub(super) fn part_with(line: &str, needle: &str) -> String {
    let start =
        line.find(needle).filter(|_| line.len() > 200).map_or(0, |at| at.saturating_sub(80));
    clip(&line[line.floor_char_boundary(start)..], 200).into_owned()
}

impl Passage {
    pub fn saying(remark: impl Into<String>) -> Self {
        Self(vec![Piece::Remark(remark.into())])
    }

    pub fn say(&mut self, remark: impl Into<String>) {
        self.0.push(Piece::Remark(remark.into()));
    }

    pub fn show(&mut self, excerpts: impl IntoIterator<Item = Excerpt>) {
        self.0.extend(excerpts.into_iter().map(Piece::Code));
    }

    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn has_code(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Code(_)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Without what has been `seen`, which it adds to.
    pub fn written(&self, seen: &mut Seen) -> String {
        let (mut text, mut last) = (String::new(), None::<&Excerpt>);
        for piece in &self.0 {
            let excerpt = match piece {
                Piece::Remark(remark) => {
                    _ = writeln!(text, "{remark}");
                    continue;
                }
                Piece::Code(excerpt) => excerpt,
            };
            let before = last.replace(excerpt).filter(|last| last.path == excerpt.path);
            if before.is_none() {
                _ = writeln!(text, "=== {}", Visible(&excerpt.path));
            }
            match (&excerpt.within, before) {
                (Some(within), _) if before.is_none_or(|it| it.within != excerpt.within) => {
                    _ = writeln!(text, "@@ {}", Visible(within))
                }
                (_, Some(_)) if excerpt.lines.len() > 1 => text += "@@\n",
                _ => {}
            }
            excerpt.write(&mut text, seen);
        }
        text
    }
}
