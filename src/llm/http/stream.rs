//! Reading a response's body into a `Reply`, for every wire.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::Response;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::llm::fault::{Fault, FaultKind};
use crate::llm::reply::{MAX_TEXT_BYTES, Reply};
use crate::llm::wire::Wire;

/// One event may repeat the whole reply.
const MAX_EVENT_BYTES: usize = 2 * MAX_TEXT_BYTES;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(in crate::llm) struct ReplyReader<'a> {
    pub wire: &'static dyn Wire,
    pub reply: &'a mut Reply,
    /// When to give up on a model that has not begun to answer.
    pub start_by: Instant,
    /// The longest gap between events once tokens flow.
    pub stall: Duration,
    pub on_answering: &'a (dyn Fn() + Sync),
}

impl ReplyReader<'_> {
    pub(super) async fn before_start<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        timeout_at(self.start_by, work).await.map_err(|_| FaultKind::TimedOut.into())
    }

    async fn next_event<T>(&self, event: impl Future<Output = T>) -> Result<T, Fault> {
        if self.reply.is_flowing() {
            let next = timeout_at(Instant::now() + self.stall, event).await;
            next.map_err(|_| FaultKind::Passing.saying("the reply stalled"))
        } else if self.reply.begun {
            Ok(event.await)
        } else {
            self.before_start(event).await
        }
    }

    pub(super) async fn read(mut self, mut response: Response) -> Result<(), Fault> {
        let start = self.before_start(first_bytes(&mut response)).await??;
        match start.first() {
            Some(b'{') if self.wire.streams_lines() => self.read_events(start, response).await,
            // Some servers ignore `stream`, and some send an error as plain JSON with HTTP 200.
            Some(b'{' | b'[') => {
                let body = read_up_to(MAX_EVENT_BYTES, start, response).await;
                if body.len() > MAX_EVENT_BYTES {
                    return Err(Fault::over_size_limit());
                }
                self.read_frame(&body)
            }
            Some(b'<') => {
                self.reply.turned_down = true;
                Err(FaultKind::UnknownModel.saying("its URL gives a web page"))
            }
            _ => self.read_events(start, response).await,
        }
    }

    async fn read_events(mut self, start: Vec<u8>, response: Response) -> Result<(), Fault> {
        let since_last_event = AtomicUsize::new(0);
        let chunks = response.bytes_stream().map(|chunk| {
            let chunk = chunk?;
            if since_last_event.fetch_add(chunk.len(), Relaxed) > MAX_EVENT_BYTES {
                return Err(Fault::over_size_limit());
            }
            Ok(chunk.to_vec())
        });
        // A blank line ends a last event that the server left open.
        let end = stream::iter([Ok(b"\n\n".to_vec())]);
        let body = stream::iter([Ok(start)]).chain(chunks);
        let body = match self.wire.streams_lines() {
            true => lines_as_events(body).left_stream(),
            false => body.right_stream(),
        };
        let mut events = pin!(body.chain(end).eventsource());
        while !self.reply.closed {
            let fault = match self.next_event(events.next()).await {
                Ok(None) => break,
                Ok(Some(Ok(event))) => {
                    since_last_event.store(0, Relaxed);
                    self.read_frame(&event.data)?;
                    continue;
                }
                Err(fault) | Ok(Some(Err(EventStreamError::Transport(fault)))) => fault,
                Ok(Some(Err(_))) => FaultKind::Passing.saying("the reply is not an event stream"),
            };
            // After the model's last word, only the token counts are lost.
            return self.reply.stop.as_ref().map(drop).ok_or(fault);
        }
        Ok(())
    }

    fn read_frame(&mut self, data: &str) -> Result<(), Fault> {
        let frames = match data.trim() {
            "" => return Ok(()),
            "[DONE]" => {
                self.reply.closed = true;
                return Ok(());
            }
            // Skipping a frame could leave a hole in a reply that still parses.
            data => match serde_json::from_str(data) {
                Ok(Value::Array(frames)) => frames,
                Ok(frame) => vec![frame],
                Err(_) => {
                    return Err(FaultKind::Passing.saying("the reply broke off or is garbled"));
                }
            },
        };
        let had_begun = self.reply.begun;
        for frame in &frames {
            match &frame["error"] {
                Value::Null => self.wire.read(frame, self.reply),
                error => Err(Fault::in_stream(error)),
            }
            .inspect_err(|_| self.reply.turned_down = !self.reply.begun)?;
        }
        if self.reply.begun && !had_begun {
            (self.on_answering)();
        }
        self.reply.check_size()
    }
}

/// Makes each line an event, so that one reader serves both kinds of stream.
fn lines_as_events(
    body: impl Stream<Item = Result<Vec<u8>, Fault>>,
) -> impl Stream<Item = Result<Vec<u8>, Fault>> {
    let framed = |chunk: Vec<u8>| {
        chunk.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\n\ndata:"[..])
    };
    stream::iter([Ok(b"data:".to_vec())]).chain(body.map_ok(framed))
}

/// The start of the body, without the blank lines that keep a queued request alive.
async fn first_bytes(response: &mut Response) -> Result<Vec<u8>, Fault> {
    let mut start = Vec::new();
    while start.len() < BYTE_ORDER_MARK.len()
        && let Some(chunk) = response.chunk().await?
    {
        start.extend(chunk);
        // The event parser panics on a byte order mark.
        let mut text = start.trim_ascii_start();
        while let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            text = rest.trim_ascii_start();
        }
        start = text.to_vec();
    }
    Ok(start)
}

/// As much of the body as arrives, stopping once it is over `limit`.
pub(super) async fn read_up_to(limit: usize, mut body: Vec<u8>, mut response: Response) -> String {
    while body.len() <= limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}
