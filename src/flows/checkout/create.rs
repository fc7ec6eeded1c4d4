//! Creates an order from our own rows, if the validators would let it be paid.

use std::sync::Arc;

use chrono::TimeDelta;
use futures_util::future::join_all;
use sea_orm::EntityTrait;
use serde_json::Value;

use super::basket::{self, NewItem};
use super::{objection, rivals, window, with_checkout};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::Recipient;
use crate::domain::coupon::Coupon;
use crate::domain::ids::OrderId;
use crate::domain::installments::{self, Installments};
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::money::{Currency, Money};
use crate::domain::named_ids::{CustomerId, LearnerId};
use crate::domain::payment::{Method, Provider};
use crate::domain::payment_request::{TIME_TO_PAY, USUAL_TIME_TO_PAY};
use crate::domain::product::order_type;
use crate::flows::{App, Error, coupons, links, routing};
use crate::gateways::{Choice, Wanted};
use crate::rules::facts::Facts;
use crate::steps::idempotency::Idempotency;
use crate::steps::{
    LockedOrder, access, cash_receipts, facts, lock_learner, notices, orders, subscriptions,
};
use crate::store::entities::{customer, order, order_item};
use crate::store::{Tx, queries};

#[derive(Clone)]
pub(crate) struct NewOrder {
    pub customer_id: String,
    pub learner_id: Option<String>,
    pub items: Vec<NewItem>,
    pub coupon: Option<String>,
    pub gateway: Option<Provider>,
    pub method: Option<Method>,
    pub installments: Option<Installments>,
    pub app_scheme: Option<String>,
    pub lesson_at: Option<Timestamp>,
    pub lesson_settings: Option<Value>,
    pub reference: Option<String>,
    pub metadata: Option<Value>,
    pub return_url: Option<String>,
    pub replaces: Option<Replaced>,
    pub expires_at: Option<Timestamp>,
    /// If it is to be sent to its customer as a payment request: how often to remind them.
    pub reminders: Option<u8>,
    pub cash_receipt: Option<Recipient>,
}

/// The subscription that a package is to replace.
#[derive(Clone)]
pub(crate) enum Replaced {
    OfItsSubject,
    Named(String),
}

/// How a try at creating the order ended.
enum Created<T> {
    Answer(T),
    /// Nothing was written. The gateway is to be asked about these orders before they are superseded.
    AskFirst(Vec<order::Model>),
}

/// Gives the order as JSON, which is also what a repeat of the request gets.
pub(crate) async fn create(
    app: &Arc<App>,
    actor: &Actor,
    request: &Idempotency,
    new: NewOrder,
) -> Result<String, Error> {
    let mut has_asked = false;
    loop {
        match try_create(app, actor, request, new.clone(), has_asked).await? {
            Created::Answer(answer) => return Ok(answer),
            Created::AskFirst(rivals) => {
                join_all(rivals.iter().map(|rival| window::ask_if_paid(app, rival))).await;
                has_asked = true;
            }
        }
    }
}

async fn try_create(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    new: NewOrder,
    has_asked: bool,
) -> Result<Created<String>, Error> {
    let mut tx = app.store.begin(actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(Created::Answer(answer));
    }
    let (mut locked, facts) = match admit(app, &mut tx, new.clone(), has_asked).await? {
        Created::Answer(admitted) => admitted,
        Created::AskFirst(rivals) => return Ok(Created::AskFirst(rivals)),
    };
    route(app, &mut locked, new.gateway)?;
    orders::open(&mut tx, &locked.order, &locked.items).await?;
    if let Some(to) = &new.cash_receipt {
        cash_receipts::keep_number(&tx, &app.cipher, &locked.order, to).await?;
    }

    if locked.order.gateway.is_none() {
        access::grant(&mut tx, &mut locked, None, app.rules.plan(&facts)?).await?;
        locked.save(&tx).await?;
    }

    let payer = queries::customer(tx.db(), &locked.order.customer_id).await?;
    if locked.order.is_request() && locked.order.status.is_open() {
        if app.solapi.is_some() && payer.phone.is_none() {
            let problem = "is needed to send a payment request. PUT /v1/customers/{id} first";
            return Err(Error::unusable(
                ErrorCode::BuyerDetailsRequired,
                "customer.phone",
                problem,
            ));
        }
        notices::request_payment(&mut tx, &locked).await?;
    }
    let mut answer = with_checkout(app, &locked.order, &locked.items, payer);
    answer.client_token = Some(links::client_token(app, &locked.order.id).0);
    Ok(Created::Answer(
        app.commit_with_answer(tx, request, answer).await?,
    ))
}

/// What the order would cost now, or why it would be refused. Nothing is committed.
pub(crate) async fn quote(app: &App, actor: &Actor, new: NewOrder) -> Result<Money, Error> {
    let mut tx = app.store.begin(actor).await?;
    match admit(app, &mut tx, new, true).await? {
        Created::Answer((locked, _)) => Ok(locked.order.total()),
        Created::AskFirst(_) => Err(Error::Busy),
    }
}

/// Prices and validates the order, and gives it the place of its rivals, its seats and its coupon.
async fn admit(
    app: &App,
    tx: &mut Tx,
    new: NewOrder,
    has_asked: bool,
) -> Result<Created<(LockedOrder, Facts)>, Error> {
    let learner = lock_people(tx, &new).await?;
    let (draft, mut items, coupon) = draft(app, tx, &new, &learner.id).await?;
    check_fit(app, &draft, &new, tx.now)?;
    let pay_by = pay_by(&new, tx.now)?;
    for item in &items {
        if new
            .lesson_at
            .is_some_and(|at| Some(at) < item.product.starts_at)
        {
            return Err(Error::invalid("lesson_at", Complaint::BeforeStart));
        }
    }
    for (item, asked) in items.iter_mut().zip(new.items) {
        if app.rules.kind_rules(&item.product.kind).extends {
            basket::set_extension_target(tx, &learner.id, item, asked.entitlement_id).await?;
        }
    }
    let order = order::Model {
        coupon: coupon.as_ref().map(|coupon| coupon.code.clone()),
        coupon_terms: coupon
            .clone()
            .filter(|_| draft.order_type == order_type::FIRST_BILLING),
        replaces_subscription: replaced(tx, &draft, &items, new.replaces).await?,
        any_gateway: new.gateway.is_none(),
        pay_by,
        reminders: new.reminders.map(i32::from),
        method: new.method,
        installments: new.installments,
        app_scheme: new.app_scheme,
        lesson_at: new.lesson_at,
        lesson_settings: new.lesson_settings,
        reference: new.reference,
        metadata: new.metadata,
        return_url: new.return_url,
        ..draft
    };
    let locked = LockedOrder::new(order, items, learner);
    let facts = facts::of_order(tx, &locked, app.config.is_live()).await?;
    if let Some(why) = objection(app, &facts)? {
        return Err(Error::Conflict(why));
    }
    let rivals = rivals::lock(tx, &locked).await?;
    if !has_asked
        && rivals
            .iter()
            .any(|rival| window::paying_gateway(&rival.order).is_some())
    {
        return Ok(Created::AskFirst(
            rivals.into_iter().map(|rival| rival.order).collect(),
        ));
    }
    rivals::replace(tx, rivals, &locked, coupon.as_ref()).await?;
    Ok(Created::Answer((locked, facts)))
}

/// The order and its items at today's prices, and its coupon.
async fn draft(
    app: &App,
    tx: &Tx,
    new: &NewOrder,
    learner_id: &str,
) -> Result<(order::Model, Vec<order_item::Model>, Option<Coupon>), Error> {
    let products = basket::products(&app.rules, tx, &new.items).await?;
    let coupon = match &new.coupon {
        Some(typed) => Some(coupons::find(tx, typed, &products).await?),
        None => None,
    };
    let amounts = match &coupon {
        Some(coupon) => coupon.apply(&products),
        None => products.iter().map(|product| product.price).collect(),
    };
    let mut priced = basket::priced(tx, &new.items, products, amounts).await?;
    for item in &mut priced {
        basket::apply_trial(tx, learner_id, item).await?;
    }
    let (priced, bundle_ids): (_, Vec<_>) = (priced.into_iter())
        .map(|item| ((item.product, item.amount), item.bundle_id))
        .unzip();
    let (order, mut items) = orders::draft(
        tx,
        OrderId::random(),
        CustomerId(&new.customer_id),
        LearnerId(learner_id),
        priced,
    );
    for (item, bundle_id) in items.iter_mut().zip(bundle_ids) {
        item.bundle_id = bundle_id;
    }
    Ok((order, items, coupon))
}

/// Gives the learner, locked.
async fn lock_people(tx: &Tx, new: &NewOrder) -> Result<customer::Model, Error> {
    let unknown = |field| {
        Error::unusable(
            ErrorCode::UnknownCustomer,
            field,
            "names no customer; PUT /v1/customers/{id} first",
        )
    };
    let Some(learner_id) = &new.learner_id else {
        return lock_learner(tx, &new.customer_id)
            .await?
            .ok_or_else(|| unknown("customer_id"));
    };
    customer::Entity::find_by_id(&new.customer_id)
        .one(tx.db())
        .await?
        .ok_or_else(|| unknown("customer_id"))?;
    lock_learner(tx, learner_id)
        .await?
        .ok_or_else(|| unknown("learner_id"))
}

/// `None` for the usual deadline. One of its own never outlasts the lesson that the order books.
fn pay_by(new: &NewOrder, now: Timestamp) -> Result<Option<Timestamp>, Error> {
    match new.expires_at {
        Some(end) if !TIME_TO_PAY.contains(&(end - now)) => {
            Err(Error::invalid("expires_at", Complaint::NotADeadline))
        }
        end => {
            let end = end.or(new.reminders.map(|_| now + USUAL_TIME_TO_PAY));
            Ok(end.map(|end| new.lesson_at.map_or(end, |lesson| lesson.min(end))))
        }
    }
}

async fn replaced(
    tx: &Tx,
    order: &order::Model,
    items: &[order_item::Model],
    asked: Option<Replaced>,
) -> Result<Option<String>, Error> {
    let (Some(asked), Some(item)) = (asked, items.first()) else {
        return Ok(None);
    };
    let refuse = |problem| Err(Error::invalid("replaces_subscription", problem));
    if order.order_type != order_type::LUMP_SUM {
        return refuse("is for a package");
    }
    let running =
        subscriptions::running(tx, &order.learner_id, item.product.subject_or_id()).await?;
    match (running.map(|running| running.id), asked) {
        (Some(id), Replaced::OfItsSubject) => Ok(Some(id)),
        (Some(id), Replaced::Named(named)) if id == named => Ok(Some(id)),
        _ => refuse("names no running subscription of the learner to the package's subject"),
    }
}

/// An order that costs nothing needs no route, unless it is to register a card.
fn route(app: &App, locked: &mut LockedOrder, gateway: Option<Provider>) -> Result<(), Error> {
    let order = &mut locked.order;
    let wanted = Wanted {
        gateway,
        ..routing::wanted_by(order, &locked.items)
    };
    if order.amount == 0 && !wanted.recurring {
        return Ok(());
    }
    let products: Vec<_> = locked.items.iter().map(|item| &item.product).collect();
    let priced_by = if order.coupon.is_some() {
        "coupon"
    } else {
        "items"
    };
    let Choice { route, terms } = app.choose_route(&wanted, &products, priced_by)?;
    (order.gateway, order.route) = (Some(terms.api), Some(route.name.clone()));
    order.expires_at = Some(order.first_deadline(app.config.order_expiry_hours));
    Ok(())
}

/// The fields that suit only some types of order.
fn check_fit(app: &App, order: &order::Model, new: &NewOrder, now: Timestamp) -> Result<(), Error> {
    let books_nothing = !app.rules.kind_rules(&order.order_type).books_a_lesson;
    match new.lesson_at {
        Some(_) if books_nothing => return Err(Error::invalid("lesson_at", "is for a trial")),
        Some(at) if at <= now || at > now + TimeDelta::days(366) => {
            return Err(Error::invalid("lesson_at", Complaint::NotWithinAYear));
        }
        _ => {}
    }
    match new.installments {
        Some(Installments::UpTo(_)) if order_type::is_recurring(&order.order_type) => {
            return Err(Error::invalid(
                "installments",
                "can only be `fixed` for a subscription, whose window offers no choice",
            ));
        }
        Some(Installments::Fixed(_)) if !installments::can_be_split(order.total()) => {
            let least = Money::new(installments::LEAST_WON, Currency::KRW);
            return Err(Error::invalid(
                "installments",
                format!("can be fixed only for {least} or more"),
            ));
        }
        _ => {}
    }
    match new.method {
        Some(method) if !Method::OFFERED.contains(&method) => {
            Err(Error::invalid("method", "cannot be asked for"))
        }
        Some(Method::Transfer | Method::VirtualAccount)
            if order_type::is_recurring(&order.order_type) =>
        {
            Err(Error::invalid(
                "method",
                "cannot pay for a subscription, which needs a billing key",
            ))
        }
        _ => Ok(()),
    }
}
