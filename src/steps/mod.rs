//! Writes inside a transaction that the caller owns. Nothing here touches the network.

pub(crate) mod access;
pub(crate) mod cards;
pub(crate) mod cash_receipts;
pub(crate) mod coupons;
pub(crate) mod facts;
pub(crate) mod gifts;
pub(crate) mod idempotency;
pub(crate) mod incidents;
mod locked_order;
pub(crate) mod notices;
pub(crate) mod orders;
pub(crate) mod partial_cancels;
pub(crate) mod payments;
pub(crate) mod quotes;
pub(crate) mod refunds;
pub(crate) mod seats;
pub(crate) mod subscriptions;
pub(crate) mod support;

pub(crate) use locked_order::{LockedOrder, lock_learner};
