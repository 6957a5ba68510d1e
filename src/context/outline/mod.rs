//! Where a file defines a name, and how well it parses.
//!
//! tree-sitter's queries take up to half a second to compile, so this looks at the nodes above
//! each occurrence of the name instead.

mod languages;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, RangeInclusive};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::names::is_whole_word;
use languages::{Language, PREAMBLE};

const MAX_BYTES: usize = 2_000_000;
/// For the parse, and again for the search. Broken code can make either quadratic.
const MAX_TIME: Duration = Duration::from_secs(2);
const MAX_DEPTH: usize = 200;

/// The lines (from 1, inclusive) of each definition of `name` in `text`, with its doc comment,
/// decorators or attributes. `None` if the language is not known, or the text too much to parse.
pub fn definitions(path: &str, text: &str, name: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let language = Language::of(path)?;
    let mut occurrences = text
        .match_indices(name)
        .map(|(start, _)| start)
        .filter(|at| is_whole_word(text, *at, name))
        .peekable();
    if occurrences.peek().is_none() {
        return Some(Vec::new());
    }
    let tree = parse(language, text)?;
    let deadline = Instant::now() + MAX_TIME;
    let mut found = Vec::new();
    for start in occurrences {
        if Instant::now() > deadline {
            return None;
        }
        let edges = edges_up_from(&tree, start);
        let is_name = |edge: &Edge| edge.child.byte_range() == (start..start + name.len());
        if edges.first().is_some_and(is_name)
            && let Some(node) = definition(language, &edges, text)
        {
            found.push(lines(&tree, node, text));
        }
    }
    found.dedup();
    Some(found)
}

/// How many syntax errors the text has. `None` if the language is not known, or the text too much
/// to parse.
pub fn syntax_errors(path: &str, text: &str) -> Option<usize> {
    let tree = parse(Language::of(path)?, text)?;
    let mut cursor = tree.walk();
    let mut errors = 0;
    let mut faulty = Vec::from_iter(Some(tree.root_node()).filter(Node::has_error));
    while let Some(node) = faulty.pop() {
        let before = faulty.len();
        faulty.extend(node.children(&mut cursor).filter(Node::has_error));
        // A missing token may be hidden, and then only its parent shows it.
        errors += usize::from(node.is_error() || faulty.len() == before);
    }
    Some(errors)
}

fn parse(language: &Language, text: &str) -> Option<Tree> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    let deadline = Instant::now() + MAX_TIME;
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut in_time)),
    )
}

/// One edge of the syntax tree.
struct Edge<'tree> {
    parent: Node<'tree>,
    field: Option<&'tree str>,
    child: Node<'tree>,
}

impl Edge<'_> {
    /// Whether a list of a [`Language`] holds this edge.
    fn is_in(&self, patterns: &str) -> bool {
        let mut patterns = patterns.split_ascii_whitespace();
        let is_first = self.child.start_byte() == self.parent.start_byte();
        patterns.any(|pattern| match pattern.strip_prefix(self.parent.kind()) {
            Some("") => self.field.is_none(),
            Some(".0") => is_first,
            Some(rest) => self.field.is_some() && self.field == rest.strip_prefix('.'),
            None => false,
        })
    }
}

/// The edges from the token at `byte` up to the root. None if it lies too deep.
fn edges_up_from(tree: &Tree, byte: usize) -> Vec<Edge<'_>> {
    let mut cursor = tree.walk();
    let mut edges = Vec::new();
    let mut parent = cursor.node();
    while cursor.goto_first_child_for_byte(byte).is_some() {
        if edges.len() == MAX_DEPTH {
            return Vec::new();
        }
        let (field, child) = (cursor.field_name(), cursor.node());
        edges.push(Edge { parent, field, child });
        parent = child;
    }
    edges.reverse();
    edges
}

/// The node that defines the name from which `edges` lead up.
fn definition<'tree>(
    language: &Language,
    edges: &[Edge<'tree>],
    text: &str,
) -> Option<Node<'tree>> {
    let at = edges.iter().position(|edge| !edge.is_in(language.within))?;
    let (edge, above) = edges.get(at..)?.split_first()?;
    let node = edge.parent;

    let is_function = |node: Node| {
        let mut functions = language.functions.split_ascii_whitespace();
        functions.any(|kind| kind == node.kind())
    };
    let function = above.iter().find(|edge| is_function(edge.parent));
    let value = node.child_by_field_name("value");
    let names_function = edge.is_in(language.bindings) && value.is_some_and(is_function);
    let sets_field = || {
        let source = |node: Node| text.get(node.byte_range());
        let name = function.and_then(|edge| edge.parent.child_by_field_name("name"));
        let target = source(edge.child).unwrap_or_default();
        matches!(name.and_then(source), Some("__init__" | "constructor" | "initialize"))
            && ["self.", "this.", "@"].iter().any(|own| target.starts_with(own))
    };
    // In C, `struct name` without a body only mentions the type.
    let is_mention =
        node.kind().ends_with("_specifier") && node.child_by_field_name("body").is_none();

    let defines = (edge.is_in(language.items) && !is_mention)
        || (edge.is_in(language.variables) && (function.is_none() || sets_field()))
        || names_function;
    defines.then_some(node)
}

fn lines(tree: &Tree, node: Node, text: &str) -> RangeInclusive<u32> {
    let first = std::iter::successors(Some(node), |node| preamble(tree, *node, text));
    let first = first.last().unwrap_or(node).start_position().row;
    // A macro's node takes in its line break.
    let end = node.end_position();
    let last = end.row.saturating_sub(usize::from(end.column == 0));
    // MAX_BYTES keeps rows within a `u32`.
    first as u32 + 1..=last.max(first) as u32 + 1
}

/// The comment, decorator or attribute that has the line above `node` to itself. It is found by
/// position, since grammars differ in whose child it is.
fn preamble<'tree>(tree: &'tree Tree, node: Node, text: &str) -> Option<Node<'tree>> {
    let line_start = |node: Node| {
        let column = node.start_position().column;
        node.start_byte().saturating_sub(column)
    };
    let before = text.get(..line_start(node))?.strip_suffix('\n')?;
    let before = before.trim_end_matches([' ', '\t', '\r']);
    if before.ends_with('\n') {
        return None;
    }
    let edges = edges_up_from(tree, before.len().checked_sub(1)?);
    let mut nodes = edges.iter().map(|edge| edge.child);
    nodes.rfind(|above| {
        let indent = text.get(line_start(*above)..above.start_byte());
        PREAMBLE.contains(&above.kind())
            && above.start_position().row < node.start_position().row
            && above.end_byte() <= node.start_byte()
            && indent.is_some_and(|indent| matches!(indent.trim(), "" | "template"))
    })
}
