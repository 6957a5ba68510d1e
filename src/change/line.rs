//! One line of a diff.

use std::fmt;

use crate::text::Visible;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Context,
    Added,
    Removed,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub mark: Mark,
    /// On the new side. A removed line has the number of the line now in its place, or in a deleted file its own.
    pub number: u32,
    pub text: Box<str>,
    /// What sets it apart from a removed line that looks the same.
    pub unseen_edit: Option<&'static str>,
}

impl Line {
    pub fn size(&self) -> usize {
        self.text.len() + 6 + self.unseen_edit.map_or(0, |edit| edit.len() + 3)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mark {
            Mark::Context => writeln!(f, "{} {}", self.number, Visible(&self.text)),
            Mark::Added => writeln!(f, "{}+{}", self.number, Visible(&self.text)),
            Mark::Removed => writeln!(f, "-{}", Visible(&self.text)),
        }?;
        self.unseen_edit.map_or(Ok(()), |edit| writeln!(f, "\\ {edit}"))
    }
}
