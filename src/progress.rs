//! What a review tells its caller while it runs, and how the caller stops it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

/// A caller's hold on a running review.
#[derive(Clone, Default)]
pub struct Controls {
    pub on_progress: Option<Arc<dyn Fn(Event) + Send + Sync>>,
    /// Ends the review early, with an unfinished report of what it has found.
    pub cancel: CancellationToken,
}

impl Controls {
    pub(crate) fn emit(&self, event: Event) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(event);
        }
    }
}

/// `role` is a reviewer's name, `coordinator` or `triage`. A task is one conversation with a model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The change has been read. `files` and `lines` leave out noise.
    ChangeRead { files: usize, lines: usize },
    /// `role` has this many tasks ahead of it.
    Queued { role: String, tasks: usize },
    /// One of its tasks is now with the model.
    Started { role: String },
    /// One of its tasks is doing something worth a word: "looking up 3 things", "retrying in 4 s".
    Activity { role: String, what: String },
    /// One of its tasks has ended. `error` is set if it failed.
    Finished { role: String, findings: usize, error: Option<String> },
}
