//! What is for sale.

use serde::{Deserialize, Serialize};

use super::money::Currency;
use super::policy::RefundPolicy;

/// The built-in order types. Except for the three of a subscription, they are product kinds too.
pub(crate) mod order_type {
    pub(crate) const FIRST_BILLING: &str = "first_billing";
    pub(crate) const BILLING: &str = "billing";
    pub(crate) const UPGRADE: &str = "upgrade";
    pub(crate) const LUMP_SUM: &str = "lump_sum";
    pub(crate) const TRIAL: &str = "trial";
    pub(crate) const COURSE: &str = "course";
    pub(crate) const EXTENSION: &str = "extension";

    /// The type of the order that buys a product of this kind.
    pub(crate) fn of_kind(kind: &str) -> &str {
        if kind == super::SUBSCRIPTION_KIND {
            FIRST_BILLING
        } else {
            kind
        }
    }

    pub(crate) fn is_recurring(order_type: &str) -> bool {
        [FIRST_BILLING, BILLING, UPGRADE].contains(&order_type)
    }
}

pub(crate) const SUBSCRIPTION_KIND: &str = "subscription";

/// A product. Orders and subscriptions keep a copy, so a later change to the catalogue does not
/// alter what was bought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Product {
    /// The merchant's id for it.
    pub id: String,
    /// The name that buyers see.
    pub name: String,
    /// `subscription`, `lump_sum`, `trial`, `course`, `extension`, or a type that a merchant's crate registers.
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
    /// Days that a trial's ticket or a course's enrollment lasts, or that an extension adds.
    pub valid_days: Option<u16>,
    /// The seller whose sale it is, if not the merchant's own.
    pub(crate) seller_id: Option<String>,
    /// How much goes back when its buyer asks.
    pub(crate) refund_policy: RefundPolicy,
}

impl Product {
    /// The type of the order that buys it.
    pub(crate) fn order_type(&self) -> &str {
        order_type::of_kind(&self.kind)
    }

    /// A product without a subject is a subject of its own.
    pub(crate) fn subject_or_id(&self) -> &str {
        self.subject.as_deref().unwrap_or(&self.id)
    }
}
