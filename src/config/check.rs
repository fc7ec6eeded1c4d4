//! Limits on settings that their types do not express.

use std::collections::HashSet;

use url::Url;

use super::Channel;
use super::{
    ApiKey, Config, ConfigError, Mode, PortOne, PortOneV1, Solapi, TOSS_ROUTE, Toss, is_loopback,
};
use crate::domain::actor::{Actor, OPERATOR_PREFIX};
use crate::domain::ids::{PLAIN_ID, is_plain_id};
use crate::domain::secret::Secret;

const MIN_API_KEY_CHARS: usize = 24;
const MAX_EXPIRY_HOURS: u32 = 24 * 90;
/// A call must have ended before its order's answer deadline, or silence would be read as a no.
const MAX_TIMEOUT_MS: u32 = 120_000;

fn require(holds: bool, key: &str, problem: &str) -> Result<(), ConfigError> {
    if holds {
        Ok(())
    } else {
        Err(ConfigError::setting(key, problem))
    }
}

pub(super) fn check(config: &Config) -> Result<(), ConfigError> {
    origin("public_url", &config.public_url)?;
    config
        .pages
        .return_origins
        .iter()
        .try_for_each(|url| origin("pages.return_origins", url))?;
    config
        .sandbox
        .iter()
        .try_for_each(|sandbox| origin("sandbox.url", &sandbox.url))?;
    let is_link = |url: &Url| ["https", "http", "mailto", "tel"].contains(&url.scheme());
    require(
        config.pages.support_url.iter().all(is_link),
        "pages.support_url",
        "must be a web, mailto: or tel: address",
    )?;
    for (key, url) in [
        ("business.terms_url", &config.business.terms_url),
        ("business.privacy_url", &config.business.privacy_url),
    ] {
        let is_page = |url: &Url| ["https", "http"].contains(&url.scheme());
        require(url.iter().all(is_page), key, "must be a web address")?;
    }
    require(
        config.cash_receipts.is_none() || config.cash_receipt_route().is_some(),
        "cash_receipts.route",
        &format!("must name a PortOne channel, or {TOSS_ROUTE}"),
    )?;
    require(
        config.console.session_minutes <= 7 * 24 * 60,
        "console.session_minutes",
        "must be at most 10080",
    )?;
    let database = config.database_url.expose();
    require(
        ["sqlite://", "postgres://", "postgresql://"]
            .iter()
            .any(|scheme| database.starts_with(scheme)),
        "database_url",
        "must start with sqlite:// or postgres://",
    )?;
    require(
        !database.contains(":memory:") && database != "sqlite://",
        "database_url",
        "must name a file",
    )?;
    require(
        config.order_expiry_hours <= MAX_EXPIRY_HOURS,
        "order_expiry_hours",
        "must be at most 2160",
    )?;
    require(
        config.batch_linger_ms <= 500,
        "batch_linger_ms",
        "must be at most 500",
    )?;
    // A request that is repeated after its answer has gone would be done again.
    require(
        config
            .retention_days
            .is_none_or(|days| (90..=36_500).contains(&days)),
        "retention_days",
        "must be from 90 to 36500",
    )?;
    require(
        config
            .legacy_payment_prefixes
            .iter()
            .all(|prefix| !prefix.is_empty()),
        "legacy_payment_prefixes",
        "must not have an empty prefix, which would hide every stranger's payment",
    )?;
    api_keys(&config.api_keys)?;
    config.portone.iter().try_for_each(portone)?;
    config.portone_v1.iter().try_for_each(portone_v1)?;
    config
        .toss
        .iter()
        .try_for_each(|settings| toss("toss", settings, config.mode))?;
    config
        .toss_billing
        .iter()
        .try_for_each(|settings| toss("toss_billing", settings, config.mode))?;
    require(
        config.dunning.retry_every_hours <= MAX_EXPIRY_HOURS,
        "dunning.retry_every_hours",
        "must be at most 2160",
    )?;
    require(
        config.notices.quiet_from_hour < 24,
        "notices.quiet_from_hour",
        "must be 0 to 23",
    )?;
    require(
        config.notices.quiet_until_hour < 24,
        "notices.quiet_until_hour",
        "must be 0 to 23",
    )?;
    require(
        config.books.payout_business_days <= 60,
        "books.payout_business_days",
        "must be at most 60",
    )?;
    let mut names = HashSet::new();
    for (at, endpoint) in config.event_endpoints.iter().enumerate() {
        let usable = is_plain_id(&endpoint.name) && names.insert(&endpoint.name);
        require(
            usable,
            &format!("event_endpoints[{at}].name"),
            &format!("must be unique, and {PLAIN_ID}"),
        )?;
    }
    if let Some(payouts) = &config.toss_payouts {
        base_url("toss_payouts.api_url", payouts.api_url.as_ref())?;
        let prefix = format!("{}_sk_", config.mode);
        require(
            payouts.secret_key.expose().starts_with(&prefix),
            "toss_payouts.secret_key",
            &format!("must start with {prefix}"),
        )?;
    }
    config.solapi.iter().try_for_each(solapi)
}

fn portone_v1(v1: &PortOneV1) -> Result<(), ConfigError> {
    base_url("portone_v1.api_url", v1.api_url.as_ref())?;
    token("portone_v1.api_key", v1.api_key.expose())?;
    token("portone_v1.api_secret", v1.api_secret.expose())?;
    timeout("portone_v1", v1.timeout_ms)
}

fn solapi(solapi: &Solapi) -> Result<(), ConfigError> {
    base_url("solapi.api_url", solapi.api_url.as_ref())?;
    token("solapi.api_key", solapi.api_key.expose())?;
    token("solapi.api_secret", solapi.api_secret.expose())?;
    let digits = !solapi.from.is_empty() && solapi.from.bytes().all(|byte| byte.is_ascii_digit());
    require(digits, "solapi.from", "must be digits alone")?;
    require(
        solapi.templates.is_empty() || solapi.kakao_channel.is_some(),
        "solapi.kakao_channel",
        "is required with `templates`",
    )
}

fn toss(table: &str, toss: &Toss, mode: Mode) -> Result<(), ConfigError> {
    base_url(&format!("{table}.api_url"), toss.api_url.as_ref())?;
    let is_widget = toss.is_widget() && table == "toss";
    let (secret, client) = if is_widget {
        ("gsk", "gck")
    } else {
        ("sk", "ck")
    };
    let keys = [
        ("client_key", Some(toss.client_key.as_str()), client),
        ("secret_key", Some(toss.secret_key.expose()), secret),
        (
            "api_secret_key",
            toss.api_secret_key.as_ref().map(Secret::expose),
            "sk",
        ),
    ];
    // Nothing in Toss's answers tells test money from live: only the key does.
    for (name, text, kind) in keys {
        let Some(text) = text else { continue };
        let (key, prefix) = (format!("{table}.{name}"), format!("{mode}_{kind}_"));
        token(&key, text)?;
        require(
            text.starts_with(&prefix),
            &key,
            &format!(
                "must start with {prefix} in {mode} mode. The widget's pair is gck and gsk; billing and the old window take ck and sk"
            ),
        )?;
    }
    timeout(table, toss.timeout_ms)
}

fn api_keys(keys: &[ApiKey]) -> Result<(), ConfigError> {
    require(!keys.is_empty(), "api_keys", "needs at least one key")?;
    let mut secrets = HashSet::new();
    for (at, ApiKey { name, key, .. }) in keys.iter().enumerate() {
        let name_at = format!("api_keys[{at}].name");
        let key_at = format!("api_keys[{at}].key");
        let key = key.expose();
        require(is_plain_id(name), &name_at, &format!("must be {PLAIN_ID}"))?;
        let reserved = [Actor::System, Actor::Buyer, Actor::CommandLine]
            .iter()
            .any(|actor| actor.name() == name);
        require(
            !reserved && !name.starts_with(OPERATOR_PREFIX),
            &name_at,
            "is a name that timelines use already",
        )?;
        let sendable =
            key.len() >= MIN_API_KEY_CHARS && key.bytes().all(|byte| byte.is_ascii_graphic());
        require(
            sendable,
            &key_at,
            "must be at least 24 ASCII characters, without spaces",
        )?;
        require(
            secrets.insert(key),
            &key_at,
            "is the same as an earlier key",
        )?;
    }
    Ok(())
}

fn portone(portone: &PortOne) -> Result<(), ConfigError> {
    base_url("portone.api_url", portone.api_url.as_ref())?;
    token("portone.api_secret", portone.api_secret.expose())?;
    token("portone.store_id", &portone.store_id)?;
    timeout("portone", portone.timeout_ms)?;
    require(
        !portone.channels.is_empty(),
        "portone.channels",
        "needs at least one channel",
    )?;
    let mut names = HashSet::new();
    for (at, channel) in portone.channels.iter().enumerate() {
        let name_at = format!("portone.channels[{at}].name");
        require(
            is_plain_id(&channel.name),
            &name_at,
            &format!("must be {PLAIN_ID}"),
        )?;
        require(
            names.insert(&channel.name),
            &name_at,
            "is the name of an earlier channel",
        )?;
        require(
            channel.name != TOSS_ROUTE,
            &name_at,
            "is the name of the route to Toss itself",
        )?;
        let key_at = format!("portone.channels[{at}].key");
        token(&key_at, &channel.key)?;
        let contradicts = |other: &Channel| {
            other.key == channel.key && (other.pg, other.tax) != (channel.pg, channel.tax)
        };
        require(
            !portone.channels.iter().any(contradicts),
            &key_at,
            "is also another channel's, with another `pg` or `tax`. One key is one merchant id",
        )?;
    }
    Ok(())
}

fn timeout(table: &str, timeout_ms: u32) -> Result<(), ConfigError> {
    require(
        timeout_ms <= MAX_TIMEOUT_MS,
        &format!("{table}.timeout_ms"),
        &format!("must be at most {MAX_TIMEOUT_MS}"),
    )
}

/// Catches a placeholder, or a space that was pasted along with a credential.
fn token(key: &str, text: &str) -> Result<(), ConfigError> {
    let clean = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    require(
        clean,
        key,
        "must be ASCII without spaces, as the gateway's console shows it",
    )
}

fn origin(key: &str, url: &Url) -> Result<(), ConfigError> {
    base_url(key, Some(url))?;
    require(
        url.path() == "/",
        key,
        "must have no path, such as https://pay.example.com",
    )
}

fn base_url(key: &str, url: Option<&Url>) -> Result<(), ConfigError> {
    let Some(url) = url else { return Ok(()) };
    web_address(url).map_err(|problem| ConfigError::setting(key, problem))?;
    require(
        url.query().is_none() && url.fragment().is_none(),
        key,
        "must have no ? or # part",
    )
}

pub(super) fn web_address(url: &Url) -> Result<(), &'static str> {
    match url.scheme() {
        "https" => Ok(()),
        "http" if is_loopback(url) => Ok(()),
        _ => Err("must start with https://, or with http:// for a loopback address"),
    }
}
