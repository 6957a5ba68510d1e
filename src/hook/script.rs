//! The shell text that calls the review, and how it is told from what somebody else wrote or edited.

use std::ops::Range;
use std::path::Path;

use memchr::memmem::find;

use crate::error::{Error, Result};
use crate::text::{digest, document};

/// The git setting that holds the program's path for a script which the team shares.
pub const PROGRAM_SETTING: &str = "swarm-review.program";

pub const SHEBANG: &str = "#!/bin/sh\n";
/// A checksum of the rest follows.
const START: &str = "# Written by `swarm-review hook install`. Checksum: ";
const END: &str = "# End of swarm-review.";

/// The script names the program in full because editors often push with a bare `PATH`.
pub enum Program<'a> {
    At(&'a Path),
    /// In [`PROGRAM_SETTING`], since a file that is committed cannot hold one machine's path.
    InGitConfig,
}

/// A script that does nothing else.
pub fn whole(program: Program, flags: &[String]) -> Result<String> {
    Ok(format!("{SHEBANG}{}", signed(&call(program, flags)?)))
}

pub fn is_whole(script: &[u8]) -> bool {
    document(script).strip_prefix(SHEBANG).is_some_and(is_signed)
}

/// Lines for the top of a script that has other commands. Those still get git's input.
pub fn block(flags: &[String]) -> Result<String> {
    let call = call(Program::InGitConfig, flags)?;
    Ok(signed(&format!(
        r#"swarm_review_refs=$(cat)
printf '%s\n' "$swarm_review_refs" | (
{call}) || exit
[ -z "$swarm_review_refs" ] || exec <<REFS
$swarm_review_refs
REFS
{END}
"#
    )))
}

pub enum Block {
    Absent,
    At(Range<usize>),
    Edited,
}

pub fn find_block(script: &[u8]) -> Block {
    let Some(start) = find(script, START.as_bytes()) else {
        return Block::Absent;
    };
    let end = find(&script[start..], END.as_bytes()).map(|end| line_end(script, start + end));
    match end {
        Some(end) if is_signed(&document(&script[start..end])) => Block::At(start..end),
        _ => Block::Edited,
    }
}

/// The place before a script's first command.
pub fn top(script: &[u8]) -> usize {
    if script.starts_with(b"#!") && script.contains(&b'\n') { line_end(script, 0) } else { 0 }
}

/// Whether no command can read git's input before our block does.
pub fn starts_with_block(script: &[u8]) -> bool {
    let is_comment = |line: &str| line.trim().is_empty() || line.starts_with('#');
    matches!(find_block(script), Block::At(at) if document(&script[..at.start]).lines().all(is_comment))
}

fn line_end(script: &[u8], from: usize) -> usize {
    find(&script[from..], b"\n").map_or(script.len(), |end| from + end + 1)
}

fn signed(body: &str) -> String {
    format!("{START}{}\n{body}", digest([body]))
}

fn is_signed(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(_, body)| signed(body) == text)
}

fn call(program: Program, flags: &[String]) -> Result<String> {
    let unquotable = |why| Error::new(format!("cannot write the hook: {why}"), "Check the flags.");
    let (program, remedy) = match program {
        Program::At(path) => (
            shlex::try_quote(&path.to_string_lossy()).map_err(unquotable)?.into_owned(),
            "Install it again, or delete $0.",
        ),
        Program::InGitConfig => (
            format!("$(git config {PROGRAM_SETTING} || true)"),
            "Install it, and put it on the PATH.",
        ),
    };
    let words = ["hook", "run"].into_iter().chain(flags.iter().map(String::as_str));
    let words = shlex::try_join(words).map_err(unquotable)?;
    // The report goes to stderr, since programs read git's stdout.
    Ok(format!(
        r#"program={program}
[ -x "$program" ] || program=$(command -v swarm-review) || {{
    echo 'error: the pre-push hook cannot find swarm-review, so nothing was reviewed.' >&2
    echo "{remedy} To push anyway: git push --no-verify" >&2
    exit 3
}}
exec "$program" {words} -- "$@" >&2
"#
    ))
}
