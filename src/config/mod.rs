//! The settings. `docs/configuration.md` describes each one.

mod books;
mod check;
mod gateways;
mod load;
mod pages;
mod subscriptions;

use std::net::{Ipv4Addr, SocketAddr};

use load::{number, secret_url, some_number};
use serde::Deserialize;
use url::Url;

use crate::domain::language::Lang;
use crate::domain::secret::Secret;
use crate::domain::text_enum::text_enum;

pub(crate) use books::{Books, CashReceipts, Endpoint, Kafka, TossPayouts};
pub(crate) use gateways::{
    Channel, ChannelUse, PORTONE_API_URL, PORTONE_V1_API_URL, Pg, PortOne, PortOneV1, TOSS_API_URL,
    TOSS_ROUTE, Toss,
};
pub(crate) use load::ConfigError;
pub(crate) use pages::{Business, Console, Pages, Sandbox};
pub(crate) use subscriptions::{Dunning, Notices, OptionalNotice, SOLAPI_API_URL, Solapi};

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
    /// How long a payment waits for others to share its commit.
    #[serde(default, deserialize_with = "load::whole_number")]
    pub batch_linger_ms: u32,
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
    /// How long a connection stays open between two requests.
    #[serde(default = "default::<75>", deserialize_with = "number")]
    pub idle_timeout_seconds: u32,
    /// Without it, everything is kept.
    #[serde(default, deserialize_with = "some_number")]
    pub retention_days: Option<u32>,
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
    #[serde(default)]
    pub business: Business,
    pub cash_receipts: Option<CashReceipts>,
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
        Read = "read" => ["조회", "reading"],
        Catalog = "catalog" => ["상품·쿠폰·판매자 변경", "the catalogue"],
        Orders = "orders" => ["주문·구독 변경", "orders and subscriptions"],
        Lessons = "lessons" => ["수업 기록", "lessons"],
        Refunds = "refunds" => ["환불", "refunds"],
        Finance = "finance" => ["장부·정산", "the books"],
        Support = "support" => ["고객 지원 처리", "a support action"],
        Operate = "operate" => ["운영", "operations"],
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Slack {
    #[serde(deserialize_with = "secret_url")]
    pub webhook_url: Secret,
    #[serde(default)]
    pub language: Lang,
}

impl Config {
    pub(crate) fn is_live(&self) -> bool {
        self.mode == Mode::Live
    }

    /// The names of the settings that buyers' pages should show, and that are not given.
    pub(crate) fn missing_business_details(&self) -> Vec<&'static str> {
        let (business, has) = (&self.business, |text: &Option<String>| {
            text.as_ref().is_some_and(|text| !text.trim().is_empty())
        });
        let details = [
            ("business_name", has(&self.business_name)),
            ("business.representative", has(&business.representative)),
            (
                "business.registration_number",
                has(&business.registration_number),
            ),
            ("business.address", has(&business.address)),
            ("business.phone", has(&business.phone)),
            ("business.email", has(&business.email)),
            ("business.terms_url", business.terms_url.is_some()),
            ("business.privacy_url", business.privacy_url.is_some()),
            ("pages.support_url", self.pages.support_url.is_some()),
        ];
        let missing = details.into_iter().filter(|(_, is_given)| !is_given);
        missing.map(|(name, _)| name).collect()
    }

    pub(crate) fn is_legacy(&self, payment_id: &str) -> bool {
        self.legacy_payment_prefixes
            .iter()
            .any(|prefix| payment_id.starts_with(prefix))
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

fn every_scope() -> Vec<Scope> {
    Scope::ALL.to_vec()
}
