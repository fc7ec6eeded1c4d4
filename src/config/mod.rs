//! The settings. `docs/configuration.md` describes each one.

mod billing;
mod books;
mod check;
mod load;
mod pages;

pub(crate) use pages::{Console, Pages, Sandbox};
use std::net::{Ipv4Addr, SocketAddr};

use load::{number, secret_url};
use serde::Deserialize;
use url::Url;

use crate::domain::payment::{Api, Method};
use crate::domain::secret::Secret;
use crate::domain::text_enum::text_enum;

pub(crate) use billing::{Dunning, Notices, OptionalNotice, SOLAPI_API_URL, Solapi};
pub(crate) use books::{Books, Endpoint, Kafka, TossPayouts};
pub(crate) use load::ConfigError;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(default = "loopback")]
    pub listen: SocketAddr,
    pub public_url: Url,
    pub mode: Mode,
    pub database_url: Secret,
    #[serde(default = "default::<16>", deserialize_with = "number")]
    pub database_connections: u32,
    pub redis_url: Option<Secret>,
    pub api_keys: Vec<ApiKey>,
    pub encryption_keys: Vec<Secret>,
    #[serde(default)]
    pub on_error: OnError,
    #[serde(default = "default::<24>", deserialize_with = "number")]
    pub order_expiry_hours: u32,
    /// A refund of an older payment waits for a person.
    #[serde(default = "default::<90>", deserialize_with = "number")]
    pub cancel_window_days: u32,
    /// The names of the routes that new orders take, in order of preference.
    pub routes: Option<Vec<String>>,
    /// Payment ids that begin with one of these are another system's.
    #[serde(default)]
    pub legacy_payment_prefixes: Vec<String>,
    pub portone: Option<PortOne>,
    pub portone_v1: Option<PortOneV1>,
    pub toss: Option<Toss>,
    /// For billing keys, if their merchant account is not that of `toss`.
    pub toss_billing: Option<Toss>,
    pub solapi: Option<Solapi>,
    pub toss_payouts: Option<TossPayouts>,
    #[serde(default)]
    pub books: Books,
    #[serde(default)]
    pub event_endpoints: Vec<Endpoint>,
    pub kafka: Option<Kafka>,
    #[serde(default)]
    pub dunning: Dunning,
    #[serde(default)]
    pub notices: Notices,
    /// What buyers know the merchant as.
    pub business_name: Option<String>,
    pub slack: Option<Slack>,
    #[serde(default)]
    pub pages: Pages,
    #[serde(default)]
    pub console: Console,
    pub sandbox: Option<Sandbox>,
}

text_enum! {
    pub(crate) enum Mode {
        Live = "live",
        Test = "test",
    }
}

/// What happens to a payment when granting it fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OnError {
    #[default]
    Refund,
    Hold,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApiKey {
    pub name: String,
    pub key: Secret,
    #[serde(default = "every_scope")]
    pub scopes: Vec<Scope>,
}

text_enum! {
    /// A group of routes that an API key may call.
    pub(crate) enum Scope {
        Read = "read",
        Catalog = "catalog",
        Orders = "orders",
        Lessons = "lessons",
        Refunds = "refunds",
        Finance = "finance",
        Support = "support",
        Operate = "operate",
    }
}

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

/// PortOne waits 30 s for a webhook's answer.
const PORTONE_ANSWER_WITHIN_MS: u32 = 20_000;
pub(crate) const PORTONE_API_URL: &str = "https://api.portone.io";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    pub name: String,
    pub key: String,
    #[serde(default = "every_method")]
    pub methods: Vec<Method>,
    /// In won.
    #[serde(default = "default::<100>", deserialize_with = "number")]
    pub min_amount: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Toss {
    /// [`TOSS_API_URL`] if left out.
    pub api_url: Option<Url>,
    pub secret_key: Secret,
    pub client_key: String,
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

pub(crate) const PORTONE_V1_API_URL: &str = "https://api.iamport.kr";
pub(crate) const TOSS_API_URL: &str = "https://api.tosspayments.com";
/// Not `toss`, which is the natural name for PortOne's Toss channel.
pub(crate) const TOSS_ROUTE: &str = "toss_direct";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Slack {
    #[serde(deserialize_with = "secret_url")]
    pub webhook_url: Secret,
}

impl Config {
    pub(crate) fn is_live(&self) -> bool {
        self.mode == Mode::Live
    }

    pub(crate) fn is_legacy(&self, payment_id: &str) -> bool {
        self.legacy_payment_prefixes
            .iter()
            .any(|prefix| payment_id.starts_with(prefix))
    }

    pub(crate) fn toss_for_billing(&self) -> Option<&Toss> {
        self.toss_billing.as_ref().or(self.toss.as_ref())
    }

    /// How long a request that involves `gateway` may take before it is answered anyway.
    pub(crate) fn answer_within_ms(&self, gateway: Api) -> u32 {
        let configured = match gateway {
            Api::PortOne | Api::PortOneV1 => self
                .portone
                .as_ref()
                .map(|portone| portone.answer_within_ms),
            Api::Bank => None,
            Api::Toss => self.toss.as_ref().map(|toss| toss.answer_within_ms),
            Api::TossBilling => self.toss_for_billing().map(|toss| toss.answer_within_ms),
        };
        configured.unwrap_or(PORTONE_ANSWER_WITHIN_MS)
    }

    /// Where the outside world reaches `path`, which starts with a slash.
    pub(crate) fn public(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

const fn default<const VALUE: u32>() -> u32 {
    VALUE
}

fn loopback() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 8080).into()
}

fn every_method() -> Vec<Method> {
    Method::OFFERED.to_vec()
}

fn every_scope() -> Vec<Scope> {
    Scope::ALL.to_vec()
}
