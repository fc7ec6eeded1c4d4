//! The HTTP client behind every call out.

use std::error::Error;
use std::time::Duration;

use reqwest::redirect::Policy;
use url::Url;

use crate::config::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A client for calls to `destination`. It follows no redirect, so credentials go nowhere else.
pub(crate) fn client(destination: &Url, timeout: Duration) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("hanbeon/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(timeout);
    if is_loopback(destination) && destination.scheme() == "http" {
        builder = builder.no_proxy().tls_certs_only([]);
    }
    builder.build()
}

/// Says what went wrong without the URL, which can hold a billing key or be a credential itself.
pub(crate) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    root.map_or_else(|| error.to_string(), |root| format!("{error}: {root}"))
}

/// Any reply but a gateway's list is far smaller.
pub(crate) const USUAL_REPLY_BYTES: usize = 1 << 20;

/// Adds the reply's body to `body`, and says whether it ended within `limit` bytes.
pub(crate) async fn read_up_to(
    reply: &mut reqwest::Response,
    body: &mut Vec<u8>,
    limit: usize,
) -> reqwest::Result<bool> {
    while body.len() <= limit {
        match reply.chunk().await? {
            Some(chunk) => body.extend_from_slice(&chunk),
            None => return Ok(true),
        }
    }
    Ok(false)
}
