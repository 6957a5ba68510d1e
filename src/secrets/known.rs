//! Secrets that are known by value.

use super::{Alarm, Secret};

#[derive(Default)]
pub(super) struct Known(Vec<String>);

impl Known {
    pub fn new<'a>(
        values: impl IntoIterator<Item = &'a str>,
        secret_files: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let lines = secret_files.into_iter().flat_map(str::lines);
        let settings = lines.filter_map(|line| Some(line.split_once('=')?.1));
        let all = values.into_iter().flat_map(str::lines).chain(settings);
        Self(
            all.map(str::trim)
                .filter(|value| value.len() >= 12)
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn scan(&self, text: &str, secrets: &mut Vec<Secret>) {
        for value in &self.0 {
            secrets.extend(text.match_indices(value).map(|(start, _)| Secret {
                range: start..start + value.len(),
                kind: "secret",
                alarm: Alarm::Silent,
            }));
        }
    }
}
