//! A channel is one merchant id at one PG. Its key spells out its PG, its use and its tax contract:
//! `channel-key-PG[-billing][-taxable|-tax-free]`.

use serde_json::{Value, json};

use super::pgs::{PGS, Pg};
use super::refusal;
use crate::sandbox::calls::Reply;
use crate::sandbox::tax::TaxContract;

pub(super) const DEFAULT_FOR_PAYMENTS: &str = "channel-key-inicis";
pub(super) const DEFAULT_FOR_KEYS: &str = "channel-key-inicis-billing";
const KEY_PREFIX: &str = "channel-key-";
/// The channels of the printed configuration.
const PRINTED: [&str; 9] = [
    "inicis",
    "inicis-billing",
    "kcp",
    "kcp-billing",
    "kakaopay",
    "kakaopay-billing",
    "naverpay",
    "tosspay",
    "tosspay-billing",
];

#[derive(Clone)]
pub(super) struct Channel {
    pub pg: &'static Pg,
    pub usage: Usage,
    pub tax: TaxContract,
    /// The key without its prefix.
    name: String,
    live: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Payments,
    Subscriptions,
    Both,
}

impl Channel {
    pub(super) fn find(key: &str, live: bool) -> Result<Self, Reply> {
        key.strip_prefix(KEY_PREFIX)
            .and_then(|name| Self::named(name, live))
            .ok_or_else(|| refusal(404, "CHANNEL_NOT_FOUND"))
    }

    fn named(name: &str, live: bool) -> Option<Self> {
        let (rest, tax) = [
            ("-taxable", TaxContract::Taxable),
            ("-tax-free", TaxContract::TaxFree),
        ]
        .into_iter()
        .find_map(|(suffix, tax)| Some((name.strip_suffix(suffix)?, tax)))
        .unwrap_or((name, TaxContract::Mixed));
        let billing_pg = rest.strip_suffix("-billing");
        let pg_name = billing_pg.unwrap_or(rest);
        let pg = PGS.iter().find(|pg| pg.name == pg_name)?;
        let usage = match billing_pg {
            Some(_) => Usage::Subscriptions,
            None if pg.one_id_serves_both => Usage::Both,
            None => Usage::Payments,
        };
        Some(Self {
            pg,
            usage,
            tax,
            name: name.to_owned(),
            live,
        })
    }

    pub(super) fn json(&self) -> Value {
        json!({
            "type": if self.live { "LIVE" } else { "TEST" },
            "key": format!("{KEY_PREFIX}{}", self.name),
            "name": self.name,
            "pgProvider": self.pg.provider,
            "pgMerchantId": "sandbox",
        })
    }
}

/// The items of the configuration's `channels`, one a line.
pub(super) fn configuration() -> String {
    let line = |channel: Channel| {
        let (name, pg) = (channel.name, channel.pg.name);
        let usage = match channel.usage {
            Usage::Payments => "payments",
            Usage::Subscriptions => "subscriptions",
            Usage::Both => "both",
        };
        format!(
            "  {{ name = \"{name}\", key = \"{KEY_PREFIX}{name}\", pg = \"{pg}\", use = \"{usage}\", tax = \"mixed\" }},\n"
        )
    };
    PRINTED
        .iter()
        .filter_map(|name| Channel::named(name, false))
        .map(line)
        .collect()
}
