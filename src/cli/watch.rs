//! Runs work with progress on stderr, and ends it at Ctrl-C.

use std::sync::Arc;
use std::time::Duration;

use swarm_review::{CancellationToken, Controls};

use super::progress::Progress;

/// How long interrupted work may take to report what it has.
const GRACE: Duration = Duration::from_millis(800);

/// `None` if it was interrupted and had nothing to report in time.
pub async fn watch<T>(color: bool, work: impl AsyncFnOnce(Controls) -> T) -> Option<T> {
    let (progress, cancel) = (Arc::new(Progress::new(color)), CancellationToken::new());
    let listener = Arc::clone(&progress);
    let controls = Controls {
        on_progress: Some(Arc::new(move |event| listener.show(event))),
        cancel: cancel.clone(),
    };
    let interrupted = async {
        signal().await;
        cancel.cancel();
        tokio::time::sleep(GRACE).await;
    };
    let outcome = tokio::select! {
        biased;
        () = interrupted => None,
        outcome = work(controls) => Some(outcome),
    };
    progress.finish();
    outcome
}

/// Ctrl-C, or the request to stop that CI sends. It never comes if it cannot be listened for.
pub async fn signal() {
    #[cfg(unix)]
    let terminate = async {
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
            .ok()?
            .recv()
            .await
    };
    #[cfg(not(unix))]
    let terminate = async { None::<()> };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminate => {}
        else => std::future::pending().await,
    }
}
