//! Subscriptions. Every change ends in [`save_change`], which brings the next charge in line with
//! the subscription in the same transaction, so the chain cannot break between two charges.

mod dunning;
mod movements;
mod periods;
mod plan;
pub(crate) mod surge;
mod terms;

pub(super) use dunning::on_renewal_failed;
pub(crate) use dunning::stop_after_dispute;
pub(crate) use periods::{cancel_now, end, resume};
pub(super) use periods::{on_ticket_ended, start_period};
pub(crate) use plan::{can_pay, replan, wake_up_times};
pub(super) use terms::upgrade;
pub(crate) use terms::{
    change_terms, choose_plan, record_terms, terms_after_choice, terms_of_period,
};

use sea_orm::ColumnTrait;

use super::{orders, seats};
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::order::OrderStatus;
use crate::store::entities::{grant, order, subscription};
use crate::store::{StoreError, Tx, queries, resources};

/// The incidents of a subscription that is not being charged.
pub(crate) const WHILE_STOPPED: &[IncidentCause] =
    &[IncidentCause::RenewalFailed, IncidentCause::BillingStopped];

/// Writes the subscription and emits `event`. `ending` is a renewal that this transaction is
/// closing, whose row may still say that it is open.
pub(crate) async fn save_change(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    event: EventType,
    ending: Option<&OrderId>,
) -> Result<(), StoreError> {
    replan(tx, subscription, ending).await?;
    movements::follow(tx, subscription, event).await?;
    if subscription.status.has_ended() {
        subscription.ended_at.get_or_insert(tx.now);
        seats::follow_subscription(tx, subscription).await?;
    }
    (subscription.updated_at, subscription.updated_by) = (tx.now, tx.by());
    tx.emit(
        event,
        &subscription.customer_id,
        resources::Subscription::from(&*subscription),
    );
    tx.update(subscription).await
}

/// Plans the next charge again after something outside the subscription has changed, such as its
/// product or the learner's tickets, and writes it.
pub(crate) async fn refresh(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<(), StoreError> {
    if !refresh_if_stale(tx, subscription).await? {
        replan(tx, subscription, None).await?;
        tx.update(subscription).await?;
    }
    Ok(())
}

/// The same, but only if its product or its packages have changed. Says whether they have.
pub(crate) async fn refresh_if_stale(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<bool, StoreError> {
    let before = subscription.clone();
    plan::catch_up(tx, subscription).await?;
    let is_stale = *subscription != before;
    if is_stale {
        save_change(tx, subscription, EventType::SubscriptionUpdated, None).await?;
    }
    Ok(is_stale)
}

/// Refreshes the subscription that `tickets` belong to or delay, once they were frozen, unfrozen or ended.
pub(super) async fn follow_tickets(
    tx: &mut Tx,
    tickets: &[grant::Model],
) -> Result<(), StoreError> {
    let Some(ticket) = tickets
        .iter()
        .find(|ticket| ticket.package || ticket.subscription_id.is_some())
    else {
        return Ok(());
    };
    match running(tx, &ticket.learner_id, &ticket.subject).await? {
        Some(mut subscription) => refresh(tx, &mut subscription).await,
        None => Ok(()),
    }
}

/// A learner has at most one running subscription to a subject.
pub(crate) async fn running(
    tx: &Tx,
    learner_id: &str,
    subject: &str,
) -> Result<Option<subscription::Model>, StoreError> {
    let mut all = queries::subscriptions(tx.db(), learner_id)
        .await?
        .into_iter();
    Ok(all.find(|own| !own.status.has_ended() && own.product.subject_or_id() == subject))
}

/// An order of the subscription that is due, or whose result is not known yet.
pub(crate) async fn charge_under_way(tx: &Tx, id: &str) -> Result<Option<OrderId>, StoreError> {
    let open = orders::still_open(tx, order::Column::SubscriptionId.eq(id)).await?;
    let is_under_way = |order: &order::Model| {
        order.status == OrderStatus::Confirming || order.due_at <= Some(tx.now)
    };
    Ok(open.into_iter().find(is_under_way).map(|order| order.id))
}

/// The subscription that a renewal or an upgrade is for.
async fn of_order(tx: &Tx, order: &order::Model) -> Result<subscription::Model, StoreError> {
    let id = order
        .subscription_id
        .as_ref()
        .ok_or(StoreError::Missing("subscription"))?;
    queries::subscription(tx.db(), id).await
}
