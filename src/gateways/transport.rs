//! HTTP to one gateway, with a bound on how much of it is under way, so that no caller can make us
//! flood the gateway and a gateway that hangs holds up only its own calls.

use std::time::Duration;

use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use super::GatewayError;
use crate::config::ConfigError;
use crate::domain::payment::GatewayApi;
use crate::net;

const MAX_QUEUED_CALLS: usize = 500;
/// Several times a full page of a list.
const MAX_REPLY_MIB: usize = 16;
const LARGE_REPLIES_AT_ONCE: usize = 2;
/// Bounds how late a call can leave, which an order's answer deadline relies on.
const MAX_QUEUE_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Transport {
    pub api: GatewayApi,
    base: Url,
    http: reqwest::Client,
    running: Semaphore,
    admitted: Semaphore,
    large_replies: Semaphore,
}

pub(super) struct Reply {
    pub api: GatewayApi,
    pub status: StatusCode,
    pub body: Vec<u8>,
}

impl Transport {
    pub(super) fn new(
        api: GatewayApi,
        base: &str,
        timeout_ms: u32,
        max_concurrency: u32,
    ) -> Result<Self, ConfigError> {
        let bad = |problem: String| ConfigError::setting(format!("{api}.api_url"), problem);
        let base = Url::parse(base).map_err(|error| bad(error.to_string()))?;
        let http = net::client(&base, Duration::from_millis(timeout_ms.into()))
            .map_err(|error| bad(net::describe(error)))?;
        let running = usize::from(u16::try_from(max_concurrency).unwrap_or(u16::MAX));
        Ok(Self {
            api,
            base,
            http,
            running: Semaphore::new(running),
            admitted: Semaphore::new(running + MAX_QUEUED_CALLS),
            large_replies: Semaphore::new(LARGE_REPLIES_AT_ONCE),
        })
    }

    /// Each of `path` is percent-encoded as one segment.
    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        self.http.request(method, url)
    }

    /// Lets a caller refuse new work before committing to it.
    pub(super) fn check_room(&self) -> Result<(), GatewayError> {
        match self.admitted.available_permits() {
            0 => Err(GatewayError::Overloaded(self.api)),
            _ => Ok(()),
        }
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Reply, GatewayError> {
        let overloaded = GatewayError::Overloaded(self.api);
        let Ok(_admitted) = self.admitted.try_acquire() else {
            return Err(overloaded);
        };
        let Ok(Ok(_running)) = tokio::time::timeout(MAX_QUEUE_WAIT, self.running.acquire()).await
        else {
            return Err(overloaded);
        };
        let unreachable = |error| GatewayError::Unreachable(self.api, net::describe(error));
        let (mut response, mut body) = (request.send().await.map_err(unreachable)?, Vec::new());
        if !net::read_up_to(&mut response, &mut body, net::USUAL_REPLY_BYTES)
            .await
            .map_err(unreachable)?
        {
            let _large = self.large_replies.acquire().await;
            if !net::read_up_to(&mut response, &mut body, MAX_REPLY_MIB << 20)
                .await
                .map_err(unreachable)?
            {
                return Err(GatewayError::Answered(
                    self.api,
                    format!("with more than {MAX_REPLY_MIB} MiB"),
                ));
            }
        }
        Ok(Reply {
            api: self.api,
            status: response.status(),
            body,
        })
    }
}

impl Reply {
    /// The error names the field and not its value, which could be a billing key. A body that is
    /// no JSON at all, such as a maintenance page, is about no one payment and counts as an outage.
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, GatewayError> {
        let unreadable = |error: serde_path_to_error::Error<serde_json::Error>| {
            if error.inner().is_data() {
                GatewayError::Unreadable(self.api, error.path().to_string())
            } else {
                GatewayError::Answered(
                    self.api,
                    format!("{} with a body that is not JSON", self.status),
                )
            }
        };
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&self.body))
            .map_err(unreadable)
    }
}

/// For a field that no decision about money rests on: whatever cannot be read counts as absent.
/// Use it with `#[serde(default)]`.
pub(super) fn optional<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// For a list or text that is needed, and that a gateway may send as null when it is empty.
pub(super) fn null_as_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Gateways' schemas allow a field to be absent, not null.
pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => (fields.into_iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        other => other,
    }
}
