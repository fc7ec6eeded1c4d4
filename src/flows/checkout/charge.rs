//! Pays an order with a billing key: check whose key it is, then ask for the money.

use std::sync::Arc;

use super::{request, sale};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::money::Currency;
use crate::domain::order::OrderStatus;
use crate::domain::payment::Api;
use crate::flows::cards::{self, OfferedCard};
use crate::flows::{App, Error};
use crate::gateways::Outcome;
use crate::steps::access;
use crate::store::entities::order;
use crate::store::queries;

/// Safe to repeat: only the caller that moves the order out of `pending` reaches the gateway.
pub(crate) async fn charge(
    app: &Arc<App>,
    actor: &Actor,
    id: &OrderId,
    offered: OfferedCard,
) -> Result<(), Error> {
    let order = app.order(id).await?;
    if order.status != OrderStatus::Pending {
        return Ok(());
    }
    let verified = cards::verify(
        app,
        actor,
        &order.customer_id,
        offered,
        order.gateway.zip(order.route.as_deref()),
    )
    .await?;
    let api = verified.api();
    if api != Api::PortOne && order.currency != Currency::KRW {
        return Err(Error::unusable(
            "invalid_payment_method",
            "payment_method",
            "can only be charged in won",
        ));
    }
    let Some((mut tx, mut file, facts)) = request::prepare(app, actor, &order, api).await? else {
        return Ok(());
    };
    let card = verified.keep(app, &mut tx).await?;
    file.order.gateway = Some(api);
    file.order.route = card.route;
    file.order.payment_method_id = Some(card.id);
    if order.amount > 0 {
        return request::send(app, tx, file, api, "charging the billing key").await;
    }
    // A free first period only needed the card.
    access::grant(&mut tx, &mut file, None, app.rules.plan(&facts)?).await?;
    Ok(file.commit(tx).await?)
}

pub(super) async fn call(app: &App, order: &order::Model, api: Api) -> Result<Outcome<()>, Error> {
    let db = app.store.reader();
    let sale = sale(app, db, order, &queries::items(db, [&order.id]).await?).await?;
    let key = app.billing_key(&app.card_of(order).await?)?;
    Ok(app.gateways.billing(api)?.charge(&sale, &key).await)
}
