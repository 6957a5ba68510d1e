//! Writes and removes the hook's script, and never one that somebody else wrote or edited.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{Durability, write_atomically};
use crate::git::{Repo, output_of};
use crate::text::digest;

/// A checksum of the rest follows, by which an edited script is told from ours.
const START: &str = "#!/bin/sh\n# Written by `swarm-review hook install`. Checksum: ";

enum Existing {
    Nothing,
    Ours,
    Foreign,
}

/// The hook runs `program`, or else the one on the `PATH`, with `flags`. Returns the script's path.
pub fn install(cwd: &Path, program: &Path, flags: &[String]) -> Result<PathBuf> {
    let path = hook_path(cwd)?;
    if let Existing::Foreign = found_at(&path)? {
        return Err(left_alone(
            &path,
            "Remove it, or add `swarm-review hook run \"$@\" || exit` to it, where nothing has read the standard input yet. With the pre-commit framework, add the hook `swarm-review` to its settings.",
        ));
    }
    let body = script(program, flags)?;
    write_atomically(
        &path,
        format!("{START}{}\n{body}", digest([&body])).as_bytes(),
        Durability::Lasting,
    )
    .and_then(|()| make_executable(&path))
    .map_err(|why| Error::file("write", &path, why))?;
    Ok(path)
}

/// The path of the script that was removed. `None` if there was none.
pub fn uninstall(cwd: &Path) -> Result<Option<PathBuf>> {
    let path = hook_path(cwd)?;
    match found_at(&path)? {
        Existing::Nothing => Ok(None),
        Existing::Ours => match fs::remove_file(&path) {
            Ok(()) => Ok(Some(path)),
            Err(why) => Err(Error::file("remove", &path, why)),
        },
        Existing::Foreign => {
            Err(left_alone(&path, "If it calls swarm-review, take that out by hand."))
        }
    }
}

fn left_alone(path: &Path, next_step: &str) -> Error {
    let cause = "is someone else's hook, or was edited, so it was left alone";
    Error::new(format!("{} {cause}", path.display()), next_step)
}

/// Only git knows all that bears on it: `core.hooksPath` in any of its files, and worktrees.
fn hook_path(cwd: &Path) -> Result<PathBuf> {
    let repo = Repo::open(cwd)?;
    let folder = output_of(repo.git().args(["rev-parse", "--git-path", "hooks"]))?;
    let start = repo.root().unwrap_or(repo.git_dir());
    Ok(start.join(folder).join("pre-push"))
}

fn found_at(path: &Path) -> Result<Existing> {
    let unreadable = |why| Error::file("read", path, why);
    match path.symlink_metadata() {
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(Existing::Nothing),
        Err(why) => return Err(unreadable(why)),
        Ok(facts) if !facts.is_file() => return Ok(Existing::Foreign),
        Ok(_) => {}
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    let is_ours = String::from_utf8_lossy(&bytes)
        .strip_prefix(START)
        .and_then(|rest| rest.split_once('\n'))
        .is_some_and(|(checksum, body)| checksum == digest([body]));
    Ok(if is_ours { Existing::Ours } else { Existing::Foreign })
}

/// It names the program in full because editors often push with a bare `PATH`.
fn script(program: &Path, flags: &[String]) -> Result<String> {
    let unquotable = |why| Error::new(format!("cannot write the hook: {why}"), "Check the flags.");
    let program = program.to_string_lossy();
    let program = shlex::try_quote(&program).map_err(unquotable)?;
    let words = ["hook", "run"].into_iter().chain(flags.iter().map(String::as_str));
    let words = shlex::try_join(words).map_err(unquotable)?;
    // The report goes to stderr, since programs read git's stdout.
    Ok(format!(
        r#"program={program}
[ -x "$program" ] || program=$(command -v swarm-review) || {{
    echo 'error: the pre-push hook cannot find swarm-review, so nothing was reviewed.' >&2
    echo "Install it again, or delete $0. To push anyway: git push --no-verify" >&2
    exit 3
}}
exec "$program" {words} -- "$@" >&2
"#
    ))
}

#[cfg(unix)]
fn make_executable(path: &Path) -> std::io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
}

/// Git for Windows runs any file that starts with `#!`.
#[cfg(not(unix))]
fn make_executable(_: &Path) -> std::io::Result<()> {
    Ok(())
}
