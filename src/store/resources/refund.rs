//! A refund.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::Failure;
use crate::domain::ids::OrderId;
use crate::domain::refund::{RefundCause, RefundStatus};
use crate::store::entities::refund;

/// Money going back to a buyer.
#[derive(Serialize, ToSchema)]
pub(crate) struct Refund {
    id: String,
    order_id: OrderId,
    payment_id: String,
    status: RefundStatus,
    cause: RefundCause,
    reason: String,
    amount: i64,
    tax_free_amount: i64,
    currency: String,
    /// Its part of each of the order's items, in their order. Empty if the payment was never granted.
    item_amounts: Vec<i64>,
    /// Whether access is frozen while it is pending, and ends when it succeeds.
    ends_access: bool,
    /// Set if it was made by a bank transfer, and not at the gateway.
    transfer_reference: Option<String>,
    /// Why it failed or, if it is pending, why it is waiting for a person.
    failure: Option<Failure>,
    created_at: DateTime<Utc>,
    created_by: String,
    finished_at: Option<DateTime<Utc>>,
}

impl From<&refund::Model> for Refund {
    fn from(refund: &refund::Model) -> Self {
        let refund = refund.clone();
        Self {
            id: refund.id,
            order_id: refund.order_id,
            payment_id: refund.payment_id,
            status: refund.status,
            cause: refund.cause,
            reason: refund.reason,
            amount: refund.amount,
            tax_free_amount: refund.tax_free_amount,
            currency: refund.currency.into(),
            item_amounts: refund.shares.0,
            ends_access: refund.ends_access,
            transfer_reference: refund.transfer,
            failure: refund.failure.map(Into::into),
            created_at: refund.created_at,
            created_by: refund.created_by,
            finished_at: refund.finished_at,
        }
    }
}
