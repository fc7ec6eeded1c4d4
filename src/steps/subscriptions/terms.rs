//! Changes a subscription's terms, and keeps each change.

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::{of_order, save_change};
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::terms::{Terms, TermsCause, TermsChange};
use crate::steps::{LockedOrder, seats};
use crate::store::entities::subscription;
use crate::store::entities::subscription_terms::{ActiveModel, Column, Entity};
use crate::store::{StoreError, Tx};

/// Does nothing if the terms are as they were. The caller writes `subscription` afterwards.
pub(crate) async fn change_terms(
    tx: &Tx,
    subscription: &mut subscription::Model,
    cause: TermsCause,
    terms: Terms,
) -> Result<(), StoreError> {
    if terms == subscription.terms() {
        return Ok(());
    }
    if cause == TermsCause::PriceSet {
        subscription.consent_asked = None;
    }
    subscription.set_terms(terms);
    record_terms(tx, subscription, cause, None).await
}

/// Adds the subscription's terms, as they now are, to their history.
pub(crate) async fn record_terms(
    tx: &Tx,
    subscription: &subscription::Model,
    cause: TermsCause,
    order_id: Option<&OrderId>,
) -> Result<(), StoreError> {
    seats::follow_subscription(tx, subscription).await?;
    let terms = subscription.terms();
    tx.append(ActiveModel {
        subscription_id: Set(subscription.id.clone()),
        cause: Set(cause),
        order_id: Set(order_id.cloned()),
        product: Set(terms.product),
        next_product: Set(terms.next_product),
        next_needs_consent: Set(terms.next_needs_consent),
        next_from: Set(terms.next_from),
        coupon: Set(terms.coupon),
        coupon_after: Set(terms.coupon_after),
        at: Set(tx.now),
        actor: Set(tx.by()),
        ..Default::default()
    })
    .await
}

/// An upgrade has been paid.
pub(in crate::steps) async fn upgrade(tx: &mut Tx, locked: &LockedOrder) -> Result<(), StoreError> {
    let mut subscription = of_order(tx, &locked.order).await?;
    subscription.set_terms(subscription.terms().on_plan(locked.product()?.clone()));
    record_terms(
        tx,
        &subscription,
        TermsCause::Upgraded,
        Some(&locked.order.id),
    )
    .await?;
    save_change(tx, &mut subscription, EventType::SubscriptionUpgraded, None).await
}

/// The terms become what they would be without the upgrade that `order_id` paid for.
pub(super) async fn undo_upgrade(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    order_id: &OrderId,
) -> Result<(), StoreError> {
    let rows = Entity::find()
        .filter(Column::SubscriptionId.eq(&subscription.id))
        .order_by_asc(Column::Id);
    let history: Vec<_> = rows
        .all(tx.db())
        .await?
        .into_iter()
        .map(TermsChange::from)
        .collect();
    subscription.set_terms(
        Terms::without_upgrade(&history, order_id)
            .ok_or(StoreError::Missing("subscription's terms"))?,
    );
    record_terms(tx, subscription, TermsCause::UpgradeUndone, Some(order_id)).await?;
    save_change(tx, subscription, EventType::SubscriptionUpdated, None).await
}
