//! The lines of the tree that mention a name.

use super::search::{Match, Needle};
use crate::change::Change;

/// A name that is in more files is probably many things.
const MOST_FILES: usize = 30;

/// A line that mentions a name, and that the change did not add.
pub(super) struct Mention<'a> {
    pub path: &'a str,
    pub number: u32,
    pub line: String,
}

/// `None` if they are too many to tell anything.
pub(super) fn mentions<'a>(
    change: &Change,
    name: &str,
    files: &[Match<'a>],
) -> Option<Vec<Mention<'a>>> {
    let in_file = |Match { path, .. }: &Match<'a>| {
        let is_added = |number: &u32| {
            change.file(path).is_some_and(|it| it.added.binary_search(number).is_ok())
        };
        let text = change.new_text(path).unwrap_or_default();
        let lines =
            Needle::name(name).lines_in(&text).filter(|(number, _)| !is_added(number)).take(50);
        Vec::from_iter(lines.map(|(number, line)| Mention { path, number, line: line.to_owned() }))
    };
    (files.len() <= MOST_FILES).then(|| files.iter().flat_map(in_file).collect())
}
