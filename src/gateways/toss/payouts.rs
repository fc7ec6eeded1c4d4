//! Toss's payouts (지급대행, v2), which pay a seller out of our balance at Toss.

use chrono::NaiveDate;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::jwe::Jwe;
use crate::config::{self, ConfigError, TOSS_API_URL};
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::transport::{Reply, Transport};
use crate::gateways::{Blame, GatewayError, Outcome, Refusal};

const API: GatewayApi = GatewayApi::Toss;
const TIMEOUT_MS: u32 = 65_000;
const MAX_CONCURRENCY: u32 = 4;
const MAX_PAGES: usize = 1_000;

pub(crate) struct Payouts {
    transport: Transport,
    secret_key: Secret,
    jwe: Jwe,
}

pub(crate) struct Payout {
    pub id: String,
    pub state: PayoutState,
    pub won: Option<i64>,
}

#[derive(PartialEq, Eq)]
pub(crate) enum PayoutState {
    UnderWay,
    Completed,
    Failed(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<T> {
    entity_body: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    items: Vec<Item>,
    #[serde(default)]
    has_more: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: String,
    ref_payout_id: String,
    status: String,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    amount: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Balance {
    available_amount: Amount,
}

#[derive(Deserialize)]
struct Amount {
    value: i64,
}

impl From<Item> for Payout {
    fn from(item: Item) -> Self {
        let state = match item.status.as_str() {
            "COMPLETED" => PayoutState::Completed,
            status @ ("FAILED" | "REJECTED" | "CANCELED" | "DELETED") => {
                PayoutState::Failed(storable_text(
                    item.error
                        .get("code")
                        .and_then(Value::as_str)
                        .unwrap_or(status),
                ))
            }
            _ => PayoutState::UnderWay,
        };
        Self {
            id: storable_text(&item.id),
            won: item.amount.get("value").and_then(Value::as_i64),
            state,
        }
    }
}

impl Payouts {
    pub(in crate::gateways) fn new(config: &config::TossPayouts) -> Result<Self, ConfigError> {
        let api_url = config
            .api_url
            .as_ref()
            .map_or(TOSS_API_URL, url::Url::as_str);
        Ok(Self {
            transport: Transport::new(API, api_url, TIMEOUT_MS, MAX_CONCURRENCY)?,
            secret_key: config.secret_key.clone(),
            jwe: Jwe::new(&config.security_key).ok_or_else(|| {
                ConfigError::setting("toss_payouts.security_key", "must be 64 hex digits")
            })?,
        })
    }

    /// `name` is our id for the payout, and its idempotency key. One payout a request, since one bad
    /// item fails a whole batch.
    pub(crate) async fn request(&self, name: &str, seller: &str, won: i64) -> Outcome<Payout> {
        let payouts = json!([{
            "refPayoutId": name, "destination": seller, "scheduleType": "EXPRESS",
            "amount": { "currency": "KRW", "value": won }, "transactionDescription": "정산금",
        }]);
        let request = (self.transport.request(Method::POST, &["v2", "payouts"]))
            .header("Idempotency-Key", name)
            .header("TossPayments-api-security-mode", "ENCRYPTION")
            .header("Content-Type", "text/plain");
        let reply = match self
            .send(request.body(self.jwe.seal(&payouts.to_string()).unwrap_or_default()))
            .await
        {
            Ok(reply) => reply,
            Err(error) => return Outcome::Unknown(error),
        };
        let may_yet_act = [
            StatusCode::REQUEST_TIMEOUT,
            StatusCode::CONFLICT,
            StatusCode::TOO_MANY_REQUESTS,
        ]
        .contains(&reply.status);
        if let Some(detail) = error_code(&reply).filter(|code| {
            reply.status.is_client_error()
                && !may_yet_act
                && !code.contains("PROCESSING")
                && code != "PROVIDER_ERROR"
        }) {
            return Outcome::Refused(Refusal {
                blame: Blame::Request,
                detail,
            });
        }
        match read::<Listed>(&reply).map(|listed| {
            listed
                .items
                .into_iter()
                .find(|item| item.ref_payout_id == name)
        }) {
            Ok(Some(item)) => Outcome::Done(item.into()),
            Ok(None) => Outcome::Unknown(GatewayError::Answered(
                API,
                "about another payout".to_owned(),
            )),
            Err(error) => Outcome::Unknown(error),
        }
    }

    /// What Toss has settled and can pay out now, in won.
    pub(crate) async fn available(&self) -> Result<i64, GatewayError> {
        let reply = self
            .send(self.transport.request(Method::GET, &["v2", "balances"]))
            .await?;
        Ok(read::<Balance>(&reply)?.available_amount.value)
    }

    /// By Toss's `id` if we have it. There is no lookup by ours, so else the list is searched.
    pub(crate) async fn find(
        &self,
        id: Option<&str>,
        name: &str,
        sent_on: NaiveDate,
    ) -> Result<Option<Payout>, GatewayError> {
        if let Some(id) = id {
            return Ok(Some(
                read::<Item>(
                    &self
                        .send(self.transport.request(Method::GET, &["v2", "payouts", id]))
                        .await?,
                )?
                .into(),
            ));
        }
        let mut after = None;
        for _ in 0..MAX_PAGES {
            let request = self
                .transport
                .request(Method::GET, &["v2", "payouts"])
                .query(&[("payoutDateGte", sent_on)])
                .query(&[("limit", 1_000)]);
            let Listed { items, has_more } = read(
                &self
                    .send(request.query(&[("startingAfter", &after)]))
                    .await?,
            )?;
            after = items.last().map(|item| item.id.clone());
            let found = items.into_iter().find(|item| item.ref_payout_id == name);
            if found.is_some() || !has_more {
                return Ok(found.map(Payout::from));
            }
        }
        Err(GatewayError::Answered(
            API,
            "with a list of payouts that does not end".to_owned(),
        ))
    }

    /// Some replies are encrypted and some are not.
    async fn send(&self, request: RequestBuilder) -> Result<Reply, GatewayError> {
        let mut reply = self
            .transport
            .send(request.basic_auth(self.secret_key.expose(), Some("")))
            .await?;
        if let Some(plain) = self.jwe.open(&reply.body) {
            reply.body = plain;
        }
        Ok(reply)
    }
}

fn error_code(reply: &Reply) -> Option<String> {
    let body: Value = reply.json().ok()?;
    body.pointer("/error/code")
        .or(body.get("code"))?
        .as_str()
        .map(storable_text)
}

fn read<T: DeserializeOwned>(reply: &Reply) -> Result<T, GatewayError> {
    match reply.status {
        StatusCode::OK => reply
            .json()
            .map(|envelope: Envelope<T>| envelope.entity_body),
        status => Err(GatewayError::Answered(
            API,
            error_code(reply).unwrap_or_else(|| status.to_string()),
        )),
    }
}
