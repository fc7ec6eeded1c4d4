//! Everything that a rule may look at. All of it comes from our rows or from the gateway's answer
//! to an inquiry; none from a webhook's body or a browser.

use chrono::SubsecRound;
use serde_json::Value;

use super::PlanError;
use crate::domain::access::{GrantKind, SubscriptionStatus};
use crate::domain::calendar::{Timestamp, months_after};
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::payment::Method;
use crate::domain::periods::Paid;
use crate::domain::product::Product;
use crate::domain::upgrade::PeriodDays;

/// An order, the people it concerns, what the learner holds and, once there is one, the payment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Facts {
    /// The service's time, which the test clock moves.
    pub now: Timestamp,
    /// False in test mode.
    pub live: bool,
    /// The order to judge or grant.
    pub order: Order,
    /// Who pays.
    pub customer: Customer,
    /// Who gets the access: the customer, unless the order names someone else.
    pub learner: Customer,
    /// Every grant that the learner has had, ended and revoked ones too.
    pub holdings: Vec<Holding>,
    /// Every subscription that the learner has had.
    pub subscriptions: Vec<Subscription>,
    /// `None` before any money moves, and for an order that costs nothing.
    pub payment: Option<Payment>,
}

/// An order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Order {
    /// Its id, here and at the gateway.
    pub id: String,
    /// Chooses the processor.
    pub order_type: String,
    /// Its status before this payment is decided.
    pub(crate) status: OrderStatus,
    /// What is to be paid.
    pub amount: Money,
    /// One item, or several courses.
    pub items: Vec<Item>,
    /// The only method that may pay it, if the merchant named one.
    pub method: Option<Method>,
    /// When a trial's lesson is to be.
    pub lesson_at: Option<Timestamp>,
    /// The merchant's lesson settings.
    pub lesson_settings: Option<Value>,
    /// Whatever the merchant's server attached.
    pub metadata: Option<Value>,
    /// For a renewal, the subscription and the period that it pays for.
    pub(crate) renews: Option<(String, i32)>,
    /// For an upgrade, its subscription.
    pub(crate) upgrades: Option<String>,
    /// For a package, the subscription that ends when it is paid.
    pub(crate) replaces: Option<String>,
    pub(crate) created_at: Timestamp,
    pub(crate) already_granted: bool,
}

/// One product in an order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// The product as it was when the order was made.
    pub product: Product,
    /// Its share of the order's amount.
    pub amount: Money,
    pub(crate) position: i32,
    /// For an extension or an upgrade, the id of the grant that it was priced on.
    pub(crate) extends: Option<String>,
}

/// A customer or learner.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Customer {
    /// The merchant's id for them.
    pub id: String,
    /// The result of their level test.
    pub level: Option<String>,
}

/// A grant that was made earlier.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Holding {
    /// The entitlement's id.
    pub id: String,
    /// What it gives.
    pub kind: GrantKind,
    /// The product that it came from.
    pub product_id: String,
    /// That product's subject, or else its id.
    pub subject: String,
    /// When it starts.
    pub valid_from: Timestamp,
    /// When it ends, if it does.
    pub valid_until: Option<Timestamp>,
    /// Whether it was taken back.
    pub revoked: bool,
    pub(crate) frozen: bool,
    pub(crate) period: Option<i32>,
    pub(crate) trial: bool,
    pub(crate) pack: bool,
    pub(crate) lessons_used: i32,
    pub(crate) level: Option<String>,
    pub(crate) subscription_id: Option<String>,
}

/// A recurring subscription.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subscription {
    /// Its id.
    pub id: String,
    /// Its product's subject, or else that product's id.
    pub subject: String,
    /// Where it stands.
    pub status: SubscriptionStatus,
    pub(crate) paid: Paid,
    /// The ticket that an upgrade would rest on: the current period's, or its latest upgrade's.
    pub(crate) top_ticket_id: Option<String>,
    pub(crate) billing_stopped: bool,
    pub(crate) billed_externally: bool,
    pub(crate) current_period: PeriodDays,
    pub(crate) cancel_at_period_end: bool,
    pub(crate) lessons: u16,
    pub(crate) periods_paid: i32,
    pub(crate) lesson_settings: Option<Value>,
}

/// A payment as the gateway reports it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Payment {
    /// Its total.
    pub amount: Money,
    /// How it was paid.
    pub method: Method,
    /// Whether the gateway's own page chose the methods to offer.
    pub(crate) any_method: bool,
    pub(crate) paid_at: Option<Timestamp>,
    pub(crate) holds_money: bool,
    pub(crate) decided: bool,
    pub(crate) live: bool,
    pub(crate) own_store: bool,
    pub(crate) key: KeyUsed,
}

/// Which billing key made a payment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyUsed {
    None,
    /// The one that we checked and recorded on the order.
    Expected,
    Other,
}

impl Facts {
    /// The item of an order that has just one, as all but course orders do.
    pub fn item(&self) -> Result<&Item, PlanError> {
        match self.order.items.as_slice() {
            [item] => Ok(item),
            items => Err(PlanError::new(format!(
                "expected one item, found {}",
                items.len()
            ))),
        }
    }

    /// For a renewal, its subscription and the period that it pays for.
    pub(crate) fn renewal(&self) -> Option<(&Subscription, i32)> {
        let (id, period) = self.order.renews.as_ref()?;
        Some((
            self.subscriptions
                .iter()
                .find(|subscription| &subscription.id == id)?,
            *period,
        ))
    }

    /// For an upgrade, its subscription, if that is still in the period that was priced.
    pub(crate) fn upgraded(&self) -> Option<&Subscription> {
        let named = self
            .subscriptions
            .iter()
            .find(|subscription| self.order.upgrades.as_ref() == Some(&subscription.id))?;
        let period = &named.current_period.span;
        (!named.status.has_ended()
            && period.start <= self.order.created_at
            && self.now < period.end)
            .then_some(named)
    }

    /// The ticket that an upgrade rests on, unless that has changed since it was priced.
    pub(crate) fn upgraded_ticket(&self) -> Option<&Holding> {
        let top = self.upgraded()?.top_ticket_id.as_ref()?;
        let is_as_priced = self
            .order
            .items
            .iter()
            .all(|item| item.extends.as_ref().is_none_or(|id| id == top));
        self.holdings
            .iter()
            .find(|owned| owned.id == *top && is_as_priced)
    }

    /// When the money was taken, or now if none has been.
    pub(crate) fn paid_at(&self) -> Timestamp {
        self.payment
            .as_ref()
            .and_then(|payment| payment.paid_at)
            .unwrap_or(self.now)
    }

    /// The learner's subscription to `product`'s subject, if one is running.
    pub(crate) fn subscription_to(&self, product: &Product) -> Option<&Subscription> {
        self.subscriptions
            .iter()
            .find(|other| other.subject == product.subject_or_id() && !other.status.has_ended())
    }

    pub(crate) fn replaces(&self, subscription: &Subscription) -> bool {
        self.order.replaces.as_ref() == Some(&subscription.id)
    }

    /// When `months` of `product`'s subject can start without running into a ticket that the learner
    /// has, and the ticket that they then follow. Trials and packs do not count. Nothing starts ahead
    /// of a subscription's period, since a renewal waits only for packages.
    pub(crate) fn next_start(&self, product: &Product, months: u16) -> (Timestamp, Option<String>) {
        let mut tickets: Vec<_> = (self.holdings.iter())
            .filter(|owned| owned.kind == GrantKind::Ticket && !(owned.trial || owned.pack))
            .filter(|owned| owned.subject == product.subject_or_id() && owned.is_current(self.now))
            .collect();
        tickets.sort_by_key(|ticket| ticket.valid_from);
        let (mut start, mut follows) = (product.start(self.now).trunc_subsecs(0), None);
        for ticket in tickets {
            let end = months_after(start, months.into());
            if let Some(until) = ticket.valid_until.filter(|&until| start < until)
                && (ticket.period.is_some() || Some(ticket.valid_from) < end)
            {
                (start, follows) = (until, Some(ticket.id.clone()));
            }
        }
        (start, follows)
    }

    /// What the extension in `item` is for, if that can be extended by it.
    pub(crate) fn extended(&self, item: &Item) -> Option<&Holding> {
        self.holdings
            .iter()
            .find(|owned| item.extends.as_ref() == Some(&owned.id) && owned.takes(&item.product))
    }
}

impl Holding {
    /// Whether `extension` can add time to it. One that has expired can be brought back.
    pub(crate) fn takes(&self, extension: &Product) -> bool {
        matches!(self.kind, GrantKind::Ticket | GrantKind::Enrollment)
            && self.valid_until.is_some()
            && !(self.revoked || self.frozen)
            && extension
                .subject
                .as_ref()
                .is_none_or(|subject| *subject == self.subject)
    }

    /// Whether it is the free trial of a subscription to `product`'s subject.
    pub(crate) fn is_free_trial_of(&self, product: &Product) -> bool {
        self.trial && self.period.is_some() && self.subject == product.subject_or_id()
    }

    /// Whether it is neither revoked nor over at `now`.
    pub fn is_current(&self, now: Timestamp) -> bool {
        !self.revoked && self.valid_until.is_none_or(|end| now < end)
    }
}
