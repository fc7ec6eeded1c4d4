//! PortOne's V1 ("iamport") REST API, for billing keys that were issued before V2.
//!
//! It has no idempotency key and no list of error codes, and it refuses with HTTP 200. So a refusal
//! is believed only as far as an inquiry bears it out.

mod billing;
mod payment;
mod payments;
mod schedules;
pub(crate) mod webhook;

use std::time::{Duration, Instant};

use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use tokio::sync::Mutex;

use super::capabilities::{Capabilities, Keys, Schedules, Window};
use super::transport::{Reply, Transport};
use super::{Blame, GatewayError, Outcome};
use crate::config::{self, ConfigError, PORTONE_V1_API_URL};
use crate::domain::money::Currency;
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;

const API: GatewayApi = GatewayApi::PortOneV1;

pub(super) const CAPABILITIES: Capabilities = Capabilities {
    answers: true,
    deduplicates: false,
    window: Window::TakesNothing,
    sdk_url: None,
    keys: Keys::Unowned,
    schedules: Schedules::OnlyListed,
    // Whether other currencies come in minor units is unconfirmed.
    currencies: &[Currency::KRW],
    lists_deposits: false,
    shares_account: false,
};

/// PortOne extends a token only when it is asked in the token's last minute.
const RENEW_BEFORE: Duration = Duration::from_secs(30);

pub(crate) struct PortOneV1 {
    transport: Transport,
    api_key: Secret,
    api_secret: Secret,
    notice_url: String,
    /// With the time to renew it.
    token: Mutex<Option<(Secret, Instant)>>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    code: i64,
    response: Option<T>,
}

#[derive(Deserialize)]
struct Token {
    access_token: Secret,
    now: u64,
    expired_at: u64,
}

enum Answer<T> {
    Done(T),
    NotFound,
    /// With its code. The message is left out, since it can quote a billing key.
    Refused(i64),
}

impl PortOneV1 {
    pub(super) fn new(config: &config::PortOneV1, notice_url: String) -> Result<Self, ConfigError> {
        let api_url = config
            .api_url
            .as_ref()
            .map_or(PORTONE_V1_API_URL, url::Url::as_str);
        Ok(Self {
            transport: Transport::new(API, api_url, config.timeout_ms, config.max_concurrency)?,
            api_key: config.api_key.clone(),
            api_secret: config.api_secret.clone(),
            notice_url,
            token: Mutex::default(),
        })
    }

    /// A 401 gets one new token and one retry. The new token may well be the same one.
    async fn call<T: DeserializeOwned>(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Answer<T>, GatewayError> {
        let mut reply = self
            .transport
            .send(request().bearer_auth(self.token(false).await?.expose()))
            .await?;
        if reply.status == StatusCode::UNAUTHORIZED {
            reply = self
                .transport
                .send(request().bearer_auth(self.token(true).await?.expose()))
                .await?;
        }
        open(&reply)
    }

    async fn token(&self, refresh: bool) -> Result<Secret, GatewayError> {
        if let Some((token, renew_at)) = &*self.token.lock().await
            && !refresh
            && Instant::now() < *renew_at
        {
            return Ok(token.clone());
        }
        let keys =
            json!({ "imp_key": self.api_key.expose(), "imp_secret": self.api_secret.expose() });
        let reply = self
            .transport
            .send(
                self.transport
                    .request(Method::POST, &["users", "getToken"])
                    .json(&keys),
            )
            .await?;
        let Answer::Done(Token {
            access_token,
            now,
            expired_at,
        }) = open(&reply)?
        else {
            return Err(GatewayError::Credentials(API, "without a token".to_owned()));
        };
        let lifetime = Duration::from_secs(expired_at.saturating_sub(now).min(3_600));
        *self.token.lock().await = Some((
            access_token.clone(),
            Instant::now() + lifetime.saturating_sub(RENEW_BEFORE),
        ));
        Ok(access_token)
    }
}

fn open<T: DeserializeOwned>(reply: &Reply) -> Result<Answer<T>, GatewayError> {
    match reply.status {
        StatusCode::OK => Ok(match reply.json()? {
            Envelope {
                code: 0,
                response: Some(response),
            } => Answer::Done(response),
            Envelope { code, .. } => Answer::Refused(code),
        }),
        // Without its envelope, a 404 could be anybody's.
        StatusCode::NOT_FOUND => reply
            .json::<Envelope<IgnoredAny>>()
            .map(|_| Answer::NotFound),
        StatusCode::UNAUTHORIZED => Err(GatewayError::Credentials(API, reply.status.to_string())),
        status => Err(GatewayError::Answered(API, status.to_string())),
    }
}

/// A call that was not authorised did nothing.
fn failed<T>(error: GatewayError) -> Outcome<T> {
    match error {
        GatewayError::Credentials(_, detail) => Outcome::refused(Blame::Setup, detail),
        error => Outcome::Unknown(error),
    }
}
