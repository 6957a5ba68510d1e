//! Splits a change into requests. Nothing is ever cut.

use super::diff::{FileDiff, Note};

/// About 32,000 tokens.
pub const BATCH_BYTES: usize = 128_000;

pub type Batch = Vec<FileDiff>;

pub fn size_of(batch: &[FileDiff]) -> usize {
    batch.iter().map(FileDiff::size).sum()
}

/// Keeps the order, in which a folder's files are neighbours, and makes the batches about equal:
/// the largest decides how long the review takes.
pub fn batches(diffs: &[FileDiff], limit: usize) -> Vec<Batch> {
    let parts: Vec<FileDiff> = diffs.iter().flat_map(|diff| split(diff, limit)).collect();
    let total = size_of(&parts);
    let even_share = total / total.div_ceil(limit.max(1)).max(1);
    let mut batches: Vec<Batch> = Vec::new();
    let mut filled = 0;
    for part in parts {
        let size = part.size();
        match batches.last_mut() {
            Some(batch) if filled < even_share && filled + size <= limit => batch.push(part),
            _ => {
                batches.push(vec![part]);
                filled = 0;
            }
        }
        filled += size;
    }
    batches
}

/// A file that is over the limit, in parts: by hunks, and a huge hunk by lines.
fn split(diff: &FileDiff, limit: usize) -> Vec<FileDiff> {
    if diff.size() <= limit || diff.hunks.is_empty() {
        return vec![diff.clone()];
    }
    let mut empty = FileDiff { hunks: Vec::new(), ..diff.clone() };
    if !empty.notes.contains(&Note::OnePart) {
        empty.notes.push(Note::OnePart);
    }
    let room = limit.saturating_sub(empty.heading_size());
    let (mut parts, mut part, mut filled) = (Vec::new(), empty.clone(), 0);
    for hunk in &diff.hunks {
        let mut start = 0;
        while start < hunk.lines().len() {
            let mut size = hunk.heading_size();
            let fitting = hunk.lines()[start..].iter().take_while(|line| {
                size += line.size();
                filled + size <= room
            });
            let count = fitting.count();
            let is_whole = start + count == hunk.lines().len();
            if !is_whole && filled > 0 {
                parts.push(std::mem::replace(&mut part, empty.clone()));
                filled = 0;
                continue;
            }
            part.hunks.push(hunk.slice(start..start + count.max(1)));
            start += count.max(1);
            filled += size;
        }
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{Edits, Mark};

    fn random_text(random: &mut fastrand::Rng) -> String {
        let line = |random: &mut fastrand::Rng| {
            let length = if random.u8(..50) == 0 { 3_000 } else { random.usize(..4) };
            "é".repeat(length) + "x\n"
        };
        (0..random.usize(..300)).map(|_| line(random)).collect()
    }

    #[test]
    fn batches_hold_every_changed_line_exactly_once() {
        let changed = |diffs: &[FileDiff]| -> Vec<String> {
            let lines = diffs.iter().flat_map(|diff| diff.lines().map(move |line| (diff, line)));
            lines
                .filter(|(_, line)| line.mark != Mark::Context)
                .map(|(diff, line)| format!("{} {line}", diff.path))
                .collect()
        };
        for seed in 0..100 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let file = |number| {
                let (old, new) = (random_text(random), random_text(random));
                FileDiff {
                    path: format!("file{number}"),
                    notes: Vec::new(),
                    hunks: Edits::between(old.as_bytes(), new.as_bytes())
                        .unwrap()
                        .hunks(&old, &new),
                }
            };
            let diffs: Vec<FileDiff> = (0..1 + seed % 7).map(file).collect();
            let limit = random.usize(1..20_000);
            let batches = batches(&diffs, limit);
            assert_eq!(changed(&batches.concat()), changed(&diffs), "seed {seed}");
            let fits = |batch: &Batch| {
                size_of(batch) <= limit || batch.iter().flat_map(FileDiff::lines).count() <= 1
            };
            assert!(batches.iter().all(fits), "seed {seed}");
        }
    }
}
