//! Sending a request over HTTP.

mod additions;
mod address;
mod server;
mod stream;

use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Client, Response, Url};
use serde_json::Value;

pub use additions::keys_in_additions;
pub(super) use additions::settings_for;
pub(super) use server::Server;
pub(super) use stream::ReplyReader;

use additions::Additions;

use super::call::Role;
use super::fault::{Fault, FaultKind, seconds};
use super::providers::choice::Choice;
use super::providers::{ProviderKind, ServerKind, WireName};
use super::wire::{self, ModelRequest, Wire};
use crate::error::{Error, Result};
use crate::http::{client_builder, is_loopback, proxy_for, root_cause};
use crate::settings::{Environment, ModelSettings};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_FACTS_BYTES: usize = 8 << 20;
const LONGEST_LOAD: Duration = Duration::from_secs(600);
const INQUIRY_TIMEOUT: Duration = Duration::from_secs(10);
/// The ways in which a local server's base URL may end, after the server's own address.
const API_PATHS: [&str; 4] = ["/chat/completions", "/api/chat", "/api", "/v1"];

pub(super) struct Endpoint {
    /// The user's own server, which can be asked about itself.
    pub is_local: bool,
    base: Url,
    route: Route,
    /// Takes the place of `route` once the server is known to be Ollama.
    native_route: OnceLock<Route>,
    /// An error if the key or a variable of the additions is missing or unusable.
    headers: Result<HeaderMap>,
    additions: Additions,
    client: OnceLock<Result<Client, Fault>>,
}

struct Route {
    wire: &'static dyn Wire,
    url: Url,
}

impl Route {
    fn new(wire: WireName, mut url: Url, model: &str) -> Self {
        let wire = wire::named(wire);
        wire.locate(&mut url, model);
        Self { wire, url }
    }
}

impl Endpoint {
    pub fn new(
        choice: &Choice,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self> {
        let Choice { provider, model, is_main_provider, .. } = choice;
        let (wire, usual_url) = provider.wire_and_url(model);
        let base_url = settings.base_url.as_deref().filter(|_| *is_main_provider);
        let base = address::base(provider, base_url, usual_url, environment)?;
        let route = Route::new(wire, base.clone(), model);
        // Servers that need no key share one variable, which is meant for the main one.
        let key = provider.key(environment).filter(|_| *is_main_provider || provider.needs_key());
        let additions = Additions::of(settings_for(provider, settings)?, environment);
        let headers =
            address::headers(provider, route.wire, key, environment).and_then(|mut all| {
                all.extend(additions.as_ref().map_err(Error::clone)?.headers.clone());
                Ok(all)
            });
        Ok(Self {
            is_local: provider.kind == ProviderKind::Local
                || provider.kind == ProviderKind::Custom && is_loopback(base.as_str()),
            headers,
            additions: additions.unwrap_or_default(),
            base,
            route,
            native_route: OnceLock::new(),
            client: OnceLock::new(),
        })
    }

    /// The URL without the parts that may hold a credential.
    pub fn address(&self) -> String {
        self.route.url.origin().ascii_serialization() + self.route.url.path()
    }

    pub fn wire(&self) -> &'static dyn Wire {
        self.route().wire
    }

    pub fn body(&self, request: &ModelRequest) -> Value {
        let mut body = self.wire().body(request);
        if let Value::Object(fields) = &mut body {
            fields.retain(|name, _| !request.parameters.rejected_fields.contains(name));
        }
        self.additions.add_to(&mut body);
        body
    }

    fn route(&self) -> &Route {
        self.native_route.get().unwrap_or(&self.route)
    }

    /// Asks a local server about itself, and from then on speaks to it in the way that suits it.
    pub async fn meet(&self, named: Option<ServerKind>, model: &str) -> Server {
        let server = Server::at(self, named, model).await;
        if server.kind == Some(ServerKind::Ollama) {
            self.native_route
                .get_or_init(|| Route::new(WireName::Ollama, self.beside_api(""), model));
        }
        server
    }

    /// A URL on the same server, for a path that starts at its root.
    fn beside_api(&self, path: &str) -> Url {
        let root = API_PATHS.iter().fold(self.base.path().trim_end_matches('/'), |path, end| {
            path.strip_suffix(end).unwrap_or(path)
        });
        let mut url = self.base.clone();
        url.set_path(&format!("{root}{path}"));
        url
    }

    async fn get(&self, path: &str) -> Option<Value> {
        self.inquire(self.beside_api(path), None).await
    }

    /// A failure is not reported here: if it matters, the request that follows meets it too.
    async fn inquire(&self, url: Url, body: Option<Value>) -> Option<Value> {
        let client = self.client().ok()?;
        let began = Instant::now();
        loop {
            let request = match &body {
                Some(body) => client.post(url.clone()).json(body),
                None => client.get(url.clone()),
            };
            let request = request.headers(self.headers.clone().ok()?).timeout(INQUIRY_TIMEOUT);
            let response = request.send().await.ok()?;
            let is_success = response.status().is_success();
            let text = stream::read_up_to(MAX_FACTS_BYTES, Vec::new(), response).await;
            // llama.cpp listens, and refuses everything, until it has loaded its model.
            if is_success || !text.contains("Loading model") || began.elapsed() > LONGEST_LOAD {
                return serde_json::from_str(&text).ok().filter(|_| is_success);
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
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
            .post(self.route().url.clone())
            .headers(self.headers.clone().unwrap_or_default())
            .header("x-swarm-review-role", role.to_string())
            .json(&self.body(request))
            .send()
            .await
            .map_err(|error| match Fault::from(error) {
                fault if fault.kind == FaultKind::Unreachable => self.blame_proxy(fault),
                fault => fault,
            })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, wait) = (response.status().as_u16(), retry_after(response.headers()));
        let body = stream::read_up_to(MAX_ERROR_BYTES, Vec::new(), response).await;
        let mut fault = Fault::of_response(status, &body);
        fault.wait = wait.or(fault.wait);
        // Without TLS a proxy can answer in the server's place, and does not do so in JSON.
        let may_be_proxy = self.base.scheme() == "http" && !body.trim_start().starts_with('{');
        match status {
            403 | 407 | 502..=504 if may_be_proxy => Err(self.blame_proxy(fault)),
            _ => Err(fault),
        }
    }

    /// The fault as the proxy's, if requests go through one.
    fn blame_proxy(&self, fault: Fault) -> Fault {
        let Some(proxy) = proxy_for(self.base.as_str()) else { return fault };
        Fault { kind: FaultKind::Proxy, detail: format!("{proxy}, for {}", fault.detail), ..fault }
    }

    /// Built on first use, and without certificates where none is needed: loading them costs more
    /// than the rest of a small review, and a container may have none.
    fn client(&self) -> Result<&Client, Fault> {
        let build = || {
            let builder = client_builder(self.base.as_str());
            let has_tls_proxy =
                || proxy_for(self.base.as_str()).is_some_and(|proxy| proxy.starts_with("https:"));
            let builder = match self.base.scheme() == "https" || has_tls_proxy() {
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
