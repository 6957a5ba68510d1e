//! The `--session-log` file: a line of JSON for each request and each reply.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::call::Role;
use super::target::Profile;
use crate::error::{Error, Result};

pub(super) struct SessionLog(Option<Mutex<File>>);

impl SessionLog {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let open = |path| {
            let file = OpenOptions::new().create(true).append(true).open(path);
            file.map_err(|why| Error::file("write", path, why))
        };
        Ok(Self(path.map(open).transpose()?.map(Mutex::new)))
    }

    /// `fields` gives an object whose text is masked already.
    pub fn record(&self, role: &Role, profile: &Profile, fields: impl FnOnce() -> Value) {
        let Some(file) = &self.0 else { return };
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
        let mut line = json!({
            "source": role.name(),
            "timestamp": since_epoch.unwrap_or_default().as_millis() as u64,
            "model": profile.id(),
        });
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields()) {
            line.extend(fields);
        }
        let mut file = file.lock();
        // A full disk must not cost the user a review that is paid for.
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}
