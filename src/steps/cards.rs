//! A customer's saved cards, and the subscriptions that hang on them.

use std::collections::BTreeSet;

use super::{lock_learner, notices, subscriptions};
use crate::domain::event::EventType;
use crate::domain::notice::NoticeKind;
use crate::domain::payment::CardRole;
use crate::store::entities::{payment_method, subscription};
use crate::store::job::Job;
use crate::store::{StoreError, Tx, queries, resources};

/// Locks the customer and every learner whom they pay for, and gives their running subscriptions.
/// Nothing else locks two people, and this takes them in order.
pub(crate) async fn lock_payer(
    tx: &Tx,
    customer_id: &str,
) -> Result<Vec<subscription::Model>, StoreError> {
    let running = || queries::running_subscriptions(tx.db(), customer_id);
    let mut people: BTreeSet<_> = running()
        .await?
        .into_iter()
        .map(|subscription| subscription.learner_id)
        .collect();
    people.insert(customer_id.to_owned());
    for id in &people {
        lock_learner(tx, id).await?;
    }
    let mut locked = running().await?;
    locked.retain(|subscription| people.contains(&subscription.learner_id));
    Ok(locked)
}

/// Gives `card` its role, taking it from any card that had it.
pub(crate) async fn set_role(
    tx: &mut Tx,
    card: &mut payment_method::Model,
    role: CardRole,
    running: Vec<subscription::Model>,
) -> Result<(), StoreError> {
    for mut other in queries::cards(tx.db(), &card.customer_id).await? {
        if other.role == role && role != CardRole::Spare && other.id != card.id {
            other.role = CardRole::Spare;
            tx.update(&other).await?;
        }
    }
    card.role = role;
    tx.update(card).await?;
    for mut subscription in running {
        if role == CardRole::Default && subscriptions::can_pay(tx, card, &subscription) {
            pay_with(tx, &mut subscription, card).await?;
        } else {
            subscriptions::replan(tx, &mut subscription, None).await?;
            tx.update(&subscription).await?;
        }
    }
    Ok(())
}

/// Moves the subscription to `card`. If its renewal is overdue, that is tried at once.
pub(crate) async fn pay_with(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    card: &payment_method::Model,
) -> Result<(), StoreError> {
    if subscription.payment_method_id == card.id || subscription.billed_externally {
        return Ok(());
    }
    (subscription.payment_method_id, subscription.on_backup) = (card.id.clone(), false);
    subscription.extra_try_at = Some(tx.now).filter(|&now| subscription.renews_at() <= now);
    subscriptions::save_change(tx, subscription, EventType::SubscriptionUpdated, None).await
}

/// Takes the card out of use. A subscription that is left without one is told.
pub(crate) async fn delete(
    tx: &mut Tx,
    mut card: payment_method::Model,
    running: Vec<subscription::Model>,
) -> Result<(), StoreError> {
    (card.deleted_at, card.role) = (Some(tx.now), CardRole::Spare);
    tx.update(&card).await?;
    tx.emit(
        EventType::PaymentMethodDeleted,
        &card.customer_id,
        resources::Card::from(&card),
    );
    tx.enqueue_now(Job::DeleteKey {
        id: card.id.clone(),
        gateway: card.gateway,
    });
    for mut subscription in running {
        subscriptions::replan(tx, &mut subscription, None).await?;
        tx.update(&subscription).await?;
        if let Some((_, (_, amount))) = subscription.renewal().next_charge()
            && subscription.payment_method_id == card.id
        {
            notices::of_subscription(tx, &subscription, NoticeKind::CardDeleted, &card.id, amount)
                .await?;
        }
    }
    Ok(())
}
