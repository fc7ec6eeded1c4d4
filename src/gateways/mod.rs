//! What hanbeon needs of a payment gateway. No gateway's JSON leaves this module, except the
//! opaque `checkout` that is meant for its own browser SDK.

pub(crate) mod portone;
mod transport;

use async_trait::async_trait;

use crate::config::{Config, ConfigError};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::money::Money;
use crate::domain::order::Failure;
use crate::domain::payment::{Method, Provider};
use crate::domain::report::{CancelState, Report};
use crate::domain::secret::Secret;
use portone::PortOne;

#[async_trait]
pub(crate) trait Gateway: Send + Sync {
    /// The argument for the gateway's browser SDK.
    fn checkout(&self, sale: &Sale<'_>) -> serde_json::Value;

    /// Everything that the gateway knows under this order id.
    async fn inquire(&self, order_id: &str) -> Result<Vec<Report>, GatewayError>;

    async fn cancel(&self, request: &CancelRequest<'_>) -> Outcome<Accepted>;

    /// Closes an unpaid virtual account, so that nobody pays into it.
    async fn close_account(&self, order_id: &OrderId) -> Outcome<()>;
}

/// A gateway that charges billing keys, at once or on a schedule.
#[async_trait]
pub(crate) trait Billing: Send + Sync {
    /// `None` if the gateway has no such key, or it was deleted.
    async fn inspect_key(&self, key: &Secret) -> Result<Option<KeyInfo>, GatewayError>;

    /// Safe to repeat: the gateway charges an order id at most once.
    async fn charge(&self, sale: &Sale<'_>, key: &Secret) -> Outcome<()>;

    /// Gives the schedule's id. `Unknown` if the order id is taken, by a schedule or a payment.
    async fn schedule(&self, sale: &Sale<'_>, key: &Secret, at: Timestamp) -> Outcome<String>;

    /// The order's schedule, if it is due within `due`.
    async fn find_schedule(
        &self,
        order_id: &OrderId,
        key: &Secret,
        due: std::ops::Range<Timestamp>,
    ) -> Result<Option<Schedule>, GatewayError>;

    async fn revoke_schedule(&self, schedule_id: &str) -> Outcome<()>;
}

/// The result of a call that changes something at a gateway.
#[must_use]
pub(crate) enum Outcome<T> {
    Done(T),
    /// This call did nothing.
    Refused(Refusal),
    /// It may have acted. Only an inquiry can tell.
    Unknown(GatewayError),
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub blame: Blame,
    /// The gateway's code and words.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The card, the bank or the payment's state.
    Declined,
    /// Our credentials, set-up or request.
    Ours,
}

impl Refusal {
    /// What the order says. Our own faults are for the operator to read, not the buyer.
    pub(crate) fn failure(&self) -> Failure {
        match self.blame {
            Blame::Declined => Failure::new("declined", &self.detail),
            Blame::Ours => Failure::new(
                "gateway_error",
                "the gateway refused the request; nothing was charged",
            ),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum GatewayError {
    #[error("{0} is not configured in this process; add its table to the configuration")]
    NotConfigured(Provider),
    #[error("too many calls are waiting for {0}")]
    Overloaded(Provider),
    #[error("{0} did not answer: {1}")]
    Unreachable(Provider, String),
    #[error("{0} answered {1}")]
    Answered(Provider, String),
    #[error("{0}'s answer could not be read at `{1}`")]
    Unreadable(Provider, String),
}

/// An order, as a gateway needs to see it.
pub(crate) struct Sale<'a> {
    pub order_id: &'a OrderId,
    pub name: String,
    pub amount: Money,
    pub tax_free_amount: i64,
    pub route: Option<&'a str>,
    pub method: Option<Method>,
    /// Whether the buyer is to register a card rather than pay.
    pub recurring: bool,
    pub expires_at: Option<Timestamp>,
    pub buyer: Buyer,
}

pub(crate) struct Buyer {
    pub id: String,
    pub name: Option<String>,
    pub email: Option<String>,
    pub phone: Option<String>,
}

pub(crate) struct CancelRequest<'a> {
    pub order_id: &'a OrderId,
    /// A fresh report of the payment. The cancel is conditional on its balance.
    pub payment: &'a Report,
    pub amount: i64,
    pub tax_free_amount: i64,
    pub reason: String,
    pub idempotency_key: String,
}

/// A cancel that the gateway has put on record, which does not mean that it succeeded.
pub(crate) struct Accepted {
    pub cancel_id: String,
    pub state: CancelState,
}

pub(crate) struct KeyInfo {
    pub customer_id: Option<String>,
    pub own_store: bool,
    pub live: bool,
    pub route: Option<String>,
    pub brand: Option<String>,
    pub masked_number: Option<String>,
}

pub(crate) struct Schedule {
    pub id: String,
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

/// One way to take a payment: a gateway, and a channel of it.
pub(crate) struct Route {
    pub name: String,
    pub gateway: Provider,
}

pub(crate) struct Gateways {
    portone: Option<PortOne>,
    routes: Vec<Route>,
}

impl Gateways {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let channels = config.portone.iter().flat_map(|portone| &portone.channels);
        let notice_url = config.public("/webhooks/portone");
        Ok(Self {
            portone: config
                .portone
                .as_ref()
                .map(|portone| PortOne::new(portone, notice_url))
                .transpose()?,
            routes: channels
                .map(|channel| Route {
                    name: channel.name.clone(),
                    gateway: Provider::PortOne,
                })
                .collect(),
        })
    }

    pub(crate) fn portone(&self) -> Result<&PortOne, GatewayError> {
        self.portone
            .as_ref()
            .ok_or(GatewayError::NotConfigured(Provider::PortOne))
    }

    pub(crate) fn get(&self, provider: Provider) -> Result<&dyn Gateway, GatewayError> {
        match provider {
            Provider::PortOne => Ok(self.portone()?),
        }
    }

    pub(crate) fn billing(&self, provider: Provider) -> Result<&dyn Billing, GatewayError> {
        match provider {
            Provider::PortOne => Ok(self.portone()?),
        }
    }

    /// The route for a new order.
    pub(crate) fn route(&self, gateway: Option<Provider>) -> Option<&Route> {
        self.routes
            .iter()
            .find(|route| gateway.is_none_or(|wanted| route.gateway == wanted))
    }
}
