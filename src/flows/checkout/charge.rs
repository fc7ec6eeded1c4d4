//! Pays an order with a billing key: check whose key it is, commit the intent, call, then sync.
//!
//! No lock is held during the call, because the gateway may deliver its webhook, and wait for our
//! answer, before it answers us.

use std::sync::Arc;

use chrono::TimeDelta;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};

use super::{objection, sale};
use crate::domain::actor::Actor;
use crate::domain::cadence::SOON;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::incident::IncidentCause;
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::Provider;
use crate::domain::secret::Secret;
use crate::flows::sync::sync;
use crate::flows::{App, Error};
use crate::gateways::{Blame, KeyInfo, Outcome, Refusal};
use crate::steps::{facts, incidents, orders};
use crate::store::entities::{order, payment_method};
use crate::store::job::Task;
use crate::store::{StoreError, Tx, queries};

/// If this process dies around the call, the sweep takes over after this long.
const TAKE_OVER_AFTER: TimeDelta = TimeDelta::seconds(90);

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

    let (mut tx, mut file) = app.lock(actor, &order).await?;
    if file.order.status != OrderStatus::Pending {
        return Ok(());
    }
    if let Some(why) = objection(
        app,
        &facts::of_order(&tx, &file, app.config.is_live()).await?,
    )? {
        orders::fail(&mut tx, &mut file, Change::Abandon, why).await?;
        return Ok(file.commit(tx).await?);
    }
    (file.order.gateway, file.order.route) = (Some(provider), info.route.clone());
    file.order.payment_method_id =
        Some(keep(app, &tx, &order.customer_id, provider, &key, info).await?);
    orders::advance(&mut tx, &mut file, Change::Ask, "charging the billing key").await?;
    tx.enqueue(Task::Watch.job(id, provider), tx.now + TAKE_OVER_AFTER);
    file.commit(tx).await?;

    let shared = Arc::clone(app);
    // From here on the order's state is the answer, and the sweep follows up any error.
    app.patiently(provider, async move {
        first_send(&shared, &file.order, provider).await
    })
    .await
    .ok();
    Ok(())
}

async fn first_send(app: &App, order: &order::Model, provider: Provider) -> Result<(), Error> {
    if let Outcome::Refused(refusal) = call(app, order, provider).await? {
        return refuse(app, order, provider, &refusal).await;
    }
    if sync(app, &order.id, provider).await.is_err()
        || app.order(&order.id).await?.status == OrderStatus::Confirming
    {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue(Task::Watch.job(&order.id, provider), tx.now + SOON);
        tx.commit().await?;
    }
    Ok(())
}

/// Asks again, under the same id and key, for money that an inquiry did not show. A refusal here
/// says nothing about the first call, so only an inquiry ends the order.
pub(crate) async fn resend(
    app: &App,
    order: &order::Model,
    provider: Provider,
) -> Result<(), Error> {
    let _ = call(app, order, provider).await?;
    sync(app, &order.id, provider).await.map(drop)
}

async fn call(app: &App, order: &order::Model, provider: Provider) -> Result<Outcome<()>, Error> {
    let db = app.store.reader();
    let sale = sale(db, order, &queries::items(db, [&order.id]).await?).await?;
    let outcome = app
        .gateways
        .billing(provider)?
        .charge(&sale, &app.billing_key(order).await?)
        .await;
    if let Outcome::Unknown(error) = &outcome {
        tracing::warn!(order_id = %order.id, %error, "the charge's result is unknown");
    }
    Ok(outcome)
}

async fn refuse(
    app: &App,
    order: &order::Model,
    provider: Provider,
    refusal: &Refusal,
) -> Result<(), Error> {
    let (mut tx, mut file) = app.lock(&Actor::System, order).await?;
    orders::fail(&mut tx, &mut file, Change::Decline, refusal.failure()).await?;
    if refusal.blame == Blame::Ours {
        let summary = format!(
            "{provider} refused to charge: {}. Check the credentials and the channel.",
            refusal.detail
        );
        incidents::open(
            &mut tx,
            IncidentCause::RequestRefused,
            provider.as_str(),
            Some(&order.id),
            &summary,
        )
        .await?;
    }
    Ok(file.commit(tx).await?)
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
    let info = app
        .gateways
        .billing(provider)?
        .inspect_key(&key)
        .await?
        .filter(|info| {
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
