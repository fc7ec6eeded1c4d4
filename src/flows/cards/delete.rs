//! Deleting a card, whether we start it or its gateway does.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait};

use crate::domain::actor::Actor;
use crate::domain::messages::Failure;
use crate::domain::named_ids::{CardId, CustomerId};
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use crate::flows::{App, Error, Next};
use crate::gateways::{Blame, GatewayError, Outcome};
use crate::steps::{cards, lock_learner, orders};
use crate::store::entities::{order, payment_method};
use crate::store::queries;

const WHILE_IN_USE: TimeDelta = TimeDelta::hours(1);

/// Refused while a subscription is to renew on it.
pub(crate) async fn on_request(
    app: &App,
    actor: &Actor,
    CustomerId(customer_id): CustomerId<'_>,
    CardId(id): CardId<'_>,
) -> Result<payment_method::Model, Error> {
    let mut tx = app.store.begin(actor).await?;
    let running = cards::lock_payer(&tx, customer_id).await?;
    let card = payment_method::Entity::find_by_id(id).one(tx.db()).await?;
    let card = card
        .filter(|card| card.customer_id == customer_id)
        .ok_or(Error::NotFound("payment method"))?;
    if card.deleted_at.is_none() {
        if let Some(user) = running.iter().find(|subscription| {
            subscription.payment_method_id == id && !subscription.cancel_at_period_end
        }) {
            return Err(Error::Conflict(Failure::CardInUse {
                subscription_id: user.id.clone(),
            }));
        }
        cards::delete(&mut tx, card, running).await?;
    }
    let card = queries::payment_method(tx.db(), id).await?;
    tx.commit().await?;
    Ok(card)
}

/// A webhook says that `key` was deleted. Nobody but the gateway and we know a key, so naming it is
/// proof enough.
pub(crate) async fn on_news(app: &App, api: GatewayApi, key: &Secret) -> Result<(), Error> {
    match queries::card_with_key(app.store.reader(), api, key).await? {
        Some(card) => as_gone(app, &card).await,
        None => Ok(()),
    }
}

/// The gateway no longer has the card's key.
pub(in crate::flows) async fn as_gone(
    app: &App,
    card: &payment_method::Model,
) -> Result<(), Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    let running = cards::lock_payer(&tx, &card.customer_id).await?;
    let card = queries::payment_method(tx.db(), &card.id).await?;
    if card.deleted_at.is_none() {
        cards::delete(&mut tx, card, running).await?;
    }
    Ok(tx.commit().await?)
}

/// Deletes the key at its gateway and erases our copy, once no open order needs it.
pub(crate) async fn at_gateway(app: &App, id: &str) -> Result<Next, Error> {
    let card = queries::payment_method(app.store.reader(), id).await?;
    if card.deleted_at.is_none() || card.sealed_key.is_none() {
        return Ok(Next::Done);
    }
    let tx = app.store.begin(&Actor::System).await?;
    let its_orders = order::Column::CustomerId
        .eq(&card.customer_id)
        .and(order::Column::PaymentMethodId.eq(id));
    if !orders::still_open(&tx, its_orders).await?.is_empty() {
        return Ok(Next::At(tx.now + WHILE_IN_USE));
    }
    drop(tx);
    match app
        .gateways
        .billing(card.gateway)?
        .delete_key(&app.billing_key(&card)?)
        .await
    {
        Outcome::Done(()) => {}
        Outcome::Refused(refusal) if refusal.blame == Blame::KeyGone => {}
        Outcome::Refused(refusal) => {
            return Err(GatewayError::Answered(card.gateway, refusal.detail).into());
        }
        Outcome::Unknown(error) => return Err(error.into()),
    }
    let tx = app.store.begin(&Actor::System).await?;
    lock_learner(&tx, &card.customer_id).await?;
    tx.update(&payment_method::Model {
        sealed_key: None,
        ..queries::payment_method(tx.db(), id).await?
    })
    .await?;
    tx.commit().await?;
    Ok(Next::Done)
}
