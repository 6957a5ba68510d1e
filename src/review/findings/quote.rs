//! Finds quoted code among lines, whatever its spacing.

use std::ops::Range;

use crate::change::{Line, Mark};
use crate::text::squeeze;

/// More matches than this say nothing more about where a quote belongs.
const MOST_MATCHES: usize = 10_000;

/// Which lines a quote is looked for among.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    Present,
    Removed,
}

/// Where a quote was found: a range of indices into the searched lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Spot {
    pub lines: Range<usize>,
    /// It is whole lines, not a part of one.
    pub whole: bool,
}

/// Every place where the quote stands. On the removed side, a place holds at least one removed line.
pub(super) fn find(lines: &[Line], quote: &str, side: Among) -> Vec<Spot> {
    let quote = squeeze(quote);
    let other_side = if side == Among::Present { Mark::Removed } else { Mark::Added };
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.mark != other_side && !line.text.trim().is_empty())
    {
        starts.push((text.len(), index));
        text.extend(line.text.split_whitespace());
    }
    starts.push((text.len(), lines.len()));

    let mut spots: Vec<Spot> = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..]
        .find(&quote)
        .map(|at| from + at)
        .filter(|_| !quote.is_empty() && spots.len() < MOST_MATCHES)
    {
        let end = start + quote.len();
        let first = starts.partition_point(|(offset, _)| *offset <= start) - 1;
        let after = starts.partition_point(|(offset, _)| *offset < end);
        let spot = Spot {
            lines: starts[first].1..starts[after - 1].1 + 1,
            whole: starts[first].0 == start && starts[after].0 == end,
        };
        if side == Among::Present
            || lines[spot.lines.clone()].iter().any(|line| line.mark == Mark::Removed)
        {
            spots.push(spot);
        }
        from = starts[first + 1].0;
    }
    spots
}

/// The quote, and then what it may have been meant as: without the diff's numbers and signs, or just its longest lines.
pub(super) fn readings(quote: &str) -> Vec<String> {
    let unnumbered = |line| str::trim_start(line).trim_start_matches(|c: char| c.is_ascii_digit());
    let bare =
        |line| unnumbered(line).strip_prefix(['+', '-', '|', ':']).unwrap_or(unnumbered(line));
    let lines = || quote.lines().filter(|line| !line.trim_start().starts_with("```"));
    let mut readings = vec![
        quote.to_owned(),
        lines().map(bare).collect::<Vec<_>>().join("\n"),
        lines().filter(|line| !line.starts_with('-')).map(bare).collect::<Vec<_>>().join("\n"),
    ];
    let mut telling: Vec<&str> =
        lines().map(bare).filter(|line| squeeze(line).len() >= 12).collect();
    telling.sort_by_key(|line| std::cmp::Reverse(line.trim().len()));
    readings.extend(telling.into_iter().take(3).map(str::to_owned));
    // In backticks, cut short with dots, or followed by the model's own comment.
    let unmarked = quote.trim().trim_matches('`');
    let starts =
        ["...", "…", " #", " //"].iter().filter_map(|end| Some(unmarked.split_once(end)?.0));
    readings
        .extend(starts.chain([unmarked]).filter(|it| squeeze(it).len() >= 8).map(str::to_owned));
    readings.dedup_by_key(|reading| squeeze(reading));
    readings
}

/// The text of a spot's lines, with a long line's pieces joined again.
pub(super) fn text_of(lines: &[Line], side: Among) -> String {
    let other_side = if side == Among::Present { Mark::Removed } else { Mark::Added };
    let lines: Vec<&Line> = lines.iter().filter(|line| line.mark != other_side).collect();
    let pieces = lines
        .chunk_by(|a, b| a.mark == Mark::Added && b.mark == Mark::Added && a.number == b.number);
    pieces
        .map(|pieces| pieces.iter().map(|line| &*line.text).collect::<String>())
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_lines(random: &mut fastrand::Rng) -> Vec<Line> {
        let words = ["let", "x", "é", "}", " ", "\t", "12", "+", "-", "call()", "日本"];
        let line = |number| Line {
            unseen_edit: None,
            mark: [Mark::Context, Mark::Added, Mark::Removed][random.usize(..3)],
            number,
            text: (0..random.usize(..5))
                .map(|_| words[random.usize(..words.len())])
                .collect::<String>()
                .into(),
        };
        (1..40).map(line).collect()
    }

    #[test]
    fn a_quote_is_found_at_its_own_line() {
        for seed in 0..300 {
            let lines = random_lines(&mut fastrand::Rng::with_seed(seed));
            for (index, line) in
                lines.iter().enumerate().filter(|(_, line)| !line.text.trim().is_empty())
            {
                let side = if line.mark == Mark::Removed { Among::Removed } else { Among::Present };
                let own = Spot { lines: index..index + 1, whole: true };
                assert!(
                    find(&lines, &format!("  {} ", line.text), side).contains(&own),
                    "seed {seed}, line {index}"
                );
            }
        }
    }

    #[test]
    fn whatever_is_found_holds_the_quote() {
        for seed in 0..2_000 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let lines = random_lines(random);
            let quote = text_of(&random_lines(random)[..2], Among::Present);
            for reading in readings(&quote) {
                for spot in find(&lines, &reading, Among::Present) {
                    assert!(
                        squeeze(&text_of(&lines[spot.lines], Among::Present))
                            .contains(&squeeze(&reading)),
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
