//! A price change for all of a plan's subscribers, and where each of them stands.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::access::Consent;
use crate::domain::product::Product;
use crate::store::entities::{price_change, price_change_member, subscription};

/// A new price for all of a plan's subscribers.
#[derive(Serialize, ToSchema)]
pub(crate) struct PriceChange {
    id: String,
    product_id: String,
    price: i64,
    /// No renewal before this takes the price.
    from: DateTime<Utc>,
    /// Whether the plan has a later change.
    replaced: bool,
    created_at: DateTime<Utc>,
}

/// One subscriber of a price change.
#[derive(Serialize, ToSchema)]
pub(crate) struct PriceChangeMember {
    subscription_id: String,
    customer_id: String,
    /// What they pay now, before any coupon.
    price: i64,
    pub status: MemberStatus,
    consent: Option<Consent>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MemberStatus {
    /// Their terms have not taken it yet.
    Waiting,
    /// A cut, which needs no consent.
    Scheduled,
    NotConsented,
    Consented,
    /// They pay the new price.
    InEffect,
    /// They have since got another plan or price.
    Replaced,
    Ended,
}

impl From<&price_change::Model> for PriceChange {
    fn from(row: &price_change::Model) -> Self {
        Self {
            id: row.id.clone(),
            product_id: row.product_id.clone(),
            price: row.price,
            from: row.applies_from,
            replaced: row.replaced,
            created_at: row.created_at,
        }
    }
}

impl PriceChangeMember {
    pub(crate) fn new(
        change: &price_change::Model,
        member: &price_change_member::Model,
        subscription: &subscription::Model,
    ) -> Self {
        let is_changed =
            |plan: &Product| (&plan.id, plan.price) == (&change.product_id, change.price);
        let next = subscription.renewal().next_terms();
        let status = match &subscription.next_product {
            _ if subscription.status.has_ended() => MemberStatus::Ended,
            _ if member.try_at.is_some() && !change.replaced => MemberStatus::Waiting,
            _ if is_changed(&subscription.product) => MemberStatus::InEffect,
            next if !next.as_ref().is_some_and(is_changed) => MemberStatus::Replaced,
            _ if !subscription.next_needs_consent => MemberStatus::Scheduled,
            _ if next.is_some_and(|(plan, _)| is_changed(&plan)) => MemberStatus::Consented,
            _ => MemberStatus::NotConsented,
        };
        Self {
            subscription_id: subscription.id.clone(),
            customer_id: subscription.customer_id.clone(),
            price: subscription.product.price,
            status,
            consent: (subscription.consent.clone()).filter(|_| status == MemberStatus::Consented),
        }
    }
}
