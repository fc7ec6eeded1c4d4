//! Changes a subscription's terms, and keeps each change.

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::{of_order, save_change};
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::product::Product;
use crate::domain::terms::{Terms, TermsCause, TermsChange};
use crate::steps::{LockedOrder, seats};
use crate::store::entities::subscription_terms::{ActiveModel, Column, Entity, Model};
use crate::store::entities::{price_change, price_change_member, subscription};
use crate::store::job::Job;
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

/// Oldest first.
async fn history(tx: &Tx, subscription_id: &str) -> Result<Vec<Model>, StoreError> {
    let rows = Entity::find().filter(Column::SubscriptionId.eq(subscription_id));
    Ok(rows.order_by_asc(Column::Id).all(tx.db()).await?)
}

/// The terms once `plan` is chosen for the next renewal, and then those once a subscriber who stays
/// after all has got back the new price that their earlier choice had set aside.
pub(crate) async fn terms_after_choice(
    tx: &Tx,
    subscription: &subscription::Model,
    plan: Product,
) -> Result<(Terms, Terms), StoreError> {
    let stays = subscription.terms().changes_plan() && plan.id == subscription.product.id;
    let earlier = history(tx, &subscription.id).await?.into_iter();
    let before = (earlier.map(|row| TermsChange::from(row).terms))
        .rfind(|terms| stays && terms.product.id == plan.id && !terms.changes_plan());
    let chosen = subscription.terms().choosing(plan);
    let repriced = match before.and_then(|terms| Some((terms.next_product?, terms.next_from))) {
        Some((next, from)) => chosen.clone().at_price(next.price, from),
        None => chosen.clone(),
    };
    Ok((chosen, repriced))
}

/// Moves to `plan` with the next renewal. The caller writes `subscription` afterwards.
pub(crate) async fn choose_plan(
    tx: &Tx,
    subscription: &mut subscription::Model,
    plan: Product,
) -> Result<(), StoreError> {
    let (chosen, repriced) = terms_after_choice(tx, subscription, plan).await?;
    change_terms(tx, subscription, TermsCause::PlanChosen, chosen).await?;
    change_terms(tx, subscription, TermsCause::PriceSet, repriced).await
}

/// Its terms with the coupon that lowered the current period, though another may have replaced that.
pub(crate) async fn terms_of_period(
    tx: &Tx,
    subscription: &subscription::Model,
) -> Result<Terms, StoreError> {
    let (terms, period) = (subscription.terms(), subscription.periods_paid);
    if terms.coupon_after < period {
        return Ok(terms);
    }
    let mut earlier = history(tx, &subscription.id).await?.into_iter();
    Ok(match earlier.rfind(|row| row.coupon_after < period) {
        Some(row) => {
            let coupon = row.coupon.filter(|coupon| coupon.covers(&terms.product));
            terms.with_coupon(coupon, row.coupon_after)
        }
        None => terms,
    })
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
    let rows = history(tx, &subscription.id).await?;
    let upgraded = rows
        .iter()
        .find(|row| row.order_id.as_ref() == Some(order_id));
    let upgraded_at = upgraded.map_or(tx.now, |row| row.at);
    let history: Vec<_> = rows.into_iter().map(TermsChange::from).collect();
    subscription.set_terms(
        Terms::without_upgrade(&history, order_id)
            .ok_or(StoreError::Missing("subscription's terms"))?,
    );
    record_terms(tx, subscription, TermsCause::UpgradeUndone, Some(order_id)).await?;
    join_price_change(tx, subscription, upgraded_at).await?;
    save_change(tx, subscription, EventType::SubscriptionUpdated, None).await
}

/// A price for all of its plan's subscribers is theirs too, if they missed it by being away `since` then.
async fn join_price_change(
    tx: &mut Tx,
    subscription: &subscription::Model,
    since: Timestamp,
) -> Result<(), StoreError> {
    let latest = price_change::Entity::find()
        .filter(price_change::Column::ProductId.eq(&subscription.product.id))
        .filter(price_change::Column::Replaced.eq(false));
    let was_missed =
        |change: &price_change::Model| since <= change.applies_from.max(change.created_at);
    if let Some(change) = latest.one(tx.db()).await?.filter(was_missed) {
        let member = price_change_member::Model {
            price_change_id: change.id.clone(),
            subscription_id: subscription.id.clone(),
            try_at: Some(tx.now),
        };
        tx.insert_new(member).await?;
        tx.enqueue_now(Job::PriceChange { id: change.id });
    }
    Ok(())
}
