//! Sending a request over HTTP and reading its stream, for every wire.

use std::error::Error as _;
use std::pin::pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{StreamExt, stream};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Response, Url, redirect};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::call::Role;
use super::fault::{Fault, FaultKind, seconds};
use super::provider::Provider;
use super::reply::{MAX_TEXT_BYTES, Reply};
use super::wire::{Request, Wire};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::Environment;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// One event may repeat the whole reply.
const MAX_EVENT_BYTES: usize = 2 * MAX_TEXT_BYTES;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A client with the system's certificates and proxies. It follows no redirect to another host.
pub fn client_builder() -> ClientBuilder {
    // This fails only if the program that embeds us has chosen its own.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds anywhere"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let same_origin = redirect::Policy::custom(|attempt| match attempt.previous() {
        seen @ [first, ..]
            if seen.len() <= MAX_REDIRECTS && first.origin() == attempt.url().origin() =>
        {
            attempt.follow()
        }
        _ => attempt.stop(),
    });
    Client::builder()
        .user_agent(concat!("swarm-review/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(same_origin)
}

pub(super) struct Endpoint {
    pub wire: &'static dyn Wire,
    url: Url,
    /// An error if the key is missing or unusable.
    headers: Result<HeaderMap>,
    needs_certificates: bool,
    client: OnceLock<Result<Client, Fault>>,
}

#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// When to give up on a model that has not begun to answer.
    pub start_by: Instant,
    /// The longest gap between events once tokens flow.
    pub stall: Duration,
}

impl Endpoint {
    pub fn new(
        provider: &Provider,
        model: &str,
        base_url: Option<&str>,
        environment: &Environment,
    ) -> Result<Self> {
        let route = provider.route_for(model);
        let from_variable = || environment.get(provider.url_variable?);
        let base = match base_url.or_else(from_variable) {
            Some(url) => url.to_owned(),
            None => fill_in(provider, route.url, environment)?,
        };
        let url = Url::parse(&base).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            Error::new(
                format!("the base URL of `{}` is not an HTTP URL", provider.name),
                "Write it in full, such as `--base-url http://localhost:8080/v1`.",
            )
        })?;
        route.wire.locate(&mut url, model);

        let tls_proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
            .into_iter()
            .filter_map(|variable| environment.get(variable))
            .any(|proxy| proxy.starts_with("https:"));
        Ok(Self {
            wire: route.wire,
            needs_certificates: url.scheme() == "https" || tls_proxy,
            url,
            headers: headers(provider, route.wire, environment),
            client: OnceLock::new(),
        })
    }

    /// The URL without the parts that may hold a credential.
    pub fn address(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path()
    }

    pub fn check_key(&self) -> Result<()> {
        self.headers.as_ref().map(drop).map_err(Error::clone)
    }

    /// Reads what comes into `reply`, which says whether it is whole.
    pub async fn send(
        &self,
        role: &Role,
        request: &Request<'_>,
        patience: Patience,
        answering: &(dyn Fn() + Sync),
        reply: &mut Reply,
    ) -> Result<(), Fault> {
        let opening = timeout_at(patience.start_by, self.open(role, request)).await;
        let opened = opening.map_err(|_| FaultKind::TimedOut)?;
        let (start, response) = opened.inspect_err(|_| reply.turned_down = true)?;
        // Some servers ignore `stream`, and some send an error as plain JSON with HTTP 200.
        if matches!(start.first(), Some(b'{' | b'[')) {
            let body = read_up_to(MAX_EVENT_BYTES, start, response).await;
            if body.len() > MAX_EVENT_BYTES {
                return Err(FaultKind::Endless.into());
            }
            return self.read_frame(&body, answering, reply);
        }

        let unread = AtomicUsize::new(0);
        let chunks = response.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(|why| self.transport(why))?;
            if unread.fetch_add(chunk.len(), Relaxed) > MAX_EVENT_BYTES {
                return Err(Fault::from(FaultKind::Endless));
            }
            Ok(chunk.to_vec())
        });
        // The blank line ends a last event that the server left open.
        let (start, end) = (
            stream::iter([Ok(start)]),
            stream::iter([Ok(b"\n\n".to_vec())]),
        );
        let mut events = pin!(start.chain(chunks).chain(end).eventsource());
        while !reply.closed {
            let event = if reply.is_flowing() {
                let next = timeout_at(Instant::now() + patience.stall, events.next()).await;
                next.map_err(|_| FaultKind::Passing.saying("the reply stalled"))
            } else if reply.begun {
                Ok(events.next().await)
            } else {
                let next = timeout_at(patience.start_by, events.next()).await;
                next.map_err(|_| FaultKind::TimedOut.into())
            };
            let fault = match event {
                Ok(None) => break,
                Ok(Some(Ok(event))) => {
                    unread.store(0, Relaxed);
                    self.read_frame(&event.data, answering, reply)?;
                    continue;
                }
                Err(fault) | Ok(Some(Err(EventStreamError::Transport(fault)))) => fault,
                Ok(Some(Err(_))) => FaultKind::Passing.saying("the reply is not an event stream"),
            };
            // After the model's last word, only the token counts are lost.
            return if reply.stop.is_some() {
                Ok(())
            } else {
                Err(fault)
            };
        }
        Ok(())
    }

    /// A successful response, and the start of its body, without the blank lines that keep a
    /// queued request alive.
    async fn open(&self, role: &Role, request: &Request<'_>) -> Result<(Vec<u8>, Response), Fault> {
        let mut response = (self.client()?.post(self.url.clone()))
            .headers(self.headers.clone().unwrap_or_default())
            .header("x-swarm-review-role", role.to_string())
            .json(&self.wire.body(request))
            .send()
            .await
            .map_err(|why| self.transport(why))?;
        if !response.status().is_success() {
            let (status, wait) = (response.status().as_u16(), retry_after(response.headers()));
            let body = read_up_to(MAX_ERROR_BYTES, Vec::new(), response).await;
            let mut fault = Fault::of_response(status, &body);
            fault.wait = wait.or(fault.wait);
            return Err(fault);
        }
        let mut start = Vec::new();
        while start.len() < BYTE_ORDER_MARK.len()
            && let Some(chunk) = response.chunk().await.map_err(|why| self.transport(why))?
        {
            start.extend(chunk);
            // The event parser panics on a byte order mark.
            let mut text = start.trim_ascii_start();
            while let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
                text = rest.trim_ascii_start();
            }
            start = text.to_vec();
        }
        if start.starts_with(b"<") {
            return Err(FaultKind::UnknownModel.saying(format!("{} is a web page", self.address())));
        }
        Ok((start, response))
    }

    fn read_frame(
        &self,
        data: &str,
        answering: &(dyn Fn() + Sync),
        reply: &mut Reply,
    ) -> Result<(), Fault> {
        let frames = match data.trim() {
            "" => return Ok(()),
            "[DONE]" => {
                reply.closed = true;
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
        let had_begun = reply.begun;
        for frame in &frames {
            match &frame["error"] {
                Value::Null => self.wire.read(frame, reply),
                error => Err(Fault::in_stream(error)),
            }
            .inspect_err(|_| reply.turned_down = !reply.begun)?;
        }
        if reply.begun && !had_begun {
            answering();
        }
        reply.check_size()
    }

    /// Built on first use, and without certificates where none is needed: loading them costs more
    /// than the rest of a small review, and a container may have none.
    fn client(&self) -> Result<&Client, Fault> {
        let build = || {
            let builder = client_builder();
            let builder = match self.needs_certificates {
                true => builder,
                false => builder.tls_certs_only([]),
            };
            builder.build().map_err(|why| self.transport(why))
        };
        self.client
            .get_or_init(build)
            .as_ref()
            .map_err(Fault::clone)
    }

    fn transport(&self, error: reqwest::Error) -> Fault {
        let error = error.without_url();
        let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
        let why = root.map_or_else(|| error.to_string(), ToString::to_string);
        let kind = match why.contains("certificate") {
            true => FaultKind::Certificate,
            false if error.is_connect() || error.is_builder() => FaultKind::Unreachable,
            false => FaultKind::Passing,
        };
        kind.saying(format!(
            "{}: {why}",
            self.url.origin().ascii_serialization()
        ))
    }
}

/// A provider's URL with its `{VARIABLE}`s filled in.
fn fill_in(provider: &Provider, template: &str, environment: &Environment) -> Result<String> {
    let name = provider.name;
    if template.is_empty() {
        return Err(Error::new(
            format!("the provider `{name}` has no URL"),
            "Add `--base-url URL`, such as http://localhost:8080/v1.",
        ));
    }
    let pieces = template.split(['{', '}']).enumerate();
    pieces
        .map(|(i, piece)| match i % 2 {
            0 => Ok(piece),
            _ => environment.get(piece).ok_or_else(|| {
                Error::new(
                    format!("the URL of `{name}` needs {piece}, which is not set"),
                    format!("Export {piece}, or give the whole URL with --base-url."),
                )
            }),
        })
        .collect()
}

fn headers(provider: &Provider, wire: &dyn Wire, environment: &Environment) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for &(name, value) in wire.headers() {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(name) = provider.session_header {
        headers.insert(name, fastrand::u64(..).into());
    }
    let Some((variable, key)) = provider.key(environment) else {
        if !provider.needs_key() {
            return Ok(headers);
        }
        let variables = provider.key_variables.join(" or ");
        return Err(Error::new(
            format!("the provider `{}` has no key", provider.name),
            format!("Export {variables}. An empty variable counts as unset."),
        )
        .with_kind(ErrorKind::MissingKey));
    };
    let (name, scheme) = match provider.key_header {
        Some(header) => header,
        None if variable.ends_with("_TOKEN") => ("authorization", "Bearer "),
        None => wire.key_header(),
    };
    let value = HeaderValue::from_str(&format!("{scheme}{key}")).ok();
    let mut value = value.filter(|_| key.is_ascii()).ok_or_else(|| {
        Error::new(
            format!("{variable} holds a line break or another character that no key has"),
            "Copy the key again, and export it alone.",
        )
    })?;
    value.set_sensitive(true);
    headers.insert(HeaderName::from_static(name), value);
    Ok(headers)
}

/// As much of the body as arrives, stopping once it is over `limit`.
async fn read_up_to(limit: usize, mut body: Vec<u8>, mut response: Response) -> String {
    while body.len() <= limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    if let Some(thousandfold) = header("retry-after-ms").and_then(seconds) {
        return Some(thousandfold / 1000);
    }
    let value = header("retry-after")?;
    let date = || httpdate::parse_http_date(value).ok();
    seconds(value).or_else(|| date()?.duration_since(SystemTime::now()).ok())
}
