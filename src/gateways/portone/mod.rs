//! PortOne's V2 REST API.

mod billing;
mod cash_receipts;
mod channel;
mod checkout;
mod error;
mod list;
mod payment;
mod payments;
mod pg;
mod schedules;
pub(crate) mod webhook;

pub(super) use channel::route;
pub(crate) use pg::pg_named;

use reqwest::header::AUTHORIZATION;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::capabilities::{Capabilities, Keys, Schedules, Window};
use super::error::CallError;
use super::transport::{Transport, without_nulls};
use crate::config::{self, Channel, ConfigError, PORTONE_API_URL};
use crate::domain::money::Currency;
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use webhook::Verifier;

const API: GatewayApi = GatewayApi::PortOne;

pub(super) const CAPABILITIES: Capabilities = Capabilities {
    answers: true,
    deduplicates: true,
    window: Window::TakesMoney,
    sdk_url: Some("https://cdn.portone.io/v2/browser-sdk.js"),
    keys: Keys::Owned,
    schedules: Schedules::Booked,
    currencies: &Currency::SELLABLE,
    lists_deposits: false,
    shares_account: false,
};

pub(crate) struct PortOne {
    transport: Transport,
    api_secret: Secret,
    store_id: String,
    channels: Vec<Channel>,
    /// Sent with every payment, so that webhooks reach us whatever the console's URL is.
    notice_url: String,
    pub webhooks: Verifier,
}

impl PortOne {
    pub(super) fn new(config: &config::PortOne, notice_url: String) -> Result<Self, ConfigError> {
        let api_url = config
            .api_url
            .as_ref()
            .map_or(PORTONE_API_URL, url::Url::as_str);
        Ok(Self {
            transport: Transport::new(API, api_url, config.timeout_ms, config.max_concurrency)?,
            api_secret: config.api_secret.clone(),
            store_id: config.store_id.clone(),
            channels: config.channels.clone(),
            notice_url,
            webhooks: Verifier::new(&config.webhook_secrets)?,
        })
    }

    fn on_store(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.transport
            .request(method, path)
            .query(&[("storeId", &self.store_id)])
    }

    /// GET and DELETE carry their JSON in the query.
    fn with_query_body(&self, method: Method, path: &[&str], body: &Value) -> RequestBuilder {
        self.transport
            .request(method, path)
            .query(&[("requestBody", body.to_string())])
    }

    /// PortOne wants the key in double quotes, and at least 16 characters long.
    fn post(&self, path: &[&str], idempotency_key: &str, body: Value) -> RequestBuilder {
        let request = self
            .transport
            .request(Method::POST, path)
            .json(&without_nulls(body));
        request.header("Idempotency-Key", format!("\"{idempotency_key}\""))
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, CallError> {
        let request = request.header(
            AUTHORIZATION,
            format!("PortOne {}", self.api_secret.expose()),
        );
        let reply = self.transport.send(request).await?;
        match reply.status {
            StatusCode::OK => Ok(reply.json()?),
            _ => Err(error::read(&reply)),
        }
    }
}
