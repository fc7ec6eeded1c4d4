//! Pays an order with a billing key: check whose key it is, then ask for the money.

use std::sync::Arc;

use super::{request, sale, window};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::messages::{ErrorCode, StatusReason};
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::payment::GatewayApi;
use crate::flows::cards::{self, OfferedCard};
use crate::flows::{App, Error};
use crate::gateways::{Sale, capabilities};
use crate::steps::{LockedOrder, access};
use crate::store::Tx;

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
    window::ask_if_paid(app, &order).await;
    let Some((mut tx, mut locked, facts)) = request::prepare(app, actor, &order, api).await? else {
        return Ok(());
    };
    let card = verified.keep(app, &mut tx).await?;
    locked.order.gateway = Some(api);
    locked.order.route = card.route;
    locked.order.payment_method_id = Some(card.id);
    check_chargeable(app, &tx, &locked, api).await?;
    if order.amount > 0 {
        return request::send(app, tx, locked, api, StatusReason::ChargingCard).await;
    }
    // A free first period only needed the card.
    access::grant(&mut tx, &mut locked, None, app.rules.plan(&facts)?).await?;
    Ok(locked.commit(tx).await?)
}

/// Refuses, before any call and with the order left as it was, what the key's route would.
pub(in crate::flows) async fn check_chargeable(
    app: &App,
    tx: &Tx,
    locked: &LockedOrder,
    api: GatewayApi,
) -> Result<(), Error> {
    let order = &locked.order;
    let unusable = |problem: String| {
        Err(Error::unusable(
            ErrorCode::InvalidPaymentMethod,
            "payment_method",
            problem,
        ))
    };
    if !capabilities::of(api).currencies.contains(&order.currency) {
        return unusable(format!("cannot be charged in {}", order.currency));
    }
    let route = order.route.as_deref();
    cards::check_tax(
        tx,
        route,
        api,
        locked.items.iter().map(|item| &item.product),
    )?;
    let least = app
        .gateways
        .routes
        .named(route)
        .map_or(0, |route| route.least_charge(order.currency));
    if (1..least).contains(&order.amount) {
        return unusable(format!(
            "cannot be charged less than {}",
            Money::new(least, order.currency)
        ));
    }
    let sale = Sale {
        every_months: Some(1),
        ..sale(app, tx.db(), order, &locked.items).await?
    };
    cards::require_details(&sale.missing_details(app.gateways.get(api)?))
}
