//! From a new order to the request for its money, and the windows that register a card.

pub(crate) mod again;
pub(crate) mod agreement;
mod basket;
mod charge;
mod confirm;
mod create;
pub(crate) mod key_webhook;
pub(crate) mod registration;
mod request;
mod rivals;
pub(crate) mod window;

use sea_orm::ConnectionTrait;

use super::sync::sync;
use super::{App, Error, Next, links, routing};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Failure, Note};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::report::Stage;
use crate::gateways::{Outcome, Sale};
use crate::rules::facts::Facts;
use crate::rules::registry::Judgement;
use crate::steps::orders;
use crate::store::entities::{customer, order, order_item};
use crate::store::{joins, queries, resources};

pub(crate) use basket::{MAX_ITEMS, NewItem};
pub(crate) use charge::charge;
pub(super) use charge::check_chargeable;
pub(crate) use confirm::{Redirect, confirm};
pub(crate) use create::{NewOrder, Replaced, create, quote};
pub(super) use request::{commit_intent, fail, first_send, resend, send};
pub(super) use window::takes_money_unasked;

/// The order as its buyer sees it, from our rows alone.
pub(crate) async fn show(app: &App, id: &OrderId) -> Result<resources::Order, Error> {
    let found = joins::order_with_payer(app.store.reader(), id)
        .await?
        .ok_or(Error::NotFound("order"))?;
    Ok(with_checkout(app, &found.order, &found.items, found.person))
}

pub(crate) async fn abandon(app: &App, actor: &Actor, id: &OrderId) -> Result<(), Error> {
    let (mut tx, mut locked) = app.lock(actor, &app.order(id).await?).await?;
    let why = if locked.order.is_request() {
        Failure::RequestWithdrawn
    } else {
        Failure::Abandoned
    };
    orders::fail(&mut tx, &mut locked, Change::Abandon, why).await?;
    Ok(locked.commit(tx).await?)
}

/// Closes a failed order's virtual account. If the gateway will not, a late deposit is still
/// found and sent back.
pub(crate) async fn close_account(app: &App, id: &OrderId, api: GatewayApi) -> Result<Next, Error> {
    let order = app.order(id).await?;
    let confirmed = order.transaction_id.filter(|_| order.gateway == Some(api));
    // Not a sync, which on seeing the account would ask for this job again, without end.
    let reports = app
        .gateways
        .get(api)?
        .inquire(id.as_str(), confirmed.as_slice())
        .await?;
    let Some(account) = reports
        .iter()
        .find(|report| matches!(report.stage, Stage::AwaitingDeposit(_)))
    else {
        return sync(app, id, api).await.map(|_| Next::Done);
    };
    let note = match app.gateways.get(api)?.close_account(id, account).await {
        Outcome::Done(()) => Note::AccountClosed,
        Outcome::Refused(refusal) => Note::AccountNotClosed {
            words: refusal.detail,
        },
        Outcome::Unknown(error) => return Err(error.into()),
    };
    let mut tx = app.store.begin(&Actor::System).await?;
    tx.note(id, &note);
    tx.commit().await?;
    Ok(Next::Done)
}

/// What the validators would hold against a payment, asked before any money moves.
pub(super) fn objection(app: &App, facts: &Facts) -> Result<Option<Failure>, Error> {
    app.rules.processor(&facts.order.order_type)?;
    match app.rules.judge(facts) {
        Judgement::Pass => Ok(None),
        Judgement::Skip(why) | Judgement::Reject(why) => Ok(Some(why)),
        Judgement::Fault(fault) => Err(fault.into()),
    }
}

fn with_checkout(
    app: &App,
    order: &order::Model,
    items: &[order_item::Model],
    payer: customer::Model,
) -> resources::Order {
    let mut resource = resources::Order::new(order, items, app.store.now());
    resource.checkout_url = order
        .period
        .is_none()
        .then(|| links::checkout_url(app, order));
    if order.status == OrderStatus::Pending
        && let Some(gateway) = order.gateway.and_then(|api| app.gateways.get(api).ok())
    {
        let sale = sale_to(app, order, items, payer);
        resource.checkout = Some(gateway.checkout(&sale));
        resource.buyer_details_needed = Some(sale.missing_details(gateway));
    }
    resource
}

pub(super) async fn sale<'a>(
    app: &App,
    db: &impl ConnectionTrait,
    order: &'a order::Model,
    items: &'a [order_item::Model],
) -> Result<Sale<'a>, Error> {
    let payer = queries::customer(db, &order.customer_id).await?;
    Ok(sale_to(app, order, items, payer))
}

fn sale_to<'a>(
    app: &App,
    order: &'a order::Model,
    items: &'a [order_item::Model],
    payer: customer::Model,
) -> Sale<'a> {
    let wanted = routing::wanted_by(order, items);
    // An order that names no method asks for a card, or else for what its route does take.
    let on_its_route = || {
        let mut suitable = app.gateways.routes.suitable(&wanted).ok()?.into_iter();
        let own = suitable.find(|choice| Some(&choice.route.name) == order.route.as_ref())?;
        Some(own.terms.method)
    };
    let products = || items.iter().map(|item| &item.product);
    Sale {
        order_id: &order.id,
        items: products()
            .map(|product| (product.id.as_str(), product.name.as_str()))
            .collect(),
        amount: order.total(),
        tax_free_amount: order.tax_free_amount,
        route: order.route.as_deref(),
        method: order.method.or_else(on_its_route).unwrap_or(Method::Card),
        every_months: products()
            .next()
            .filter(|_| wanted.recurring)
            .map(|product| product.interval_months),
        installments: order.installments,
        app_scheme: order.app_scheme.as_deref(),
        created_at: order.created_at,
        expires_at: order.expires_at,
        buyer: app.buyer(payer),
    }
}
