//! Writes inside a transaction that the caller owns. Nothing here touches the network.

pub(crate) mod access;
pub(crate) mod cards;
pub(crate) mod coupons;
pub(crate) mod facts;
pub(crate) mod gifts;
pub(crate) mod idempotency;
pub(crate) mod incidents;
pub(crate) mod notices;
mod order_file;
pub(crate) mod orders;
pub(crate) mod payments;
pub(crate) mod quotes;
pub(crate) mod refunds;
pub(crate) mod subscriptions;
pub(crate) mod support;

pub(crate) use order_file::{OrderFile, lock_learner};
