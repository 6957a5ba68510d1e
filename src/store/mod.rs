//! The cache under the git directory. Deleting it costs money, never data.

mod snapshot;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use git2::Oid;
use sha2::{Digest, Sha256};

pub use snapshot::{Covered, Evidence, Key, Remembered, Snapshot};

use crate::change::Repo;
use crate::secrets::Masked;

const FORMAT: &str = "v1";
const MOST_BYTES: u64 = 64 << 20;
const MOST_ENTRIES: usize = 2_000;

/// Sixteen hex digits that change if any part does.
pub fn digest<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// Readers see the old file or the new one, never a part, whenever the writer is killed.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened as an ordinary file, so that it gets the usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(content)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

pub struct Store {
    folder: PathBuf,
}

struct Entry {
    name: String,
    size: u64,
    written: SystemTime,
}

impl Store {
    pub fn of(repo: &Repo) -> Self {
        Self { folder: repo.data_dir().join("cache") }
    }

    /// The review of these very trees, or else the branch's latest on this base, or else the branch's latest.
    pub fn nearest(&self, key: &Key) -> Option<Snapshot> {
        let trees = format!("{FORMAT}-{}-{}-{}-", key.settings, key.base, key.head);
        let base = format!("{FORMAT}-{}-{}-", key.settings, key.base);
        let settings = format!("{FORMAT}-{}-", key.settings);
        let branch = format!("{}.review", key.branch);
        let entries = self.entries();
        let wanted = [(&trees, ".review"), (&base, &branch), (&settings, &branch)];
        let matching = wanted.iter().flat_map(|(start, end)| {
            entries
                .iter()
                .filter(move |entry| entry.name.starts_with(*start) && entry.name.ends_with(end))
        });
        matching.filter_map(|entry| self.snapshot(&entry.name)).next()
    }

    /// Newest first.
    pub fn snapshots(&self) -> impl Iterator<Item = Snapshot> {
        let entries = self
            .entries()
            .into_iter()
            .filter(|entry| entry.name.starts_with(FORMAT) && entry.name.ends_with(".review"));
        entries.filter_map(|entry| self.snapshot(&entry.name))
    }

    fn snapshot(&self, name: &str) -> Option<Snapshot> {
        serde_json::from_str(&self.read(name)?).ok()
    }

    pub fn save(&self, snapshot: &Snapshot) -> io::Result<()> {
        let Key { settings, branch, base, head } = &snapshot.key;
        self.write(
            &format!("{FORMAT}-{settings}-{base}-{head}-{branch}.review"),
            &serde_json::to_string(snapshot)?,
        )
    }

    /// The text of an uncommitted version, which git does not keep.
    pub fn text(&self, blob: Oid) -> Option<String> {
        self.read(&format!("{FORMAT}-{blob}.text"))
    }

    pub fn save_text(&self, blob: Oid, text: &Masked) -> io::Result<()> {
        self.write(&format!("{FORMAT}-{blob}.text"), text)
    }

    /// Deletes the oldest entries that are over the bounds.
    pub fn trim(&self) {
        let mut bytes = 0;
        for (index, entry) in self.entries().iter().enumerate() {
            bytes += entry.size;
            if index > 0 && (bytes > MOST_BYTES || index >= MOST_ENTRIES) {
                // A parallel run may have deleted it already.
                let _ = fs::remove_file(self.folder.join(&entry.name));
            }
        }
    }

    /// A damaged entry is a miss.
    fn read(&self, name: &str) -> Option<String> {
        let file = fs::read_to_string(self.folder.join(name)).ok()?;
        let (checksum, content) = file.split_once('\n')?;
        (checksum == digest([content])).then(|| content.to_owned())
    }

    fn write(&self, name: &str, content: &str) -> io::Result<()> {
        write_atomically(
            &self.folder.join(name),
            format!("{}\n{content}", digest([content])).as_bytes(),
        )
    }

    /// Newest first.
    fn entries(&self) -> Vec<Entry> {
        let entry = |found: fs::DirEntry| {
            let facts = found.metadata().ok()?;
            Some(Entry {
                name: found.file_name().into_string().ok()?,
                size: facts.len(),
                written: facts.modified().ok()?,
            })
        };
        let mut entries: Vec<Entry> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(entry).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.written));
        entries
    }
}
