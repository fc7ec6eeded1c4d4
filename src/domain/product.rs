//! What is for sale.

use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::money::Currency;
use super::policy::RefundPolicy;

/// The built-in order types. Except for the three of a subscription, they are product kinds too.
pub(crate) mod order_type {
    pub(crate) const FIRST_BILLING: &str = "first_billing";
    pub(crate) const BILLING: &str = "billing";
    pub(crate) const UPGRADE: &str = "upgrade";
    pub(crate) const LUMP_SUM: &str = "lump_sum";
    pub(crate) const LESSON_PACK: &str = "lesson_pack";
    pub(crate) const TRIAL: &str = "trial";
    pub(crate) const COURSE: &str = "course";
    pub(crate) const EXTENSION: &str = "extension";

    /// The type of the order that buys a product of this kind.
    pub(crate) fn of_kind(kind: &str) -> &str {
        match kind {
            super::SUBSCRIPTION_KIND => FIRST_BILLING,
            super::BUNDLE_KIND => COURSE,
            _ => kind,
        }
    }

    pub(crate) fn is_recurring(order_type: &str) -> bool {
        [FIRST_BILLING, BILLING, UPGRADE].contains(&order_type)
    }
}

pub(crate) const SUBSCRIPTION_KIND: &str = "subscription";
/// It is ordered as the courses that it includes.
pub(crate) const BUNDLE_KIND: &str = "bundle";

/// A product. Orders and subscriptions keep a copy, so a later change to the catalogue does not
/// alter what was bought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Product {
    /// The merchant's id for it.
    pub id: String,
    /// The name that buyers see.
    pub name: String,
    /// `subscription`, `lump_sum`, `lesson_pack`, `trial`, `course`, `bundle`, `extension`, or a type
    /// that a merchant's crate registers.
    pub(crate) kind: String,
    /// The list price in minor units, VAT included.
    pub(crate) price: i64,
    /// The price's currency.
    #[schema(value_type = String, example = "KRW")]
    pub(crate) currency: Currency,
    /// Whether it is sold without VAT.
    pub(crate) tax_free: bool,
    /// What is taught.
    pub subject: Option<String>,
    /// What two purchases compete for.
    pub(crate) scope: String,
    /// Lessons on each ticket.
    pub lessons: u16,
    /// Months between a subscription's charges.
    pub(crate) interval_months: u16,
    /// Monthly tickets in a lump sum.
    pub(crate) ticket_count: u16,
    /// Days that a pack, a trial or a course's enrollment lasts, or that an extension adds.
    pub valid_days: Option<u16>,
    /// The seller whose sale it is, if not the merchant's own.
    pub(crate) seller_id: Option<String>,
    /// How much goes back when its buyer asks.
    pub(crate) refund_policy: RefundPolicy,
    /// Whether it can be ordered. Its subscribers renew either way.
    #[serde(default = "is_on_sale_by_default")]
    pub(crate) on_sale: bool,
    /// When its access starts, if it is bought earlier.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub(crate) starts_at: Option<Timestamp>,
    /// How many seats there are.
    pub(crate) capacity: Option<u32>,
    /// A lower price for a time.
    pub(crate) sale: Option<SalePrice>,
    /// How long a subscription's free trial lasts. In an order, `None` if the learner has had it.
    pub(crate) trial_days: Option<u16>,
    /// Lessons in that trial.
    pub(crate) trial_lessons: Option<u16>,
    /// How many unused lessons of a ticket move to the next.
    #[serde(default)]
    pub(crate) carry_over: u16,
    /// For how many days a buyer may put one purchase, or one period, on hold.
    #[serde(default)]
    pub(crate) hold_days: u16,
    /// The ids of a bundle's courses.
    #[serde(default)]
    pub(crate) includes: Vec<String>,
}

const fn is_on_sale_by_default() -> bool {
    true
}

/// A price between two times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct SalePrice {
    pub price: i64,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub from: Option<Timestamp>,
    /// Exclusive.
    #[schema(value_type = String, format = DateTime)]
    pub until: Timestamp,
}

impl Product {
    /// As an order that is made at `time` buys it.
    pub(crate) fn priced_at(self, time: Timestamp) -> Self {
        let sale = self
            .sale
            .filter(|sale| sale.from <= Some(time) && time < sale.until);
        Self {
            price: sale.map_or(self.price, |sale| sale.price),
            sale: None,
            ..self
        }
    }

    /// As a subscription renews it, without what concerns only a first order.
    pub(crate) fn into_plan(self) -> Self {
        Self {
            starts_at: None,
            sale: None,
            ..self.without_trial()
        }
    }

    pub(crate) fn without_trial(self) -> Self {
        Self {
            trial_days: None,
            trial_lessons: None,
            ..self
        }
    }

    /// With what its subscribers take from the catalogue as `listed` now has it.
    pub(crate) fn following(self, listed: &Self) -> Self {
        Self {
            tax_free: listed.tax_free,
            seller_id: listed.seller_id.clone(),
            carry_over: listed.carry_over,
            hold_days: listed.hold_days,
            ..self
        }
    }

    /// When its access starts at the earliest, if it is granted `now`.
    pub(crate) fn start(&self, now: Timestamp) -> Timestamp {
        self.starts_at.map_or(now, |start| start.max(now))
    }

    /// The type of the order that buys it.
    pub(crate) fn order_type(&self) -> &str {
        order_type::of_kind(&self.kind)
    }

    /// A product without a subject is a subject of its own.
    pub(crate) fn subject_or_id(&self) -> &str {
        self.subject.as_deref().unwrap_or(&self.id)
    }
}
