//! Pays an order with a billing key: check whose key it is, then ask for the money.

use std::sync::Arc;

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};

use super::{request, sale};
use crate::domain::actor::Actor;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::order::OrderStatus;
use crate::domain::payment::Provider;
use crate::domain::secret::Secret;
use crate::flows::{App, Error};
use crate::gateways::{Call, Health, KeyInfo, Outcome};
use crate::steps::access;
use crate::store::entities::{order, payment_method};
use crate::store::{StoreError, Tx, queries};

pub(crate) enum Card {
    Key(Provider, Secret),
    Saved(String),
}

/// Safe to repeat: only the caller that moves the order out of `pending` reaches the gateway.
pub(crate) async fn charge(
    app: &Arc<App>,
    actor: &Actor,
    id: &OrderId,
    card: Card,
) -> Result<(), Error> {
    let order = app.order(id).await?;
    if order.status != OrderStatus::Pending {
        return Ok(());
    }
    let (provider, key, info) = check_owner(app, &order, card).await?;

    let Some((mut tx, mut file, facts)) = request::prepare(app, actor, &order, provider).await?
    else {
        return Ok(());
    };
    (file.order.gateway, file.order.route) = (Some(provider), info.route.clone());
    file.order.payment_method_id =
        Some(keep(app, &tx, &order.customer_id, provider, &key, info).await?);
    if order.amount > 0 {
        return request::send(app, tx, file, provider, "charging the billing key").await;
    }
    // A free first period only needed the card.
    access::grant(&mut tx, &mut file, None, app.rules.plan(&facts)?).await?;
    Ok(file.commit(tx).await?)
}

pub(super) async fn call(
    app: &App,
    order: &order::Model,
    provider: Provider,
) -> Result<Outcome<()>, Error> {
    let db = app.store.reader();
    let sale = sale(app, db, order, &queries::items(db, [&order.id]).await?).await?;
    Ok(app
        .gateways
        .billing(provider)?
        .charge(&sale, &app.billing_key(order).await?)
        .await)
}

/// A billing key comes from the browser, so the gateway is asked whose it is.
async fn check_owner(
    app: &App,
    order: &order::Model,
    card: Card,
) -> Result<(Provider, Secret, KeyInfo), Error> {
    // One answer for every cause, so that a stranger learns nothing about a key.
    let not_theirs = || {
        Error::unusable(
            "invalid_payment_method",
            "payment_method",
            "is not a usable payment method of this order's customer",
        )
    };
    let (provider, key) = match card {
        Card::Key(provider, key) => (provider, key),
        Card::Saved(id) => {
            let saved = payment_method::Entity::find_by_id(id)
                .one(app.store.reader())
                .await?;
            let saved = saved
                .filter(|saved| saved.customer_id == order.customer_id)
                .ok_or_else(not_theirs)?;
            (
                saved.gateway,
                app.cipher.open(&saved.id, &saved.sealed_key)?,
            )
        }
    };
    let answer = app.gateways.billing(provider)?.inspect_key(&key).await;
    app.observe(order.route_at(provider), Call::Inquiry, Health::of(&answer))
        .await;
    let info = answer?.filter(|info| {
        info.own_store
            && info.live == app.config.is_live()
            && info.customer_id.as_ref() == Some(&order.customer_id)
    });
    Ok((provider, key, info.ok_or_else(not_theirs)?))
}

/// Stores the key, encrypted, unless the customer has it already. Gives the payment method's id.
async fn keep(
    app: &App,
    tx: &Tx,
    customer_id: &str,
    gateway: Provider,
    key: &Secret,
    info: KeyInfo,
) -> Result<String, Error> {
    let id = new_id("pm");
    let row = payment_method::Model {
        sealed_key: app.cipher.seal(&id, key)?,
        id,
        customer_id: customer_id.to_owned(),
        gateway,
        fingerprint: key.fingerprint(),
        brand: info.brand,
        masked_number: info.masked_number,
        created_at: tx.now,
        created_by: tx.by(),
    };
    payment_method::Entity::insert(row.into_active_model())
        .on_conflict(OnConflict::new().do_nothing().to_owned())
        .exec_without_returning(tx.db())
        .await?;
    let stored = payment_method::Entity::find()
        .filter(payment_method::Column::CustomerId.eq(customer_id))
        .filter(payment_method::Column::Gateway.eq(gateway))
        .filter(payment_method::Column::Fingerprint.eq(key.fingerprint()));
    Ok(stored
        .one(tx.db())
        .await?
        .ok_or(StoreError::Missing("payment method"))?
        .id)
}
