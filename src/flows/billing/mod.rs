//! Subscriptions between their charges.

pub(crate) mod schedule;

use sea_orm::EntityTrait;
use serde_json::Value;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::steps::{lock_learner, subscriptions};
use crate::store::entities::subscription;
use crate::store::queries;

pub(crate) async fn find(app: &App, id: &str) -> Result<subscription::Model, Error> {
    subscription::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("subscription"))
}

/// Sets what the tickets of later renewals carry.
pub(crate) async fn set_lesson_settings(
    app: &App,
    actor: &Actor,
    id: &str,
    settings: Option<Value>,
) -> Result<subscription::Model, Error> {
    let learner_id = find(app, id).await?.learner_id;
    let mut tx = app.store.begin(actor).await?;
    lock_learner(&tx, &learner_id).await?;
    let mut subscription = queries::subscription(tx.db(), id).await?;
    if subscription.lesson_settings != settings {
        subscription.lesson_settings = settings;
        subscriptions::save(&mut tx, &mut subscription, "subscription.updated").await?;
    }
    tx.commit().await?;
    Ok(subscription)
}
