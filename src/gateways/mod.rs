//! What hanbeon needs of a payment gateway. No gateway's JSON leaves this module, except the
//! opaque `checkout` that is meant for its own browser SDK.

mod breaker;
pub(crate) mod capabilities;
pub(crate) mod cash_receipts;
mod error;
mod order_name;
mod outcome;
pub(crate) mod portone;
pub(crate) mod portone_v1;
mod route;
mod routing;
mod sale;
mod streak;
pub(crate) mod toss;
mod transport;

pub(crate) use breaker::{BreakerState, Call};
pub(crate) use outcome::{Blame, GatewayError, Health, Outcome, Refusal};
pub(crate) use route::{Route, Wanted};
pub(crate) use routing::{Choice, NoRoute};
pub(crate) use sale::{Buyer, Sale};

use async_trait::async_trait;

use self::cash_receipts::CashReceipts;
use self::portone_v1::PortOneV1;
use self::routing::Routes;
use self::toss::Toss;
use self::toss::payouts::Payouts;
use crate::config::{Config, ConfigError};
use crate::domain::bank::BankAccount;
use crate::domain::calendar::Timestamp;
use crate::domain::contact::BuyerDetail;
use crate::domain::ids::OrderId;
use crate::domain::line::Line;
use crate::domain::money::Money;
use crate::domain::payment::{GatewayApi, Method, Provider};
use crate::domain::refund::RefundCause;
use crate::domain::report::{CancelState, Report};
use crate::domain::secret::Secret;
use portone::PortOne;

/// Takes a list a page at a time. If nobody is listening any more, the run has failed elsewhere.
pub(crate) type Sink = tokio::sync::mpsc::Sender<Vec<Line>>;

#[async_trait]
pub(crate) trait Gateway: Send + Sync {
    /// The argument for the gateway's browser SDK.
    fn checkout(&self, sale: &Sale<'_>) -> serde_json::Value;

    /// The buyer's details without which the PG behind `route` would refuse a payment in its
    /// window, or with `for_key` a billing key and its charges.
    fn missing_details(
        &self,
        route: Option<&str>,
        buyer: &Buyer,
        for_key: bool,
    ) -> Vec<BuyerDetail>;

    /// Whether its bulkhead has room for one more call.
    fn check_room(&self) -> Result<(), GatewayError>;

    /// Everything that the gateway knows under this order id. `known` are transactions that must
    /// not be missed, for a gateway that shows only an order's latest.
    async fn inquire(&self, order_id: &str, known: &[String]) -> Result<Vec<Report>, GatewayError>;

    /// Sends every line of `span` that moved money to `sink`, or fails.
    async fn list(&self, span: std::ops::Range<Timestamp>, sink: Sink) -> Result<(), GatewayError>;

    async fn cancel(&self, request: &CancelRequest<'_>) -> Outcome<Accepted>;

    /// Closes an unpaid virtual account, so that nobody pays into it.
    async fn close_account(&self, order_id: &OrderId, account: &Report) -> Outcome<()>;
}

/// A gateway that takes no money until the merchant's server confirms.
#[async_trait]
pub(crate) trait Confirming: Send + Sync {
    /// The payment, and the order id that it was made under. `None` if the gateway does not show it.
    async fn inspect_payment(
        &self,
        transaction_id: &str,
    ) -> Result<Option<(String, Report)>, GatewayError>;

    /// Safe to repeat: the gateway confirms a payment at most once.
    async fn confirm(&self, order_id: &OrderId, transaction_id: &str, amount: Money)
    -> Outcome<()>;
}

/// A gateway that charges billing keys.
#[async_trait]
pub(crate) trait Billing: Send + Sync {
    /// Looks up, or has issued, the key behind the `token` that the browser was given.
    async fn accept_key(&self, token: &Secret, buyer: &Buyer) -> Outcome<KeyInfo>;

    /// Safe to repeat where the API [deduplicates](capabilities::Capabilities::deduplicates).
    async fn charge(&self, sale: &Sale<'_>, key: &BillingKey) -> Outcome<()>;

    async fn delete_key(&self, key: &BillingKey) -> Outcome<()>;
}

/// A gateway that makes a charge at a later time.
#[async_trait]
pub(crate) trait Scheduling: Send + Sync {
    /// Gives the schedule's id. `Unknown` if the order id is taken, by a schedule or a payment.
    async fn schedule(&self, sale: &Sale<'_>, key: &Secret, at: Timestamp) -> Outcome<String>;

    async fn get_schedule(&self, schedule_id: &str) -> Result<Option<Schedule>, GatewayError>;

    /// The schedules that are due within `due`: all, or those of a `key` or of an order.
    async fn find_schedules(
        &self,
        order_id: Option<&OrderId>,
        key: Option<&Secret>,
        due: std::ops::Range<Timestamp>,
    ) -> Result<Vec<Schedule>, GatewayError>;

    async fn revoke_schedule(&self, schedule_id: &str) -> Outcome<()>;
}

pub(crate) struct CancelRequest<'a> {
    pub order_id: &'a str,
    /// A fresh report of the payment. The cancel is conditional on its balance.
    pub payment: &'a Report,
    pub amount: i64,
    pub tax_free_amount: i64,
    pub cause: RefundCause,
    /// Why, in the words of whoever asked for it.
    pub reason: &'a str,
    /// Names this attempt. It is the idempotency key, and stands in the reason that is sent.
    pub tag: String,
    /// Where a virtual account's money goes back to.
    pub account: Option<BankAccount>,
    pub buyer: Buyer,
}

impl CancelRequest<'_> {
    /// A reason that says no more than an inquiry needs, to tell this cancel from any other.
    fn tagged_reason(&self) -> String {
        format!("환불 {}", self.tag)
    }
}

/// A cancel that the gateway has put on record, which does not mean that it succeeded.
pub(crate) struct Accepted {
    pub cancel_id: String,
    pub state: CancelState,
}

pub(crate) struct BillingKey {
    pub key: Secret,
    /// What the customer was called when it was issued, for a gateway that asks again.
    pub customer_key: Option<String>,
}

/// What a webhook is about.
#[derive(Debug)]
pub(crate) enum News {
    Payment(String),
    /// The buyer disputes that payment.
    Dispute(String),
    KeyDeleted(Secret),
    /// A billing key was issued, or its card was changed.
    KeyChanged(Secret),
    Nothing,
}

pub(crate) struct KeyInfo {
    pub key: Secret,
    pub customer_key: Option<String>,
    pub customer_id: Option<String>,
    pub own_store: bool,
    pub live: bool,
    pub route: Option<String>,
    /// The PG that issued it, by the gateway's name for it.
    pub pg: Option<String>,
    /// What its window was opened under and when it was issued, if the buyer's browser may never
    /// bring the key to us.
    pub unattended_issue: Option<(String, Timestamp)>,
    pub method: Method,
    pub brand: Option<String>,
    pub masked_number: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Schedule {
    pub id: String,
    pub payment_id: String,
    pub at: Timestamp,
    /// `None` if it cannot be read.
    pub amount: Option<i64>,
    pub state: ScheduleState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScheduleState {
    Waiting,
    /// Running or paid: the payment tells the rest.
    Started,
    Failed,
    Revoked,
}

pub(crate) struct Gateways {
    portone: Option<PortOne>,
    portone_v1: Option<PortOneV1>,
    toss: Option<Toss>,
    toss_billing: Option<Toss>,
    /// Whether billing is a merchant account of its own.
    bills_apart: bool,
    payouts: Option<Payouts>,
    pub routes: Routes,
}

impl Gateways {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let notice_url = config.public("/webhooks/portone");
        Ok(Self {
            portone: config
                .portone
                .as_ref()
                .map(|portone| PortOne::new(portone, notice_url))
                .transpose()?,
            portone_v1: config
                .portone_v1
                .as_ref()
                .map(|v1| PortOneV1::new(v1, config.public("/webhooks/portone-v1")))
                .transpose()?,
            toss: config
                .toss
                .as_ref()
                .map(|toss| Toss::new(GatewayApi::Toss, toss, config.is_live()))
                .transpose()?,
            toss_billing: config
                .toss_for_billing()
                .map(|toss| Toss::new(GatewayApi::TossBilling, toss, config.is_live()))
                .transpose()?,
            bills_apart: config.toss_billing.is_some(),
            payouts: config.toss_payouts.as_ref().map(Payouts::new).transpose()?,
            routes: Routes::new(config)?,
        })
    }

    pub(crate) fn portone(&self) -> Result<&PortOne, GatewayError> {
        self.portone
            .as_ref()
            .ok_or(GatewayError::NotConfigured(GatewayApi::PortOne))
    }

    pub(crate) fn portone_v1(&self) -> Result<&PortOneV1, GatewayError> {
        self.portone_v1
            .as_ref()
            .ok_or(GatewayError::NotConfigured(GatewayApi::PortOneV1))
    }

    fn toss(&self, api: GatewayApi) -> Result<&Toss, GatewayError> {
        let client = if api == GatewayApi::Toss {
            &self.toss
        } else {
            &self.toss_billing
        };
        client.as_ref().ok_or(GatewayError::NotConfigured(api))
    }

    pub(crate) fn get(&self, api: GatewayApi) -> Result<&dyn Gateway, GatewayError> {
        Ok(match api {
            GatewayApi::PortOne => self.portone()?,
            GatewayApi::PortOneV1 => self.portone_v1()?,
            GatewayApi::Toss | GatewayApi::TossBilling => self.toss(api)?,
            GatewayApi::Bank => return Err(GatewayError::NotConfigured(api)),
        })
    }

    /// One API for each set of books that a gateway keeps for us.
    pub(crate) fn accounts(&self) -> Vec<GatewayApi> {
        let is_apart = |&api: &GatewayApi| {
            self.get(api).is_ok() && (api != GatewayApi::TossBilling || self.bills_apart)
        };
        GatewayApi::ALL.iter().copied().filter(is_apart).collect()
    }

    /// Under a payouts contract, Toss keeps what it settles as the balance that it pays sellers from. A
    /// billing contract of its own, which `source` may name, still settles into the bank.
    pub(crate) fn keeps_for_payouts(&self, provider: Provider, source: &str) -> bool {
        provider == Provider::Toss
            && self.payouts.is_some()
            && source != GatewayApi::TossBilling.as_str()
    }

    /// The APIs whose payments are in that account's lists.
    pub(crate) fn listed_by(&self, account: GatewayApi) -> Vec<GatewayApi> {
        let bills_too = account == GatewayApi::Toss && !self.bills_apart;
        [account]
            .into_iter()
            .chain(bills_too.then_some(GatewayApi::TossBilling))
            .collect()
    }

    /// If that account lists its deposits and fees.
    pub(crate) fn depositing(&self, account: GatewayApi) -> Option<&Toss> {
        self.toss(account)
            .ok()
            .filter(|_| capabilities::of(account).lists_deposits)
    }

    pub(crate) fn cash_receipts(&self, api: GatewayApi) -> Result<&dyn CashReceipts, GatewayError> {
        match api {
            GatewayApi::PortOne => Ok(self.portone()?),
            GatewayApi::Toss => Ok(self.toss(api)?),
            GatewayApi::PortOneV1 | GatewayApi::TossBilling | GatewayApi::Bank => {
                Err(GatewayError::NotConfigured(api))
            }
        }
    }

    pub(crate) fn payouts(&self) -> Result<&Payouts, GatewayError> {
        self.payouts.as_ref().ok_or(GatewayError::NoPayouts)
    }

    pub(crate) fn billing(&self, api: GatewayApi) -> Result<&dyn Billing, GatewayError> {
        Ok(match api {
            GatewayApi::PortOne => self.portone()?,
            GatewayApi::PortOneV1 => self.portone_v1()?,
            GatewayApi::Toss | GatewayApi::TossBilling => self.toss(GatewayApi::TossBilling)?,
            GatewayApi::Bank => return Err(GatewayError::NotConfigured(api)),
        })
    }

    pub(crate) fn scheduling(&self, api: GatewayApi) -> Result<&dyn Scheduling, GatewayError> {
        match api {
            GatewayApi::PortOne => Ok(self.portone()?),
            GatewayApi::PortOneV1
            | GatewayApi::Toss
            | GatewayApi::TossBilling
            | GatewayApi::Bank => Err(GatewayError::NotConfigured(api)),
        }
    }

    /// `None` for a gateway that needs no confirm.
    pub(crate) fn confirming(
        &self,
        api: GatewayApi,
    ) -> Result<Option<&dyn Confirming>, GatewayError> {
        match api {
            GatewayApi::Toss => Ok(Some(self.toss(api)?)),
            GatewayApi::PortOne
            | GatewayApi::PortOneV1
            | GatewayApi::TossBilling
            | GatewayApi::Bank => Ok(None),
        }
    }
}
