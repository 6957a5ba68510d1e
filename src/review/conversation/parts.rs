//! Asks in smaller parts what a model cannot hold, or cannot finish its answer to.

use crate::error::Error;
use crate::llm::Failure;

/// Splits the first list into parts that are smaller than the second, which has met the failure.
type Split<Item> = fn(&[Item], &[Item], &Failure) -> Vec<Vec<Item>>;

pub struct Parts<Item> {
    /// The next is last.
    waiting: Vec<Vec<Item>>,
    split: Split<Item>,
    was_cut_off: bool,
    /// What was given up on, and why.
    pub unfinished: Option<(Vec<Item>, Error)>,
}

impl<Item> Parts<Item> {
    pub fn new(whole: Vec<Item>, split: Split<Item>) -> Self {
        Self { waiting: vec![whole], split, was_cut_off: false, unfinished: None }
    }

    pub fn next(&mut self) -> Option<Vec<Item>> {
        self.waiting.pop()
    }

    pub fn retry(&mut self, part: Vec<Item>) {
        self.waiting.push(part);
    }

    /// Puts `part` back in pieces if that can help, and otherwise gives up on all that is left.
    pub fn failed(&mut self, part: Vec<Item>, failure: Failure) {
        let pieces = |items: &[Item]| (self.split)(items, &part, &failure).into_iter().rev();
        let own = pieces(&part);
        match failure {
            Failure::Overflow(_) if own.len() > 1 => {
                // What is waiting is as large as what has just failed.
                self.waiting = self.waiting.iter().flat_map(|it| pieces(it)).chain(own).collect();
            }
            Failure::OutputCap(_) if !std::mem::replace(&mut self.was_cut_off, true) => {
                self.waiting.extend(own)
            }
            failure => self.give_up(part, failure.into_error()),
        }
    }

    pub fn give_up(&mut self, part: Vec<Item>, why: Error) {
        let left = part.into_iter().chain(self.waiting.drain(..).flatten()).collect();
        self.unfinished = Some((left, why));
    }
}
