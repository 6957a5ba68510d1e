//! The `--session-log` file: a line of JSON for each request and each reply.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::call::Role;
use super::target::Profile;
use crate::error::{Error, Result};
use crate::files::open_to_append;

pub(super) struct SessionLog(Option<Mutex<OpenLog>>);

struct OpenLog {
    path: PathBuf,
    file: File,
    failure: Option<io::Error>,
}

impl SessionLog {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            let file = open_to_append(path).map_err(|why| Error::file("write", path, why))?;
            Result::<_>::Ok(OpenLog { path: path.to_owned(), file, failure: None })
        };
        Ok(Self(path.map(open).transpose()?.map(Mutex::new)))
    }

    /// What the user should know if a line could not be written.
    pub fn gap(&self) -> Option<String> {
        let log = self.0.as_ref()?.lock();
        let (path, why) = (log.path.display(), log.failure.as_ref()?);
        Some(format!("The session log is incomplete: cannot write {path}: {why}."))
    }

    /// `fields` gives an object whose text is masked already.
    pub fn record(&self, role: &Role, profile: &Profile, fields: impl FnOnce() -> Value) {
        let Some(log) = &self.0 else { return };
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
        let mut line = json!({
            "source": role.name(),
            "timestamp": since_epoch.unwrap_or_default().as_millis() as u64,
            "model": profile.id(),
        });
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields()) {
            line.extend(fields);
        }
        let mut log = log.lock();
        // A full disk must not cost the user a review that is paid for.
        if let Err(why) = log.file.write_all(format!("{line}\n").as_bytes()) {
            log.failure = Some(why);
        }
    }
}
