//! What each gateway can do. Code outside this folder asks here, and never goes by a gateway's name.
//!
//! Each gateway's row stands beside its client. No field has a default, so a new gateway cannot
//! inherit an answer that would be unsafe for it.

use super::{portone, portone_v1, toss};
use crate::domain::money::Currency;
use crate::domain::payment::GatewayApi;

pub(crate) struct Capabilities {
    /// Whether it can be asked about a payment, and cancel one.
    pub answers: bool,
    /// Whether a request for money can be sent again without being taken twice.
    pub deduplicates: bool,
    pub window: Window,
    /// The script that opens its window.
    pub sdk_url: Option<&'static str>,
    pub keys: Keys,
    pub schedules: Schedules,
    /// What it can charge. A PG behind it may take fewer.
    pub currencies: &'static [Currency],
    /// Whether it lists what it has paid into the merchant's bank account, with the fees.
    pub lists_deposits: bool,
    /// Whether another gateway may take payments through the same merchant account. Those then show
    /// in this one's webhooks and lists, and are still the other's to report.
    pub shares_account: bool,
}

/// What becomes of a payment in the gateway's window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Window {
    /// The money is taken there, whether or not the buyer comes back.
    TakesMoney,
    /// Nothing is taken until our server confirms.
    NeedsConfirm,
    /// It has no window, or one that only registers cards.
    TakesNothing,
}

/// What can be learnt about a billing key that exists already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keys {
    /// It can be looked up, and names its customer.
    Owned,
    /// It can be looked up, but may name nobody, and its name can be guessed.
    Unowned,
    /// It cannot be looked up, and every charge must repeat the customer key that it was issued under.
    Opaque,
    /// The gateway charges no keys.
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schedules {
    /// We book each renewal there, and can list and revoke a key's schedules one by one.
    Booked,
    /// We book none. An old system's are listed for the whole store, and revoked by key.
    OnlyListed,
    None,
}

/// A transfer into the merchant's own account, which support records.
const BANK: Capabilities = Capabilities {
    answers: false,
    deduplicates: false,
    window: Window::TakesNothing,
    sdk_url: None,
    keys: Keys::None,
    schedules: Schedules::None,
    currencies: &Currency::SELLABLE,
    lists_deposits: false,
    shares_account: false,
};

pub(crate) const fn of(api: GatewayApi) -> &'static Capabilities {
    match api {
        GatewayApi::PortOne => &portone::CAPABILITIES,
        GatewayApi::PortOneV1 => &portone_v1::CAPABILITIES,
        GatewayApi::Toss => &toss::PAYMENT_CAPABILITIES,
        GatewayApi::TossBilling => &toss::BILLING_CAPABILITIES,
        GatewayApi::Bank => &BANK,
    }
}

/// The gateways of which `holds` is true.
pub(crate) fn all_that(holds: impl Fn(&Capabilities) -> bool) -> impl Iterator<Item = GatewayApi> {
    GatewayApi::ALL
        .iter()
        .copied()
        .filter(move |&api| holds(of(api)))
}
