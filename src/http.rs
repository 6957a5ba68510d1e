//! What every HTTP client of ours shares.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, ClientBuilder, Url, redirect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;

/// A client for the host of `url`, with the system's certificates and proxies.
/// It follows no redirect to another host.
pub fn client_builder(url: &str) -> ClientBuilder {
    // This fails only if the program that embeds us has chosen its own.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let same_origin = redirect::Policy::custom(|attempt| match attempt.previous() {
        seen @ [first, ..]
            if seen.len() <= MAX_REDIRECTS && first.origin() == attempt.url().origin() =>
        {
            attempt.follow()
        }
        _ => attempt.stop(),
    });
    let builder = Client::builder()
        .user_agent(concat!("swarm-review/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(same_origin);
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

/// The scheme, host and port of the proxy that a request to `url` goes through, if there is one.
pub fn proxy_for(url: &str) -> Option<String> {
    let destination = url.parse().ok().filter(|_| !is_loopback(url))?;
    let proxy = Matcher::from_system().intercept(&destination)?;
    Some(proxy.uri().to_string().trim_end_matches('/').to_owned())
}

/// Whether the URL is this machine's. Servers that listen on `0.0.0.0` print that as their address.
pub fn is_loopback(url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let address = host.parse::<IpAddr>().map(|address| address.to_canonical());
    host == "localhost" || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
}

/// The innermost cause, such as "Connection refused". The outer ones say only that a request failed.
pub fn root_cause(error: &reqwest::Error) -> String {
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    root.unwrap_or(error).to_string()
}
