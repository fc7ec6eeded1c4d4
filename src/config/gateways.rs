//! The settings for the gateways, and the merchant's contracts behind them.

use std::collections::HashMap;

use serde::Deserialize;
use url::Url;

use super::load::number;
use super::{Config, default};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::secret::Secret;
use crate::domain::tax::Tax;
use crate::domain::text_enum::text_enum;

pub(crate) const PORTONE_API_URL: &str = "https://api.portone.io";
pub(crate) const PORTONE_V1_API_URL: &str = "https://api.iamport.kr";
pub(crate) const TOSS_API_URL: &str = "https://api.tosspayments.com";
/// Not `toss`, which is the natural name for PortOne's Toss channel.
pub(crate) const TOSS_ROUTE: &str = "toss_direct";
/// PortOne waits 30 s for a webhook's answer.
const PORTONE_ANSWER_WITHIN_MS: u32 = 20_000;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PortOne {
    /// [`PORTONE_API_URL`] if left out.
    pub api_url: Option<Url>,
    pub api_secret: Secret,
    pub store_id: String,
    pub webhook_secrets: Vec<Secret>,
    pub channels: Vec<Channel>,
    /// PortOne asks for at least 60 s.
    #[serde(default = "default::<65_000>", deserialize_with = "number")]
    pub timeout_ms: u32,
    #[serde(
        default = "default::<PORTONE_ANSWER_WITHIN_MS>",
        deserialize_with = "number"
    )]
    pub answer_within_ms: u32,
    /// Every payment is an inquiry, so at 300 ms each this allows 1,700 a second.
    #[serde(default = "default::<512>", deserialize_with = "number")]
    pub max_concurrency: u32,
}

/// One merchant id at a PG, as PortOne's console has it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    pub name: String,
    pub key: String,
    pub pg: Option<Pg>,
    #[serde(rename = "use", default = "both_uses")]
    pub used_for: ChannelUse,
    pub tax: Option<Tax>,
    /// Without it, those that the PG gives every merchant.
    pub methods: Option<Vec<Method>>,
    /// In won. The PG's own minimum holds too.
    #[serde(default = "default::<100>", deserialize_with = "number")]
    pub min_amount: u32,
    /// The `categoryType` and `categoryId` that Naver Pay has assigned to what is sold.
    #[serde(default = "naver_s_other_category")]
    pub naver_category: [String; 2],
}

text_enum! {
    /// A payment company behind PortOne.
    pub(crate) enum Pg {
        Inicis = "inicis",
        Kcp = "kcp",
        Toss = "toss",
        Nice = "nice",
        Smartro = "smartro",
        Ksnet = "ksnet",
        Kpn = "kpn",
        KakaoPay = "kakaopay",
        NaverPay = "naverpay",
        TossPay = "tosspay",
    }
}

text_enum! {
    /// Most PGs give recurring billing a merchant id of its own.
    pub(crate) enum ChannelUse {
        Payments = "payments",
        Subscriptions = "subscriptions",
        Both = "both",
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PortOneV1 {
    /// [`PORTONE_V1_API_URL`] if left out.
    pub api_url: Option<Url>,
    pub api_key: Secret,
    pub api_secret: Secret,
    #[serde(default = "default::<65_000>", deserialize_with = "number")]
    pub timeout_ms: u32,
    #[serde(default = "default::<64>", deserialize_with = "number")]
    pub max_concurrency: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Toss {
    /// [`TOSS_API_URL`] if left out.
    pub api_url: Option<Url>,
    pub secret_key: Secret,
    pub client_key: String,
    /// The same account's `sk` key. Whether a widget's key may list transactions is unconfirmed.
    pub api_secret_key: Option<Secret>,
    pub tax: Option<Tax>,
    #[serde(default = "every_method")]
    pub methods: Vec<Method>,
    #[serde(default = "default::<65_000>", deserialize_with = "number")]
    pub timeout_ms: u32,
    /// Toss waits 10 s for a webhook's answer.
    #[serde(default = "default::<8_000>", deserialize_with = "number")]
    pub answer_within_ms: u32,
    #[serde(default = "default::<64>", deserialize_with = "number")]
    pub max_concurrency: u32,
}

impl Toss {
    /// Whether the keys are the payment widget's, and not the old window's.
    pub(crate) fn is_widget(&self) -> bool {
        self.client_key.split('_').nth(1) == Some("gck")
    }
}

impl Config {
    /// The widget's keys cannot charge a billing key.
    pub(crate) fn toss_for_billing(&self) -> Option<&Toss> {
        let shared = self.toss.as_ref().filter(|toss| !toss.is_widget());
        self.toss_billing.as_ref().or(shared)
    }

    /// How long a request that involves `gateway` may take before it is answered anyway.
    pub(crate) fn answer_within_ms(&self, gateway: GatewayApi) -> u32 {
        let configured = match gateway {
            GatewayApi::PortOne | GatewayApi::PortOneV1 => self
                .portone
                .as_ref()
                .map(|portone| portone.answer_within_ms),
            GatewayApi::Bank => None,
            GatewayApi::Toss => self.toss.as_ref().map(|toss| toss.answer_within_ms),
            GatewayApi::TossBilling => self.toss_for_billing().map(|toss| toss.answer_within_ms),
        };
        configured.unwrap_or(PORTONE_ANSWER_WITHIN_MS)
    }

    /// The tax contracts that are configured, by route and by the API that reaches it. Routes that
    /// take no new orders are here too, since their billing keys are still charged.
    pub(crate) fn tax_contracts(&self) -> HashMap<(String, GatewayApi), Tax> {
        let channels = self.portone.iter().flat_map(|portone| &portone.channels);
        let at_toss = [
            (GatewayApi::Toss, self.toss.as_ref()),
            (GatewayApi::TossBilling, self.toss_for_billing()),
        ];
        channels
            .map(|channel| (channel.name.as_str(), GatewayApi::PortOne, channel.tax))
            .chain(at_toss.map(|(api, toss)| (TOSS_ROUTE, api, toss.and_then(|toss| toss.tax))))
            .filter_map(|(route, api, tax)| Some(((route.to_owned(), api), tax?)))
            .collect()
    }

    /// The route that issues cash receipts, and its API. `None` unless it is one of ours.
    pub(crate) fn cash_receipt_route(&self) -> Option<(&str, GatewayApi)> {
        let route = self.cash_receipts.as_ref()?.route.as_str();
        let mut channels = self.portone.iter().flat_map(|portone| &portone.channels);
        if channels.any(|channel| channel.name == route) {
            return Some((route, GatewayApi::PortOne));
        }
        (route == TOSS_ROUTE && self.toss.is_some()).then_some((route, GatewayApi::Toss))
    }
}

const fn both_uses() -> ChannelUse {
    ChannelUse::Both
}

fn naver_s_other_category() -> [String; 2] {
    ["ETC", "ETC"].map(str::to_owned)
}

fn every_method() -> Vec<Method> {
    Method::OFFERED.to_vec()
}
