//! The paths that the repository's settings single out.

use crate::secrets::is_secret_file;
use crate::settings::Patterns;

#[derive(Clone, Default)]
pub struct PathRules {
    pub ignored: Patterns,
    /// By settings that the change itself brings. That keeps a path from models, but excuses it from no review.
    pub ignored_by_change: Patterns,
    pub sensitive: Patterns,
}

impl PathRules {
    /// Why no model may see this path, if none may.
    pub fn withheld(&self, path: &str) -> Option<&'static str> {
        match () {
            () if is_secret_file(path) => Some("credentials file, never sent"),
            () if self.ignored.is_match(path) || self.ignored_by_change.is_match(path) => {
                Some("ignored in the settings")
            }
            () => None,
        }
    }

    pub fn is_ignored_only_by_change(&self, path: &str) -> bool {
        self.ignored_by_change.is_match(path)
            && !self.ignored.is_match(path)
            && !is_secret_file(path)
    }
}
