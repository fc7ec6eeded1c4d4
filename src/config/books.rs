//! The settings for events, reconciliation and settlement.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::Url;

use super::load::{flag, secret_url, whole_number};
use crate::domain::cash_receipt::DUTY_FROM_WON;
use crate::domain::secret::Secret;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Endpoint {
    pub name: String,
    #[serde(deserialize_with = "secret_url")]
    pub url: Secret,
    pub secret: Secret,
    /// Types such as `order.paid`, or resources such as `order`. Without it, every event.
    pub types: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(
    not(feature = "kafka"),
    expect(dead_code, reason = "it is read so that it can be refused by name")
)]
pub(crate) struct Kafka {
    pub brokers: String,
    pub topic: String,
    /// For librdkafka.
    #[serde(default)]
    pub properties: BTreeMap<String, Secret>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Books {
    /// Whether the server reconciles and settles each day by itself.
    #[serde(deserialize_with = "flag")]
    pub daily: bool,
    #[serde(deserialize_with = "whole_number")]
    pub payout_business_days: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TossPayouts {
    pub api_url: Option<Url>,
    pub secret_key: Secret,
    pub security_key: Secret,
}

impl Default for Books {
    fn default() -> Self {
        Self {
            daily: true,
            payout_business_days: 2,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CashReceipts {
    /// The route that issues them.
    pub route: String,
    /// In won. From this amount a buyer who gives no number gets one all the same.
    #[serde(
        default = "super::default::<DUTY_FROM_WON>",
        deserialize_with = "super::load::number"
    )]
    pub from_amount: u32,
}
