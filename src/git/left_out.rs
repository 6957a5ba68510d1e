//! The work on the disk that a change does not hold.

use super::repo::{Repo, bytes_of};
use super::tree::path_text;
use super::uncommitted::IndexCopy;
use super::untracked::UntrackedFiles;
use crate::error::Result;
use crate::report::{LeftOut, LeftOutKind};

/// The tracked paths that `git status` lists.
#[derive(Default)]
pub(super) struct Status {
    pub staged: Vec<String>,
    pub unstaged: Vec<String>,
    /// Those with uncommitted work inside.
    submodules: Vec<String>,
}

impl Status {
    pub fn read(repo: &Repo) -> Result<Self> {
        let listed =
            bytes_of(
                (repo.git().args(["--no-optional-locks", "status", "--porcelain=v2", "-z"]))
                    .args(["--no-renames", "--ignore-submodules=none", "--untracked-files=normal"]),
            )?;
        let mut status = Self::default();
        for entry in listed.split(|byte| *byte == 0).map(path_text) {
            let count = if entry.starts_with('u') { 11 } else { 9 };
            let fields: Vec<&str> = entry.splitn(count, ' ').collect();
            let ["1" | "u", sides, submodule, .., path] = fields[..] else { continue };
            // `S.` is a submodule that is still at its commit.
            let is_unstaged = !sides.ends_with('.') && !submodule.starts_with("S.");
            for (applies, paths) in [
                (!sides.starts_with('.'), &mut status.staged),
                (is_unstaged, &mut status.unstaged),
                (submodule.contains(['M', 'U']), &mut status.submodules),
            ] {
                paths.extend(applies.then(|| path.to_owned()));
            }
        }
        Ok(status)
    }

    pub fn in_submodules(&self) -> Option<LeftOut> {
        let remedy = "run swarm-review in the submodule";
        LeftOut::of(LeftOutKind::Submodule, self.submodules.clone(), remedy)
    }

    /// What a change that ends before the work tree lacks. `base` is the `DIFF` that would hold it.
    pub fn beyond(&self, repo: &Repo, edits: Vec<String>, base: &str) -> Result<Vec<LeftOut>> {
        let untracked = UntrackedFiles::list(repo.work_tree()?, || repo.git())?;
        let all = [
            LeftOut::of(LeftOutKind::Uncommitted, edits, &run_with(base)),
            LeftOut::of(LeftOutKind::Untracked, untracked.source_names(), &run_with(base)),
            self.in_submodules(),
        ];
        let index = IndexCopy::new(repo)?;
        Ok(all.into_iter().flatten().chain(index.hidden_edits(&index.entries()?)?).collect())
    }
}

pub(super) fn run_with(diff: &str) -> String {
    format!("run `swarm-review {diff}`")
}
