//! One ref of a `git push`.

/// The change is the commits of `commit` that the remote lacks.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Push {
    /// What is being pushed, such as `refs/heads/topic` or `HEAD`.
    pub local_ref: String,
    pub remote_ref: String,
    /// The commit's full id.
    pub commit: String,
    /// The full ids of commits that the remote has, with their history.
    pub remote_has: Vec<String>,
}

impl Push {
    /// The branch or tag, as the remote will call it.
    pub fn name(&self) -> &str {
        ["refs/heads/", "refs/tags/"]
            .iter()
            .find_map(|prefix| self.remote_ref.strip_prefix(prefix))
            .unwrap_or(&self.remote_ref)
    }
}
