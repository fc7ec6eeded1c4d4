//! The gateway's window: which ones an order is offered, opening one, and finding out what was
//! paid in it.

use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use serde_json::Value;

use super::sale;
use crate::domain::actor::Actor;
use crate::domain::cadence::FIRST_LOOK;
use crate::domain::contact::{BuyerDetail, Contact};
use crate::domain::language::Phrase;
use crate::domain::messages::{Failure, Note, StatusReason, Trouble};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::product::order_type;
use crate::domain::throttle::Rate;
use crate::flows::sync::sync;
use crate::flows::{App, Error, routing};
use crate::gateways::capabilities::{self, Window};
use crate::gateways::{Buyer, Choice, Sale};
use crate::steps::orders;
use crate::store::Tx;
use crate::store::entities::{order, order_item};
use crate::store::job::Task;

/// How long a request that is about something else waits to hear whether an order was paid.
const ASK_WITHIN: Duration = Duration::from_secs(4);
/// If nobody asks the gateway after the buyer's return, the sweep does after this long.
const TAKE_OVER_AFTER: TimeDelta = TimeDelta::seconds(10);
/// Whoever has a checkout's link can reload it, and must not be able to flood the gateway.
const INQUIRIES_FOR_A_LINK: Rate = Rate {
    burst: 10,
    every: TimeDelta::seconds(10),
};

/// One window that a buyer can open.
pub(crate) struct Offer<'a> {
    pub choice: Choice<'a>,
    /// What can be paid by in it. Only a widget has more than one.
    pub methods: Vec<Method>,
    /// What its PG needs and nobody has given.
    pub missing_details: Vec<BuyerDetail>,
    /// What its PG needs and the merchant has not given, with what the buyer last typed for it.
    pub asked_details: Vec<(BuyerDetail, String)>,
    /// The argument for the gateway's browser SDK.
    pub checkout: Value,
}

impl Offer<'_> {
    /// Names it in a form.
    pub(crate) fn id(&self) -> String {
        format!("{} {}", self.choice.route.name, self.choice.terms.method)
    }
}

/// One offer for each window among `choices`.
pub(super) fn offers_of<'a>(
    app: &'a App,
    choices: Vec<Choice<'a>>,
    sale: Sale<'_>,
) -> Result<Vec<Offer<'a>>, Error> {
    let (mut offers, mut sale) = (Vec::<Offer<'a>>::new(), sale);
    for choice @ Choice { route, terms } in choices {
        let in_same_window =
            |offer: &&mut Offer<'_>| terms.shares_window && offer.choice.route.name == route.name;
        if let Some(offer) = offers.iter_mut().find(in_same_window) {
            offer.methods.push(terms.method);
            continue;
        }
        sale = Sale {
            route: Some(&route.name),
            method: terms.method,
            ..sale
        };
        let gateway = app.gateways.get(terms.api)?;
        let [given, typed] = &sale.buyer.contacts;
        let as_given = Buyer {
            contacts: [given.clone(), Contact::default()],
            ..Buyer::default()
        };
        let asked = gateway.missing_details(sale.route, &as_given, terms.recurring);
        offers.push(Offer {
            asked_details: asked
                .into_iter()
                .map(|detail| (detail, typed.get(detail).unwrap_or_default().to_owned()))
                .collect(),
            choice,
            methods: vec![terms.method],
            missing_details: sale.missing_details(gateway),
            checkout: gateway.checkout(&sale),
        });
    }
    Ok(offers)
}

/// The windows in which a pending order can be paid, on every route that suits it.
pub(crate) async fn offers<'a>(
    app: &'a App,
    order: &order::Model,
    items: &[order_item::Model],
) -> Result<Vec<Offer<'a>>, Error> {
    let choices = app.gateways.routes.offers(
        &routing::wanted_by(order, items),
        order.route.as_deref(),
        order.window_error.is_some(),
        app.store.now(),
    );
    offers_of(
        app,
        choices,
        sale(app, app.store.reader(), order, items).await?,
    )
}

/// Moves the order to the route whose window is about to open. False if it can no longer be paid.
pub(crate) async fn open(
    app: &Arc<App>,
    order: &order::Model,
    choice: Choice<'_>,
) -> Result<bool, Error> {
    let api = choice.terms.api;
    // A gateway refuses a second payment under one order id, but cannot know of another gateway's.
    if order.gateway != Some(api) {
        ask_if_paid(app, order).await;
    }
    let (mut tx, mut locked) = app.lock(&Actor::Buyer, order).await?;
    let order = &mut locked.order;
    if order.status != OrderStatus::Pending || (order.in_window && order.gateway != Some(api)) {
        return Ok(false);
    }
    move_to(&mut tx, order, choice);
    order.in_window = takes_money_unasked(order, api);
    locked.commit(tx).await?;
    Ok(true)
}

fn move_to(tx: &mut Tx, order: &mut order::Model, Choice { route, terms }: Choice<'_>) {
    if order.route.as_ref() != Some(&route.name) {
        tx.note(
            &order.id,
            &Note::Routed {
                route: route.name.clone(),
                method: terms.method,
            },
        );
        tx.enqueue(Task::Watch.job(&order.id, terms.api), tx.now + FIRST_LOOK);
        order.former_gateway = paying_gateway(order).filter(|&api| api != terms.api);
        (order.gateway, order.route) = (Some(terms.api), Some(route.name.clone()));
    }
}

/// Whether `api` can take the order's money without our asking, so that only it can say that
/// nothing was paid.
pub(crate) fn takes_money_unasked(order: &order::Model, api: GatewayApi) -> bool {
    capabilities::of(api).window == Window::TakesMoney
        && !order_type::is_recurring(&order.order_type)
}

/// Records that the buyer is back from a window. If it may have taken their money, the order is
/// `confirming` from here on until the gateway answers, so that nobody is asked to pay again.
pub(crate) async fn record_return(
    app: &App,
    actor: &Actor,
    order: &order::Model,
    error: Option<Failure>,
) -> Result<(), Error> {
    if !matches!(
        order.status,
        OrderStatus::Pending | OrderStatus::Failed | OrderStatus::Confirming
    ) {
        return Ok(());
    }
    let (mut tx, mut locked) = app.lock(actor, order).await?;
    let order = &mut locked.order;
    let error =
        error.filter(|error| order.status.is_open() && order.window_error.as_ref() != Some(error));
    let trouble = error
        .as_ref()
        .and_then(|error| Trouble::in_window(&error.in_english()));
    if let Some(error) = error {
        tx.note(
            &order.id,
            &Note::WindowError {
                code: error.code_text().to_owned(),
                words: error.in_english(),
            },
        );
        order.window_error = Some(error);
    }
    if let Some(api) = order.gateway.filter(|&api| takes_money_unasked(order, api))
        && matches!(order.status, OrderStatus::Pending | OrderStatus::Failed)
    {
        (order.in_window, order.unanswered) = (false, true);
        tx.enqueue(Task::Watch.job(&order.id, api), tx.now + TAKE_OVER_AFTER);
        orders::advance(
            &mut tx,
            &mut locked,
            Change::Ask,
            StatusReason::BackFromWindow,
        )
        .await?;
    }
    let order = locked.order.clone();
    locked.commit(tx).await?;
    if let Some(trouble) = trouble {
        app.observe_buyer(order.route.as_deref(), &order, Err(trouble))
            .await;
    }
    Ok(())
}

/// The buyer is back from a window that takes money, which they had opened before the order moved
/// to another gateway. It moves back.
pub(crate) async fn return_to_paying_gateway(
    app: &App,
    order: &order::Model,
    items: &[order_item::Model],
) -> Result<(), Error> {
    let suitable = app
        .gateways
        .routes
        .suitable(&routing::wanted_by(order, items))
        .unwrap_or_default();
    let Some(&choice) = suitable
        .iter()
        .find(|choice| Some(choice.terms.api) == order.former_gateway)
    else {
        return Ok(());
    };
    let (mut tx, mut locked) = app.lock(&Actor::Buyer, order).await?;
    if locked.order.status == OrderStatus::Pending {
        move_to(&mut tx, &mut locked.order, choice);
    }
    Ok(locked.commit(tx).await?)
}

/// The checkout's link has been opened. After a window, as by the Back button, that is the buyer's
/// return.
pub(crate) async fn revisit(app: &Arc<App>, order: &order::Model) -> Result<(), Error> {
    if order.in_window {
        record_return(app, &Actor::Buyer, order, None).await?;
    }
    let key = format!("checkout {}", order.id);
    if order.status == OrderStatus::Pending
        && app
            .throttle
            .allows(&key, INQUIRIES_FOR_A_LINK, app.store.now())
    {
        ask_if_paid(app, order).await;
    }
    Ok(())
}

/// The gateway at which money can have come for the order without our hearing of it.
pub(super) fn paying_gateway(order: &order::Model) -> Option<GatewayApi> {
    match order.status {
        OrderStatus::Pending => {
            (order.gateway.filter(|&api| takes_money_unasked(order, api))).or(order.former_gateway)
        }
        OrderStatus::AwaitingDeposit => order.gateway,
        _ => None,
    }
}

/// Brings the order up to date if that gateway answers soon. If not, the sweep is still there.
pub(super) async fn ask_if_paid(app: &Arc<App>, order: &order::Model) {
    let is_up = |&api: &GatewayApi| {
        let route = app.gateways.routes.named(order.route_at(api));
        route.is_none_or(|route| route.open_until(app.store.now()).is_none())
    };
    if let Some(api) = paying_gateway(order).filter(is_up) {
        let (shared, id) = (Arc::clone(app), order.id.clone());
        let asked = async move { sync(&shared, &id, api).await.map(drop) };
        if let Err(error) = app.wait_at_most(ASK_WITHIN, asked).await {
            tracing::warn!(order_id = %order.id, %error, "cannot tell whether the order was paid");
        }
    }
}
