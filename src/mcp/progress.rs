//! Ties a review to the call that asked for it: progress goes out, and a cancellation comes in.

use std::pin::pin;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::time::Instant;

use crate::progress::Controls;

/// A model may think for minutes, and clients give up on a call that stays silent.
const HEARTBEAT: Duration = Duration::from_secs(5);

pub(super) async fn attend<Work: Future>(
    call: RequestContext<RoleServer>,
    work: impl FnOnce(Controls) -> Work,
) -> Work::Output {
    let mut work = pin!(work(Controls { cancel: call.ct.clone(), ..Controls::default() }));
    let Some(token) = call.meta.get_progress_token() else {
        return work.await;
    };
    let began = Instant::now();
    loop {
        let seconds = began.elapsed().as_secs();
        let news = ProgressNotificationParam::new(token.clone(), seconds as f64)
            .with_message(format!("Reviewing, {seconds} s so far"));
        // A client that has gone is noticed by the server, which then cancels the call.
        let _ = call.peer.notify_progress(news).await;
        if let Ok(outcome) = tokio::time::timeout(HEARTBEAT, &mut work).await {
            return outcome;
        }
    }
}
