//! Toss Payments' REST API.

mod billing;
mod checkout;
mod error;
mod jwe;
mod lists;
mod payment;
mod payments;
pub(crate) mod payouts;
pub(crate) mod webhook;

use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::GatewayError;
use super::error::CallError;
use super::transport::{Reply, Transport, without_nulls};
use crate::config::{self, ConfigError, TOSS_API_URL};
use crate::domain::payment::Api;
use crate::domain::secret::Secret;

pub(crate) struct Toss {
    transport: Transport,
    secret_key: Secret,
    client_key: String,
    /// The keys are checked at start-up to be those of the service's mode.
    live: bool,
}

impl Toss {
    pub(super) fn new(api: Api, config: &config::Toss, live: bool) -> Result<Self, ConfigError> {
        let api_url = config
            .api_url
            .as_ref()
            .map_or(TOSS_API_URL, url::Url::as_str);
        Ok(Self {
            transport: Transport::new(api, api_url, config.timeout_ms, config.max_concurrency)?,
            secret_key: config.secret_key.clone(),
            client_key: config.client_key.clone(),
            live,
        })
    }

    /// Toss replays the first answer under a key without looking at the body, so a key must never
    /// serve two requests.
    fn post(&self, path: &[&str], idempotency_key: &str, body: Value) -> RequestBuilder {
        let request = self.transport.request(Method::POST, path);
        request
            .header("Idempotency-Key", idempotency_key)
            .json(&without_nulls(body))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Reply, GatewayError> {
        self.transport
            .send(request.basic_auth(self.secret_key.expose(), Some("")))
            .await
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, CallError> {
        let reply = self.send(request).await?;
        match reply.status {
            StatusCode::OK => Ok(reply.json()?),
            _ => Err(error::read(&reply)),
        }
    }
}
