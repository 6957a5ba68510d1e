//! Tells new source from the notes, data and installed packages that lie about in a work tree.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use super::repo::bytes_of;
use super::tree::path_text;
use crate::error::Result;
use crate::paths::{extension, file_name, folders, is_manifest, is_program, is_source};
use crate::secrets::is_secret_file;
use crate::text::among;

/// A larger file is a dump or a bundle, whatever it is called.
const LARGEST_SOURCE: u64 = 1_000_000;
const LEFTOVERS: &str = "bak orig rej old tmp swp log md";
/// Settings and SQL with such a word in their name are seldom meant for a commit.
const PRIVATE_WORDS: &str = "secret secrets credential credentials local dump backup";
const TOOL_FOLDERS: &str = "node_modules bower_components site-packages __pycache__ CMakeFiles \
    .next .nuxt .terraform .gradle .idea .vscode";
/// A tool puts one of these at the top of a folder that it fills.
const TOOL_MARKERS: [&str; 4] =
    ["pyvenv.cfg", "conda-meta/history", "CACHEDIR.TAG", "CMakeCache.txt"];

/// The files that git neither tracks nor ignores.
#[derive(Default)]
pub(super) struct UntrackedFiles {
    /// As git spells them.
    pub source: Vec<Vec<u8>>,
    /// A folder that holds no source is named once, with its final slash.
    pub others: Vec<String>,
}

impl UntrackedFiles {
    pub fn list(root: &Path, git: impl Fn() -> Command) -> Result<Self> {
        let list = |more: &[&str]| -> Result<BTreeMap<String, Vec<u8>>> {
            let others = ["ls-files", "-z", "--others", "--exclude-standard"];
            let names = bytes_of(git().args(others).args(more))?;
            let names = names.split(|byte| *byte == 0).filter(|name| !name.is_empty());
            // Our own files steer the review, and are no work to be reviewed until they are added.
            let names = names.filter(|name| !name.starts_with(b".swarm-review/"));
            Ok(names.map(|name| (path_text(name), name.to_vec())).collect())
        };
        let tops = list(&["--directory", "--no-empty-directory"])?;
        let has_folders = tops.keys().any(|top| top.ends_with('/'));
        let files = if has_folders { list(&[])? } else { tops.clone() };

        let is_filled_by_tool = |folder: &str| {
            among(TOOL_FOLDERS, file_name(folder.trim_end_matches('/')))
                || TOOL_MARKERS.iter().any(|name| files.contains_key(&format!("{folder}{name}")))
        };
        let mut sorted = Self::default();
        for top in tops.into_keys() {
            let is_inside =
                |path: &str| path == top || top.ends_with('/') && path.starts_with(&top);
            let (mut source, mut others) = (Vec::new(), Vec::new());
            for (path, spelt) in files.range(top.clone()..).take_while(|it| is_inside(it.0)) {
                let mut new_folders = folders(path).filter(|folder| is_inside(folder));
                match new_folders.find(|folder| is_filled_by_tool(folder)) {
                    None if is_new_source(root, path) => source.push(spelt.clone()),
                    folder => others.push(folder.unwrap_or(path).to_owned()),
                }
            }
            others.dedup();
            sorted.others.extend(if source.is_empty() { vec![top] } else { others });
            sorted.source.extend(source);
        }
        Ok(sorted)
    }

    pub fn source_names(&self) -> impl Iterator<Item = String> {
        self.source.iter().map(|name| path_text(name))
    }
}

fn is_new_source(root: &Path, path: &str) -> bool {
    let (name, extension, file) = (file_name(path), extension(path), root.join(path));
    if is_secret_file(path) || among(LEFTOVERS, &extension) || name.ends_with('~') {
        return false;
    }
    let on_disk = file.symlink_metadata().ok();
    if on_disk.as_ref().is_some_and(|it| it.len() > LARGEST_SOURCE) {
        return false;
    }
    let is_private =
        || name.to_lowercase().split(['.', '-', '_']).any(|word| among(PRIVATE_WORDS, word));
    let is_script = || {
        let mut start = [0; 2];
        on_disk.is_some_and(|it| it.is_file())
            && File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok()
            && start == *b"#!"
    };
    is_program(path)
        || is_manifest(path)
        || is_source(path) && extension != "json" && !is_private()
        || is_script()
}
