//! Subscriptions between their charges.

pub(crate) mod calendar;
pub(crate) mod changes;
pub(crate) mod plan_choices;
pub(crate) mod plans;
pub(crate) mod price_changes;
pub(crate) mod product_change;
pub(super) mod renew;
pub(crate) mod restart;
pub(crate) mod schedule;

use sea_orm::EntityTrait;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::event::EventType;
use crate::domain::messages::Failure;
use crate::steps::{lock_learner, subscriptions};
use crate::store::entities::subscription;
use crate::store::{Tx, queries};

pub(crate) async fn find(app: &App, id: &str) -> Result<subscription::Model, Error> {
    subscription::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("subscription"))
}

/// Begins a transaction with the subscription locked and read again.
pub(super) async fn lock(
    app: &App,
    actor: &Actor,
    id: &str,
) -> Result<(Tx, subscription::Model), Error> {
    let learner_id = find(app, id).await?.learner_id;
    let tx = app.store.begin(actor).await?;
    lock_learner(&tx, &learner_id).await?;
    let subscription = queries::subscription(tx.db(), id).await?;
    Ok((tx, subscription))
}

/// The same, for a change that an ended subscription cannot take.
async fn lock_running(
    app: &App,
    actor: &Actor,
    id: &str,
) -> Result<(Tx, subscription::Model), Error> {
    let (tx, subscription) = lock(app, actor, id).await?;
    if subscription.status.has_ended() {
        return Err(Error::Conflict(Failure::SubscriptionEnded {
            status: subscription.status,
        }));
    }
    Ok((tx, subscription))
}

/// The same, for a change that only the system that bills it can make.
pub(super) async fn lock_billed(
    app: &App,
    actor: &Actor,
    id: &str,
) -> Result<(Tx, subscription::Model), Error> {
    let (tx, subscription) = lock_running(app, actor, id).await?;
    if subscription.billed_externally {
        return Err(Error::Conflict(Failure::BilledExternally));
    }
    Ok((tx, subscription))
}

/// For a change that a charge which is under way would not follow.
pub(super) async fn check_not_charging(tx: &Tx, id: &str) -> Result<(), Error> {
    match subscriptions::charge_under_way(tx, id).await? {
        Some(order_id) => Err(Error::Conflict(Failure::PaymentInProgress { order_id })),
        None => Ok(()),
    }
}

/// Commits `changed` as `event`, unless it is as it was `before`.
pub(super) async fn save(
    mut tx: Tx,
    before: &subscription::Model,
    mut changed: subscription::Model,
    event: EventType,
) -> Result<(), Error> {
    if changed != *before {
        subscriptions::save_change(&mut tx, &mut changed, event, None).await?;
    }
    Ok(tx.commit().await?)
}
