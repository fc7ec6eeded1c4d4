//! A subscription, and the cards that pay for one.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::payment::Method;
use crate::domain::payment::{CardRole, Provider};
use crate::store::entities::{payment_method, subscription};

/// A recurring subscription.
#[derive(Serialize, ToSchema)]
pub(crate) struct Subscription {
    id: String,
    product_id: String,
    status: SubscriptionStatus,
    customer_id: String,
    learner_id: String,
    /// The subscriber's price, before any coupon.
    price: i64,
    currency: String,
    payment_method_id: String,
    /// What the next ticket will carry.
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
    current_period_start: DateTime<Utc>,
    current_period_end: DateTime<Utc>,
    /// Whether the current period is a free trial.
    trial: bool,
    cancel_at_period_end: bool,
    /// When the cancel was asked for.
    canceled_at: Option<DateTime<Utc>>,
    /// As it was given, or `replaced_by_package`.
    cancel_reason: Option<String>,
    /// When it became `canceled` or `failed`.
    ended_at: Option<DateTime<Utc>>,
    /// Null unless one lowers a period that is still to come.
    coupon: Option<RunningCoupon>,
    /// A price of the same plan that has not taken over yet.
    next_price: Option<NextPrice>,
    paused_until: Option<DateTime<Utc>>,
    /// Null if no charge is to come.
    next_charge: Option<NextCharge>,
    /// How often the renewal has failed.
    failures: i32,
    /// True while a person must restart it with `pay`.
    billing_stopped: bool,
    /// True while another system charges for it, and hanbeon does not.
    billed_externally: bool,
    /// A rise, or the end of a free period, that is not charged until the subscriber agrees.
    consent_needed: Option<ConsentNeeded>,
    /// Their agreement to the next period's amount.
    consent: Option<Consent>,
    created_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
struct RunningCoupon {
    code: String,
    periods_left: i32,
}

#[derive(Serialize, ToSchema)]
struct NextPrice {
    price: i64,
    /// No renewal before this takes it.
    from: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
struct NextCharge {
    at: DateTime<Utc>,
    amount: i64,
    product_id: String,
}

#[derive(Serialize, ToSchema)]
struct ConsentNeeded {
    /// Of the next charge.
    amount: i64,
    /// Of a period that no coupon lowers. Show both, since the consent is to both.
    price: i64,
    /// Consent that is given earlier does not count.
    from: DateTime<Utc>,
}

/// A saved payment method. Its billing key is never shown.
#[derive(Serialize, ToSchema)]
pub(crate) struct Card {
    id: String,
    customer_id: String,
    gateway: Provider,
    role: CardRole,
    /// `card`, or the wallet that the key belongs to.
    method: Method,
    brand: Option<String>,
    masked_number: Option<String>,
    created_at: DateTime<Utc>,
    deleted_at: Option<DateTime<Utc>>,
}

impl From<&subscription::Model> for Subscription {
    fn from(row: &subscription::Model) -> Self {
        let next_charge = row.renewal().next_charge();
        let consent_needed = row.renewal().consent_needed().map(|amount| ConsentNeeded {
            amount,
            price: row.renewal().wanted().price,
            from: row.renewal().consent_opens_at(),
        });
        let periods_left = row.terms().coupon_periods_left(row.periods_paid);
        let row = row.clone();
        Self {
            trial: row.periods_paid == 0,
            canceled_at: row.canceled_at,
            cancel_reason: row.cancel_reason,
            ended_at: row.ended_at,
            coupon: (row.coupon.filter(|_| periods_left > 0)).map(|coupon| RunningCoupon {
                code: coupon.code,
                periods_left,
            }),
            next_price: (row.next_product.filter(|next| next.id == row.product.id)).map(|next| {
                NextPrice {
                    price: next.price,
                    from: row.next_from,
                }
            }),
            id: row.id,
            product_id: row.product.id,
            status: row.status,
            customer_id: row.customer_id,
            learner_id: row.learner_id,
            price: row.product.price,
            currency: row.product.currency.into(),
            payment_method_id: row.payment_method_id,
            lesson_settings: row.lesson_settings,
            current_period_start: row.current_period_start,
            current_period_end: row.current_period_end,
            cancel_at_period_end: row.cancel_at_period_end,
            paused_until: row.paused_until,
            next_charge: next_charge.map(|(at, (product, amount))| NextCharge {
                at,
                amount,
                product_id: product.id,
            }),
            failures: row.failures,
            billing_stopped: row.billing_stopped,
            billed_externally: row.billed_externally,
            consent_needed,
            consent: row.consent,
            created_at: row.created_at,
        }
    }
}

impl From<&payment_method::Model> for Card {
    fn from(row: &payment_method::Model) -> Self {
        let row = row.clone();
        Self {
            id: row.id,
            customer_id: row.customer_id,
            gateway: row.gateway.provider(),
            role: row.role,
            method: row.method,
            brand: row.brand,
            masked_number: row.masked_number,
            created_at: row.created_at,
            deleted_at: row.deleted_at,
        }
    }
}
