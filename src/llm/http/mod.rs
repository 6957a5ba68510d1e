//! Sending a request over HTTP.

mod address;
mod stream;

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Client, Response, Url};

pub(super) use stream::ReplyReader;

use super::call::Role;
use super::fault::{Fault, FaultKind, seconds};
use super::providers::choice::Choice;
use super::wire::{self, ModelRequest, Wire};
use crate::error::{Error, Result};
use crate::http::{client_builder, root_cause};
use crate::settings::{Environment, ModelSettings};

const MAX_ERROR_BYTES: usize = 64 << 10;

pub(super) struct Endpoint {
    pub wire: &'static dyn Wire,
    url: Url,
    /// An error if the key is missing or unusable.
    headers: Result<HeaderMap>,
    needs_certificates: bool,
    client: OnceLock<Result<Client, Fault>>,
}

impl Endpoint {
    pub fn new(
        choice: &Choice,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self> {
        let Choice { provider, model, is_main_provider, .. } = choice;
        let (wire, usual_url) = provider.wire_and_url(model);
        let wire = wire::named(wire);
        let base_url = settings.base_url.as_deref().filter(|_| *is_main_provider);
        let mut url = address::base(provider, base_url, usual_url, environment)?;
        wire.locate(&mut url, model);
        // Servers that need no key share one variable, which is meant for the main one.
        let key = provider.key(environment).filter(|_| *is_main_provider || provider.needs_key());
        let tls_proxy = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
            .into_iter()
            .filter_map(|variable| environment.get(variable))
            .any(|proxy| proxy.starts_with("https:"));
        Ok(Self {
            wire,
            needs_certificates: url.scheme() == "https" || tls_proxy,
            url,
            headers: address::headers(provider, wire, key),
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

    /// Reads what comes into the reader's reply, which says whether it is whole.
    pub async fn send(
        &self,
        role: &Role,
        request: &ModelRequest<'_>,
        reader: ReplyReader<'_>,
    ) -> Result<(), Fault> {
        let response = reader.before_start(self.post(role, request)).await?;
        let response = response.inspect_err(|_| reader.reply.turned_down = true)?;
        reader.read(response).await
    }

    async fn post(&self, role: &Role, request: &ModelRequest<'_>) -> Result<Response, Fault> {
        let response = self
            .client()?
            .post(self.url.clone())
            .headers(self.headers.clone().unwrap_or_default())
            .header("x-swarm-review-role", role.to_string())
            .json(&self.wire.body(request))
            .send()
            .await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, wait) = (response.status().as_u16(), retry_after(response.headers()));
        let body = stream::read_up_to(MAX_ERROR_BYTES, Vec::new(), response).await;
        let mut fault = Fault::of_response(status, &body);
        fault.wait = wait.or(fault.wait);
        Err(fault)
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
            builder.build().map_err(Fault::from)
        };
        self.client.get_or_init(build).as_ref().map_err(Fault::clone)
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        // The rest of the URL may hold a credential.
        let host = error.url().map(|url| url.origin().ascii_serialization() + ": ");
        let error = error.without_url();
        let why = root_cause(&error);
        let kind = if why.contains("certificate") {
            FaultKind::Certificate
        } else if error.is_connect() || error.is_builder() {
            FaultKind::Unreachable
        } else {
            FaultKind::Passing
        };
        kind.saying(host.unwrap_or_default() + &why)
    }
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
