//! What a subscriber can ask for. Each is safe to repeat.

use sea_orm::{ColumnTrait, ConnectionTrait};
use serde_json::Value;

use super::{find, lock, lock_billed, lock_running, save};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::messages::{Failure, Note, NoteKind, Resolution};
use crate::domain::payment::CardRole;
use crate::flows::cards::{OfferedCard, check_tax, verify};
use crate::flows::{App, Error};
use crate::steps::subscriptions::WHILE_STOPPED;
use crate::steps::{cards, incidents, orders, subscriptions};
use crate::store::entities::order;
use crate::store::entities::subscription::Model;
use crate::store::{Tx, queries};

fn note(tx: &mut Tx, subscription: &Model, change: NoteKind, reason: Option<&str>) {
    let product = subscription.product.name.clone();
    let note = match reason.map(str::to_owned) {
        Some(reason) => Note::SubscriptionChangedFor {
            change,
            product,
            reason,
        },
        None => Note::SubscriptionChanged { change, product },
    };
    tx.note_about(Some(&subscription.customer_id), None, &note);
}

/// Refuses for a subscription whose card is gone, as after an erasure, unless a backup stands in.
pub(crate) async fn check_has_card(
    db: &impl ConnectionTrait,
    subscription: &Model,
) -> Result<(), Error> {
    let cards = queries::cards(db, &subscription.customer_id).await?;
    let can_pay = cards
        .iter()
        .any(|card| card.id == subscription.payment_method_id || card.role == CardRole::Backup);
    (can_pay || subscription.billed_externally)
        .then_some(())
        .ok_or(Error::Conflict(Failure::ChangeCardFirst))
}

/// With no paid time left there is nothing to wait for, so a past-due one gains no period by it.
pub(crate) async fn cancel(
    app: &App,
    actor: &Actor,
    id: &str,
    at_once: bool,
    reason: Option<&str>,
) -> Result<(), Error> {
    let (mut tx, mut subscription) = lock(app, actor, id).await?;
    if !subscription.status.has_ended() && (at_once || !subscription.cancel_at_period_end) {
        note(
            &mut tx,
            &subscription,
            NoteKind::SubscriptionCancelled,
            reason,
        );
    }
    if !at_once && !subscription.status.has_ended() && tx.now < subscription.current_period_end {
        let mut cancelled = Model {
            cancel_at_period_end: true,
            ..subscription.clone()
        };
        cancelled.record_cancel(tx.now, reason);
        return save(tx, &subscription, cancelled, EventType::SubscriptionUpdated).await;
    }
    subscriptions::cancel_now(&mut tx, &mut subscription, reason).await?;
    Ok(tx.commit().await?)
}

pub(crate) async fn undo_cancel(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let (mut tx, subscription) = lock_running(app, actor, id).await?;
    if subscription.cancel_at_period_end {
        check_has_card(tx.db(), &subscription).await?;
        note(&mut tx, &subscription, NoteKind::CancelUndone, None);
    }
    save(
        tx,
        &subscription,
        Model {
            cancel_at_period_end: false,
            canceled_at: None,
            cancel_reason: None,
            ..subscription.clone()
        },
        EventType::SubscriptionUpdated,
    )
    .await
}

pub(crate) async fn pause(
    app: &App,
    actor: &Actor,
    id: &str,
    until: Option<Timestamp>,
    reason: Option<&str>,
) -> Result<(), Error> {
    let (mut tx, subscription) = lock_billed(app, actor, id).await?;
    if subscription.status == SubscriptionStatus::PastDue {
        return Err(Error::Conflict(Failure::PastDue));
    }
    if until.is_some_and(|until| until <= tx.now) {
        return Err(Error::invalid("until", "must be in the future"));
    }
    if subscription.status != SubscriptionStatus::Paused {
        note(&mut tx, &subscription, NoteKind::SubscriptionPaused, reason);
    }
    let paused = Model {
        status: SubscriptionStatus::Paused,
        paused_until: until,
        ..subscription.clone()
    };
    save(tx, &subscription, paused, EventType::SubscriptionPaused).await
}

pub(crate) async fn resume(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let (mut tx, mut subscription) = lock_billed(app, actor, id).await?;
    if subscription.status == SubscriptionStatus::Paused {
        note(&mut tx, &subscription, NoteKind::SubscriptionResumed, None);
        subscriptions::resume(&mut tx, &mut subscription).await?;
        if subscription.renews_at() <= tx.now && subscription.renewal().next_terms().is_none() {
            return Err(Error::Conflict(Failure::ConsentNeeded));
        }
    }
    Ok(tx.commit().await?)
}

/// Tries an overdue renewal now. While one is in flight, that one is the answer.
pub(crate) async fn pay(app: &App, actor: &Actor, id: &str) -> Result<(), Error> {
    let (tx, subscription) = lock_billed(app, actor, id).await?;
    let open = orders::still_open(&tx, order::Column::SubscriptionId.eq(id)).await?;
    let under_way = open
        .iter()
        .any(|order| order.due_at.is_some_and(|due| due <= tx.now));
    let overdue =
        subscription.renews_at() <= tx.now && subscription.status != SubscriptionStatus::Paused;
    if under_way || !(overdue || subscription.billing_stopped) {
        return Ok(());
    }
    incidents::resolve(&tx, WHILE_STOPPED, id, &Resolution::BillingRestarted).await?;
    let restarted = Model {
        billing_stopped: false,
        extra_try_at: overdue.then_some(tx.now),
        ..subscription.clone()
    };
    save(tx, &subscription, restarted, EventType::SubscriptionUpdated).await
}

pub(crate) async fn change_card(
    app: &App,
    actor: &Actor,
    id: &str,
    offered: OfferedCard,
) -> Result<(), Error> {
    let verified = verify(app, actor, &find(app, id).await?.customer_id, offered, None).await?;
    let (mut tx, mut subscription) = lock_billed(app, actor, id).await?;
    let mut card = verified.keep(app, &mut tx).await?;
    card.chosen_at = Some(tx.now);
    tx.update(&card).await?;
    check_tax(
        &tx,
        card.route.as_deref(),
        card.gateway,
        subscription.products(),
    )?;
    cards::pay_with(&mut tx, &mut subscription, &card).await?;
    Ok(tx.commit().await?)
}

/// Sets what the tickets of later renewals carry.
pub(crate) async fn set_lesson_settings(
    app: &App,
    actor: &Actor,
    id: &str,
    lesson_settings: Option<Value>,
) -> Result<(), Error> {
    let (tx, subscription) = lock(app, actor, id).await?;
    save(
        tx,
        &subscription,
        Model {
            lesson_settings,
            ..subscription.clone()
        },
        EventType::SubscriptionUpdated,
    )
    .await
}
