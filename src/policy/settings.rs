//! The repository's settings in force, and the paths that they keep from models.

use super::files::PolicyFiles;
use super::origin::Origin;
use crate::change::PathRules;
use crate::error::Result;
use crate::settings::{Patterns, REPOSITORY_FILE, RepositorySettings};
use crate::text::document;

impl PolicyFiles<'_> {
    pub fn settings(self) -> Result<RepositorySettings> {
        if !self.is_local() || !self.is_edited(REPOSITORY_FILE) {
            return parse(self.origin(REPOSITORY_FILE));
        }
        // The change may be the one that mends the file.
        let trusted = parse(self.target()).unwrap_or_default();
        Ok(match self.uncommitted(REPOSITORY_FILE) {
            Some([before, after]) => {
                trusted.with_edits(parse(before).unwrap_or_default(), parse(after)?)
            }
            None => trusted,
        })
    }

    /// A path that either side of the change ignores is never sent.
    pub fn path_rules(self, settings: &RepositorySettings) -> Result<PathRules> {
        let patterns = |list: &[String]| Patterns::new(list, REPOSITORY_FILE);
        let [before, after] = self.sides().map(parse);
        let mut ignored = settings.ignore.clone();
        ignored.extend(
            before
                .into_iter()
                .flat_map(|it| it.ignore)
                .filter(|it| patterns(std::slice::from_ref(it)).is_ok()),
        );
        let is_own = self.is_edited(REPOSITORY_FILE) && self.uncommitted(REPOSITORY_FILE).is_none();
        // A file that cannot be read might ignore anything.
        let by_change = if is_own { after?.ignore } else { after.unwrap_or_default().ignore };
        let is_news =
            |pattern: &&String| self.is_edited(REPOSITORY_FILE) && !ignored.contains(pattern);
        let by_change: Vec<String> = by_change.iter().filter(is_news).cloned().collect();
        Ok(PathRules {
            ignored: patterns(&ignored)?,
            ignored_by_change: patterns(&by_change)?,
            sensitive: patterns(&settings.sensitive)?,
        })
    }
}

fn parse(origin: Origin) -> Result<RepositorySettings> {
    // A wrong guess at the encoding would give a pattern that matches nothing. This way it is refused.
    let text = encoding_rs::UTF_8.decode(&origin.setting_bytes(REPOSITORY_FILE)?).0.into_owned();
    RepositorySettings::parse(&document(text.as_bytes()))
}
