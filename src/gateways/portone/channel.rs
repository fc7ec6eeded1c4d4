//! A channel's contract and its PG's rules together: what the channel can do, and the form in
//! which it is told of a buyer and of tax.

use super::pg::{CustomerId, PgRules, Quirk};
use super::{API, PortOne};
use crate::config::{Channel, ChannelUse, ConfigError};
use crate::domain::contact::BuyerDetail;
use crate::domain::money::Currency;
use crate::domain::payment::Method;
use crate::domain::tax::Tax;
use crate::gateways::route::{Route, Terms};
use crate::gateways::sale::SHORT_ID_CHARS;
use crate::gateways::{Buyer, Sale};

const SHORT_NAME_BYTES: usize = 30;

/// The route that the channel at position `at` in the configuration makes.
pub(in crate::gateways) fn route(at: usize, channel: &Channel) -> Result<Route, ConfigError> {
    let rules = PgRules::of(channel.pg);
    let listed = channel.methods.as_deref();
    let sells = channel.used_for != ChannelUse::Subscriptions;
    let bills = match channel.used_for {
        ChannelUse::Payments => false,
        ChannelUse::Subscriptions => true,
        ChannelUse::Both => !rules.has(Quirk::KeysUnconfirmed),
    };
    let by_contract = rules.contract_methods.iter().filter(|_| listed.is_some());
    let payments = rules.methods.iter().chain(by_contract).filter(|_| sells);
    let keys = rules.key_methods.iter().filter(|_| bills);
    let terms: Vec<_> = (payments.map(|&method| (method, false)))
        .chain(keys.map(|&method| (method, true)))
        .filter(|(method, _)| listed.is_none_or(|listed| listed.contains(method)))
        .filter_map(|(method, recurring)| terms(channel, method, recurring))
        .collect();
    let lacks = |&&method: &&Method| terms.iter().all(|terms| terms.method != method);
    match channel
        .pg
        .zip(listed.unwrap_or_default().iter().find(lacks))
    {
        Some((pg, method)) => Err(ConfigError::setting(
            format!("portone.channels[{at}].methods"),
            format!(
                "has {method}, which hanbeon cannot take at {pg} with `use = \"{}\"`",
                channel.used_for
            ),
        )),
        None => Ok(Route::new(&channel.name, API.provider(), terms)),
    }
}

/// `None` if the PG cannot take this method under the channel's tax contract.
fn terms(channel: &Channel, method: Method, recurring: bool) -> Option<Terms> {
    let rules = PgRules::of(channel.pg);
    let only_taxable = method == Method::VirtualAccount && rules.has(Quirk::TaxableAccounts);
    let takes_cards =
        (channel.methods.as_ref()).is_none_or(|listed| listed.contains(&Method::Card));
    Some(Terms {
        method,
        recurring,
        api: API,
        tax: match channel.tax {
            Some(Tax::Exempt) if only_taxable => return None,
            _ if only_taxable => Some(Tax::Taxable),
            tax => tax,
        },
        currencies: if channel.pg.is_none() || (method == Method::Card && !recurring) {
            rules.card_currencies
        } else {
            &[Currency::KRW]
        },
        min_won: channel.min_amount.max(rules.min_won),
        fixes_installments: rules.fixed_installments.contains(&method),
        shares_window: false,
        // Most PGs that take cards issue no wallet's keys.
        on_request: channel.pg.is_none() && recurring && method != Method::Card && takes_cards,
    })
}

/// The rules that one request goes by.
pub(super) struct Contract<'a> {
    /// `None` for a billing key whose channel is no longer configured.
    pub channel: Option<&'a Channel>,
    pub rules: &'static PgRules,
}

/// A buyer's details, in the forms that the PG takes.
pub(super) struct Customer<'a> {
    pub id: String,
    pub name: Option<&'a str>,
    pub phone: Option<&'a str>,
    pub email: Option<&'a str>,
}

impl PortOne {
    pub(super) fn contract(&self, route: Option<&str>) -> Contract<'_> {
        let channel = (self.channels.iter()).find(|channel| Some(channel.name.as_str()) == route);
        Contract {
            channel,
            rules: PgRules::of(channel.and_then(|channel| channel.pg)),
        }
    }

    /// The name of the channel that has this key. Two can share one; then it is the first's.
    pub(super) fn route_with(&self, key: Option<&str>) -> Option<String> {
        let channel = self
            .channels
            .iter()
            .find(|channel| Some(channel.key.as_str()) == key);
        channel.map(|channel| channel.name.clone())
    }
}

impl Contract<'_> {
    pub(super) fn customer<'a>(&self, buyer: &'a Buyer) -> Customer<'a> {
        let only = |text: &str, symbols: &str| {
            text.chars()
                .all(|c| c.is_ascii_alphanumeric() || symbols.contains(c))
        };
        let id = &buyer.id;
        let takes_id = match self.rules.customer_id {
            CustomerId::Any => true,
            CustomerId::Plain => (2..=50).contains(&id.len()) && only(id, "-_=.@"),
            CustomerId::Short => id.len() <= SHORT_ID_CHARS && only(id, ""),
        };
        let name_bytes = if self.rules.has(Quirk::ShortBuyerName) {
            SHORT_NAME_BYTES
        } else {
            usize::MAX
        };
        Customer {
            id: if takes_id {
                id.clone()
            } else {
                buyer.short_id()
            },
            name: buyer
                .name()
                .map(|name| name.split_at(name.floor_char_boundary(name_bytes)).0),
            phone: buyer.phone(),
            email: buyer.email(|_| true),
        }
    }

    /// What the PG needs and the buyer lacks, for a billing key or else for a payment in its window.
    pub(super) fn missing_details(&self, buyer: &Buyer, for_key: bool) -> Vec<BuyerDetail> {
        let customer = self.customer(buyer);
        let needs = if for_key {
            self.rules.key_needs
        } else {
            self.rules.payment_needs
        };
        let lacks = |detail: &BuyerDetail| match detail {
            BuyerDetail::Name => customer.name.is_none(),
            BuyerDetail::Phone => customer.phone.is_none(),
            BuyerDetail::Email => customer.email.is_none(),
        };
        needs.iter().copied().filter(lacks).collect()
    }

    /// The tax-free amount to send, if any. A mixed contract must always be told, zero too.
    pub(super) fn tax_free_amount(&self, sale: &Sale<'_>) -> Option<i64> {
        self.tax_free_to_send(sale.tax_free_amount)
    }

    pub(super) fn tax_free_to_send(&self, amount: i64) -> Option<i64> {
        let amount = Some(amount);
        match self.channel.and_then(|channel| channel.tax) {
            Some(Tax::Mixed) => amount,
            Some(_) if self.rules.has(Quirk::TaxFreeOnlyIfMixed) => None,
            Some(Tax::Taxable | Tax::Exempt) | None => amount.filter(|&amount| amount > 0),
        }
    }
}
