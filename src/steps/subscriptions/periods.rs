//! Starts, renews, upgrades and ends subscriptions.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::{of_order, save_change};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::{Timestamp, months_between};
use crate::domain::event::EventType;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::Resolution;
use crate::domain::named_ids::{CardId, CustomerId, LearnerId};
use crate::domain::order::OrderStatus;
use crate::rules::grant::Grant;
use crate::steps::{LockedOrder, incidents};
use crate::store::entities::{order, subscription};
use crate::store::{StoreError, Tx, queries};

/// Makes `ticket` the subscription's current period, creating the subscription if it is the first.
pub(in crate::steps) async fn start_period(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    ticket: &Grant,
) -> Result<(), StoreError> {
    let (Some(period), Some(start), Some(end)) =
        (ticket.period, ticket.valid_from, ticket.valid_until)
    else {
        return Err(StoreError::Missing("period"));
    };
    let product = locked.product()?.clone();
    let (mut subscription, event) = match &locked.order.subscription_id {
        Some(id) => (
            queries::subscription(tx.db(), id).await?,
            EventType::SubscriptionRenewed,
        ),
        None => (
            create(tx, locked, start).await?,
            EventType::SubscriptionStarted,
        ),
    };
    if subscription.next_product.as_ref() == Some(&product) {
        subscription.take_plan(product);
    }
    if let Some(api) = locked
        .order
        .gateway
        .filter(|_| subscription.retry_at.is_some() || subscription.billing_stopped)
    {
        for subject in [&subscription.id, api.as_str()] {
            incidents::resolve(
                tx,
                &[IncidentCause::RenewalFailed],
                subject,
                &Resolution::RenewalPaid,
            )
            .await?;
        }
    }
    subscription = subscription::Model {
        status: SubscriptionStatus::Active,
        periods_paid: period,
        months_paid: i32::try_from(months_between(subscription.anchor, end)).unwrap_or(i32::MAX),
        current_period_start: start,
        current_period_end: end,
        last_amount: locked.order.amount,
        consent: None,
        billing_stopped: false,
        ..subscription
    };
    subscription.clear_dunning();
    locked.order.subscription_id = Some(subscription.id.clone());
    save_change(tx, &mut subscription, event, Some(&locked.order.id)).await
}

/// A subscription with no period yet.
async fn create(
    tx: &Tx,
    locked: &LockedOrder,
    anchor: Timestamp,
) -> Result<subscription::Model, StoreError> {
    let order = locked.order.clone();
    let card_id = order
        .payment_method_id
        .ok_or(StoreError::Missing("payment method"))?;
    let blank = subscription::Model::new(
        order.id.subscription_id(),
        (
            CustomerId(&order.customer_id),
            LearnerId(&order.learner_id),
            CardId(&card_id),
        ),
        locked.product()?.clone(),
        tx.now,
        tx.by(),
    );
    let subscription = subscription::Model {
        coupon: order.coupon_terms,
        lesson_settings: order.lesson_settings,
        anchor,
        ..blank
    };
    tx.insert([subscription.clone()]).await?;
    Ok(subscription)
}

/// An upgrade has been paid.
pub(in crate::steps) async fn upgrade(tx: &mut Tx, locked: &LockedOrder) -> Result<(), StoreError> {
    let mut subscription = of_order(tx, &locked.order).await?;
    subscription.take_plan(locked.product()?.clone());
    save_change(tx, &mut subscription, EventType::SubscriptionUpgraded, None).await
}

/// An upgrade's ticket was revoked. Within its period, the plan goes back to the last one paid for.
pub(in crate::steps) async fn undo_upgrade(
    tx: &mut Tx,
    locked: &LockedOrder,
) -> Result<(), StoreError> {
    let mut subscription = of_order(tx, &locked.order).await?;
    if locked.order.created_at < subscription.current_period_start
        || subscription.product != *locked.product()?
    {
        return Ok(());
    }
    let before = order::Entity::find()
        .filter(order::Column::SubscriptionId.eq(&subscription.id))
        .filter(order::Column::Id.ne(&locked.order.id))
        .filter(order::Column::Status.is_in([OrderStatus::Paid, OrderStatus::PartiallyRefunded]))
        .order_by_desc(order::Column::PaidAt);
    let before = before.one(tx.db()).await?.map(|order| order.id);
    if let Some(item) = queries::items(tx.db(), before.as_ref()).await?.pop() {
        subscription.product = item.product;
        save_change(tx, &mut subscription, EventType::SubscriptionUpdated, None).await?;
    }
    Ok(())
}

/// A period's ticket was revoked. If it was the latest, the subscription ends with it.
pub(in crate::steps) async fn end_with_period(
    tx: &mut Tx,
    id: &str,
    period: i32,
) -> Result<(), StoreError> {
    let mut subscription = queries::subscription(tx.db(), id).await?;
    if period < subscription.periods_paid || subscription.status.has_ended() {
        return Ok(());
    }
    end(tx, &mut subscription).await
}

/// Its paid ticket runs on.
pub(crate) async fn end(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<(), StoreError> {
    (subscription.status, subscription.paused_until) = (SubscriptionStatus::Canceled, None);
    save_change(tx, subscription, EventType::SubscriptionCanceled, None).await
}

/// Within the paid period the billing day stays. After it, a new period and billing day start now.
pub(crate) async fn resume(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<(), StoreError> {
    (subscription.status, subscription.paused_until) = (SubscriptionStatus::Active, None);
    if subscription.current_period_end < tx.now {
        subscription.restart_period(tx.now);
    }
    save_change(tx, subscription, EventType::SubscriptionResumed, None).await
}
