//! Subscriptions. Every change ends in [`save_change`], which brings the next charge in line with
//! the subscription in the same transaction, so the chain cannot break between two charges.

mod dunning;
mod periods;
mod plan;

pub(super) use dunning::on_renewal_failed;
pub(crate) use periods::{end, resume};
pub(super) use periods::{end_with_period, start_period, undo_upgrade, upgrade};
pub(crate) use plan::{can_pay, replan, wake_up_times};

use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::store::entities::{order, subscription};
use crate::store::{StoreError, Tx, queries, resources};

/// Writes the subscription and emits `event`. `ending` is a renewal that this transaction is
/// closing, whose row may still say that it is open.
pub(crate) async fn save_change(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    event: EventType,
    ending: Option<&OrderId>,
) -> Result<(), StoreError> {
    replan(tx, subscription, ending).await?;
    (subscription.updated_at, subscription.updated_by) = (tx.now, tx.by());
    tx.emit(
        event,
        &subscription.customer_id,
        resources::Subscription::from(&*subscription),
    );
    tx.update(subscription).await
}

/// The subscription that a renewal or an upgrade is for.
async fn of_order(tx: &Tx, order: &order::Model) -> Result<subscription::Model, StoreError> {
    let id = order
        .subscription_id
        .as_ref()
        .ok_or(StoreError::Missing("subscription"))?;
    queries::subscription(tx.db(), id).await
}
