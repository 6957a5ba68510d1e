//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};
use crate::text::document;

/// A file that a person wrote.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(document(&fs::read(path).map_err(|why| Error::file("read", path, why))?))
}

/// Whether a file has to last through a power cut, which costs a wait for the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    Disposable,
    Lasting,
}

/// Readers see the old file or the new one, never a part, whenever the writer is killed.
pub fn write_atomically(path: &Path, content: &[u8], durability: Durability) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened as an ordinary file, so that it gets the usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    draft.write_all(content)?;
    if durability == Durability::Disposable {
        return Ok(draft.persist(path).map(drop)?);
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    // Makes the rename last too. Not every system can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
