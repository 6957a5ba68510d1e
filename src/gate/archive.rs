//! Histories on disk: a file for each task, beside the cache and never part of it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::history::History;
use crate::error::{Error, Result};
use crate::files::{Durability, lock, write_atomically};
use crate::git::Repo;
use crate::secrets::Masker;
use crate::text::digest;

const VERSION: u32 = 1;

/// The file of one task.
#[derive(Clone)]
pub(super) struct Archive {
    task: String,
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Archive {
    pub fn of(repo: &Repo, task: &str) -> Result<Self> {
        let task = task.trim();
        if task.is_empty() {
            return Err(Error::new(
                "the task's id is empty",
                "Give the task a name, and use that name each time.",
            ));
        }
        Ok(Self {
            // Named by a digest, so that no id is a path, too long, or the same but for its case.
            path: folder(repo).join(digest([task])).with_extension("json"),
            task: Masker::default().mask(task).into_string(),
        })
    }

    /// Needs no lock, because the file is only ever replaced whole.
    pub fn read(&self) -> Result<History> {
        Ok(read(&self.path)?
            .unwrap_or_else(|| History { task: self.task.clone(), events: Vec::new() }))
    }

    /// Lets `append` add to the latest history while no other process can, and returns the result.
    pub fn update(&self, append: impl FnOnce(&mut History) -> Result<()>) -> Result<History> {
        let failed = |why| Error::file("write", &self.path, why);
        let _lock = lock(&self.path.with_extension("lock")).map_err(failed)?;
        let mut history = self.read()?;
        let known = history.events.len();
        append(&mut history)?;
        if history.events.len() > known {
            let file = Versioned { version: VERSION, content: &history };
            let json = serde_json::to_vec_pretty(&file).map_err(|why| failed(why.into()))?;
            write_atomically(&self.path, &json, Durability::Lasting).map_err(failed)?;
        }
        Ok(history)
    }
}

/// Every task's history, in the order in which they began.
pub(super) fn all(repo: &Repo) -> Result<Vec<History>> {
    let folder = folder(repo);
    let failed = |why| Error::file("read", &folder, why);
    if !folder.try_exists().map_err(failed)? {
        return Ok(Vec::new());
    }
    let mut histories = Vec::new();
    for entry in fs::read_dir(&folder).map_err(failed)? {
        let path = entry.map_err(failed)?.path();
        if path.extension().is_some_and(|ending| ending == "json") {
            histories.extend(read(&path)?);
        }
    }
    histories.sort_by_cached_key(|history| history.events.first().map(|first| first.time.clone()));
    Ok(histories)
}

fn folder(repo: &Repo) -> PathBuf {
    repo.data_dir().join("gate")
}

/// A file that cannot be understood is an error: to start again would unblock the task and lose its past.
fn read(path: &Path) -> Result<Option<History>> {
    let bytes = match fs::read(path) {
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|why| Error::file("read", path, why))?,
    };
    let damaged = |why: serde_json::Error| {
        Error::new(
            format!("the history in {} is damaged: {why}", path.display()),
            "Have a person repair it, or move it away to begin the task again.",
        )
    };
    let file: Versioned<serde_json::Value> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if file.version != VERSION {
        return Err(Error::new(
            format!(
                "{} has format version {}, and this swarm-review reads version {VERSION}",
                path.display(),
                file.version
            ),
            "Upgrade swarm-review.",
        ));
    }
    serde_json::from_value(file.content).map(Some).map_err(damaged)
}
