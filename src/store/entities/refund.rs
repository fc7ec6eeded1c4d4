//! Money going back: a cancel of ours, or one made at the gateway.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::cancel_meaning::KnownRefund;
use crate::domain::ids::OrderId;
use crate::domain::messages::Failure;
use crate::domain::money::{Currency, Money};
use crate::domain::payment::Method;
use crate::domain::refund::{RefundCause, RefundStatus, Shares};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "refunds")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub order_id: OrderId,
    pub payment_id: String,
    pub status: RefundStatus,
    pub cause: RefundCause,
    pub reason: String,
    pub currency: Currency,
    pub amount: i64,
    pub tax_free_amount: i64,
    pub shares: Shares,
    /// Whether it froze grants, which end when it succeeds.
    pub ends_access: bool,
    /// The buyer's bank account, while the refund is pending.
    pub sealed_account: Option<String>,
    /// The reference under which the merchant paid it back itself, in place of a cancel.
    pub transfer: Option<String>,
    /// How it did.
    pub returned_by: Option<Method>,
    /// Numbers the idempotency keys that it has been sent under.
    pub attempt: i32,
    /// The gateway's balance that the current attempt is conditional on.
    pub expected_balance: Option<i64>,
    pub sent_at: Option<Timestamp>,
    /// The gateway's id for the cancel, once it has accepted one.
    pub cancel_id: Option<String>,
    /// On a pending refund: why it is waiting for a person.
    pub failure: Option<Failure>,
    pub finished_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();

impl Model {
    pub(crate) fn as_known(&self) -> KnownRefund<'_> {
        KnownRefund {
            id: &self.id,
            attempt_tag: self.attempt_tag(),
            cancel_id: self.cancel_id.as_deref(),
            amount: self.amount,
            status: self.status,
            cause: self.cause,
            is_stalled: self.is_stalled(),
            has_failure: self.failure.is_some(),
            is_by_transfer: self.transfer.is_some(),
        }
    }

    pub(crate) const fn total(&self) -> Money {
        Money::new(self.amount, self.currency)
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.status == RefundStatus::Pending
    }

    /// Whether it is waiting for a person.
    pub(crate) fn is_stalled(&self) -> bool {
        self.is_pending() && self.failure.is_some()
    }

    /// Names the current attempt. It is the cancel's idempotency key, and stands in its reason so
    /// that an inquiry can tell our cancel from any other.
    pub(crate) fn attempt_tag(&self) -> String {
        format!("{}-{}-", self.id, self.attempt)
    }
}
