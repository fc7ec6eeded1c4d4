//! Toss Payments' REST API.

mod billing;
mod cash_receipts;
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
use super::capabilities::{Capabilities, Keys, Schedules, Window};
use super::error::CallError;
use super::order_name::{Limit, NameRule};
use super::route::{Route, Terms};
use super::transport::{Reply, Transport, without_nulls};
use crate::config::{self, Config, ConfigError, TOSS_API_URL, TOSS_ROUTE};
use crate::domain::money::Currency;
use crate::domain::payment::{self as domain, GatewayApi, Provider};
use crate::domain::secret::Secret;
use crate::domain::tax::Tax;

const SDK_URL: &str = "https://js.tosspayments.com/v2/standard";
const ORDER_NAME: NameRule = NameRule::within(Limit::Chars(100));
const MAX_EMAIL_BYTES: usize = 100;
const LEAST_WON_BY_CARD: u32 = 100;
const LEAST_WON_BY_ACCOUNT: u32 = 200;

pub(super) const PAYMENT_CAPABILITIES: Capabilities = Capabilities {
    answers: true,
    deduplicates: true,
    window: Window::NeedsConfirm,
    sdk_url: Some(SDK_URL),
    keys: Keys::None,
    schedules: Schedules::None,
    currencies: &[Currency::KRW],
    lists_deposits: true,
    shares_account: true,
};

pub(super) const BILLING_CAPABILITIES: Capabilities = Capabilities {
    answers: true,
    deduplicates: true,
    window: Window::TakesNothing,
    sdk_url: Some(SDK_URL),
    keys: Keys::Opaque,
    schedules: Schedules::None,
    currencies: &[Currency::KRW],
    lists_deposits: true,
    shares_account: true,
};

pub(crate) struct Toss {
    transport: Transport,
    secret_key: Secret,
    /// The key for what the widget's may not do: lists and cash receipts.
    list_key: Secret,
    client_key: String,
    is_widget: bool,
    tax: Option<Tax>,
    /// The keys are checked at start-up to be those of the service's mode.
    live: bool,
}

/// The route to Toss itself: payments by its window or widget, and cards for billing.
pub(super) fn route(config: &Config) -> Option<Route> {
    use domain::Method::{Card, Transfer, VirtualAccount};
    let toss = config.toss.as_ref()?;
    let terms = |account: &config::Toss, api, method| Terms {
        method,
        recurring: api == GatewayApi::TossBilling,
        api,
        tax: account.tax,
        currencies: super::capabilities::of(api).currencies,
        min_won: match method {
            Transfer | VirtualAccount => LEAST_WON_BY_ACCOUNT,
            _ => LEAST_WON_BY_CARD,
        },
        // The widget's request has no field for instalments.
        fixes_installments: method == Card && !account.is_widget(),
        shares_window: account.is_widget(),
        on_request: false,
    };
    let payments = toss
        .methods
        .iter()
        .map(|&method| terms(toss, GatewayApi::Toss, method));
    let billing = config
        .toss_for_billing()
        .filter(|billing| billing.methods.contains(&Card));
    let keys = billing.map(|billing| terms(billing, GatewayApi::TossBilling, Card));
    Some(Route::new(
        TOSS_ROUTE,
        Provider::Toss,
        payments.chain(keys).collect(),
    ))
}

impl Toss {
    pub(super) fn new(
        api: GatewayApi,
        config: &config::Toss,
        live: bool,
    ) -> Result<Self, ConfigError> {
        let api_url = config
            .api_url
            .as_ref()
            .map_or(TOSS_API_URL, url::Url::as_str);
        Ok(Self {
            transport: Transport::new(api, api_url, config.timeout_ms, config.max_concurrency)?,
            secret_key: config.secret_key.clone(),
            list_key: config
                .api_secret_key
                .as_ref()
                .unwrap_or(&config.secret_key)
                .clone(),
            client_key: config.client_key.clone(),
            is_widget: config.is_widget(),
            tax: config.tax,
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
        self.send_with(&self.secret_key, request).await
    }

    async fn send_with(
        &self,
        key: &Secret,
        request: RequestBuilder,
    ) -> Result<Reply, GatewayError> {
        self.transport
            .send(request.basic_auth(key.expose(), Some("")))
            .await
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, CallError> {
        self.call_with(&self.secret_key, request).await
    }

    async fn call_with<T: DeserializeOwned>(
        &self,
        key: &Secret,
        request: RequestBuilder,
    ) -> Result<T, CallError> {
        let reply = self.send_with(key, request).await?;
        match reply.status {
            StatusCode::OK => Ok(reply.json()?),
            _ => Err(error::read(&reply)),
        }
    }
}
