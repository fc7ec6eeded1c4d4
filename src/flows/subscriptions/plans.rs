//! Changes to what a subscription costs.

use std::sync::Arc;

use sea_orm::ColumnTrait;

use super::{check_not_charging, lock_billed, save};
use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::actor::Actor;
use crate::domain::coupon::canonical_code;
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::messages::{ErrorCode, Failure, StatusReason};
use crate::domain::money::{Currency, LEAST_CHARGE_WON};
use crate::domain::named_ids::{CustomerId, LearnerId, ProductId};
use crate::domain::order::OrderStatus;
use crate::domain::product::{Product, SUBSCRIPTION_KIND, order_type};
use crate::domain::terms::{Terms, TermsCause};
use crate::domain::upgrade::CurrentPeriod;
use crate::flows::{App, Error, cards, catalog, checkout, coupons};
use crate::steps::access::holds;
use crate::steps::{self, LockedOrder, facts, orders, seats, subscriptions};
use crate::store::entities::subscription::Model;
use crate::store::entities::{grant, order, payment_method};
use crate::store::{Tx, queries};

/// What a subscriber was told that a change of plan costs. It may cost less by the time that they ask.
pub(crate) struct Shown {
    pub price: i64,
    pub due_now: i64,
}

/// Gives the upgrade's order, if the change is one.
pub(crate) async fn change_plan(
    app: &Arc<App>,
    actor: &Actor,
    id: &str,
    ProductId(product_id): ProductId<'_>,
    shown: Option<Shown>,
) -> Result<Option<OrderId>, Error> {
    let (mut tx, subscription) = lock_billed(app, actor, id).await?;
    let listed = other_plan(&tx, &subscription, product_id).await?;
    let (list_price, product) = (listed.price, listed.priced_at(tx.now).into_plan());
    seats::lock(
        &tx,
        (subscription.products().chain([&product])).map(|plan| &plan.id),
    )
    .await?;
    let open = orders::still_open(&tx, order::Column::SubscriptionId.eq(id)).await?;
    if let Some(unknown) = open
        .iter()
        .find(|order| order.status == OrderStatus::Confirming)
    {
        return Err(Error::Conflict(Failure::PaymentInProgress {
            order_id: unknown.id.clone(),
        }));
    }
    let card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    if product.id != subscription.product.id {
        cards::check_tax(&tx, card.route.as_deref(), card.gateway, [&product])?;
    }
    let grants = queries::grants(tx.db(), &subscription.learner_id).await?;
    let price = upgrade_price(&tx, &subscription, &grants, &product, list_price).await?;
    if shown.is_some_and(|shown| shown.price < product.price || Some(shown.due_now) < price) {
        return Err(Error::Conflict(Failure::PlanPriceChanged));
    }
    let Some(amount) = price else {
        if product.id != subscription.product.id {
            reserve_seat(&tx, &subscription.id, &product).await?;
        }
        let mut changed = subscription.clone();
        subscriptions::choose_plan(&tx, &mut changed, product).await?;
        check_least(app, &subscription, &card, &changed.terms(), "product_id")?;
        save(tx, &subscription, changed, EventType::SubscriptionUpdated).await?;
        return Ok(None);
    };
    if card.deleted_at.is_some() {
        return Err(Error::Conflict(Failure::ChangeCardFirst));
    }
    app.gateways.get(card.gateway)?.check_room()?;
    let (draft, mut items) = orders::draft(
        &tx,
        OrderId::random(),
        CustomerId(&subscription.customer_id),
        LearnerId(&subscription.learner_id),
        vec![(product, amount)],
    );
    for item in &mut items {
        item.extends = subscription
            .current_tickets(&grants)
            .last()
            .map(|ticket| ticket.id.clone());
    }
    let order = order::Model {
        order_type: order_type::UPGRADE.to_owned(),
        subscription_id: Some(subscription.id.clone()),
        gateway: Some(card.gateway),
        route: card.route,
        payment_method_id: Some(card.id),
        ..draft
    };
    let locked = LockedOrder::new(
        order,
        items,
        queries::customer(tx.db(), &subscription.learner_id).await?,
    );
    if let Some(why) = checkout::objection(
        app,
        &facts::of_order(&tx, &locked, app.config.is_live()).await?,
    )? {
        return Err(Error::Conflict(why));
    }
    checkout::check_chargeable(app, &tx, &locked, card.gateway).await?;
    // One who has chosen the plan for the next period has its seat already.
    if (subscription.next_product.as_ref()).is_none_or(|next| next.id != product_id) {
        reserve_seat(&tx, &seats::holder(&locked.order), locked.product()?).await?;
    }
    orders::open(&mut tx, &locked.order, &locked.items).await?;
    let order_id = locked.order.id.clone();
    checkout::send(app, tx, locked, card.gateway, StatusReason::ChargingUpgrade).await?;
    Ok(Some(order_id))
}

pub(super) fn is_alternative(product: &Product, current: &Product) -> bool {
    product.kind == SUBSCRIPTION_KIND
        && product.subject_or_id() == current.subject_or_id()
        && product.currency == current.currency
}

async fn other_plan(tx: &Tx, subscription: &Model, id: &str) -> Result<Product, Error> {
    let product = catalog::product(tx, id).await?;
    let current = &subscription.product;
    if !is_alternative(&product, current) {
        return Err(Error::invalid(
            "product_id",
            "must be a subscription of the same subject and currency",
        ));
    }
    if product.id != current.id {
        catalog::check_on_sale(&product)?;
    }
    Ok(product)
}

pub(super) async fn reserve_seat(tx: &Tx, holder_id: &str, plan: &Product) -> Result<(), Error> {
    let refusal = seats::reserve(tx, holder_id, &[plan]).await?;
    refusal.map_or(Ok(()), |why| Err(Error::Conflict(why)))
}

/// `None` if the change is to wait for the period's end.
pub(super) async fn upgrade_price(
    tx: &Tx,
    subscription: &Model,
    grants: &[grant::Model],
    plan: &Product,
    list_price: i64,
) -> Result<Option<i64>, Error> {
    let listed = catalog::product(tx, &subscription.product.id).await?;
    let period = CurrentPeriod {
        terms: &subscriptions::terms_of_period(tx, subscription).await?,
        list_price: listed.price,
        number: subscription.periods_paid,
        days: subscription.current_period(grants),
    };
    let is_billed = subscription.status == SubscriptionStatus::Active
        && subscription.periods_paid > 0
        && !subscription.cancel_at_period_end
        && !subscription.billing_stopped;
    let hold = holds::unfinished(tx, &subscription.learner_id, plan.subject_or_id()).await?;
    let price = period.upgrade_price(plan, list_price, tx.now);
    Ok(price.filter(|_| is_billed && hold.is_none()))
}

/// Refuses terms under which the card would be asked for less than it can be charged.
pub(super) fn check_least(
    app: &App,
    subscription: &Model,
    card: &payment_method::Model,
    terms: &Terms,
    field: &str,
) -> Result<(), Error> {
    let route = app.gateways.routes.named(card.route.as_deref());
    let least = route
        .map_or(0, |route| route.least_charge(Currency::KRW))
        .max(LEAST_CHARGE_WON); // The current plan is charged again while a new price waits for its date or for consent.
    let charged = [terms.upcoming()]
        .into_iter()
        .chain((!terms.changes_plan()).then_some(&terms.product));
    let mut amounts = charged.flat_map(|plan| {
        [
            plan.price,
            terms.price_of(plan, subscription.periods_paid + 1),
        ]
    });
    if terms.product.currency == Currency::KRW && amounts.any(|amount| (1..least).contains(&amount))
    {
        let problem = format!("comes to less than the {least} won that this card can be charged");
        return Err(Error::unusable(
            ErrorCode::AmountBelowMinimum,
            field,
            problem,
        ));
    }
    Ok(())
}

/// From the next renewal on. A rise waits for the subscriber's consent.
pub(crate) async fn set_price(app: &App, actor: &Actor, id: &str, price: i64) -> Result<(), Error> {
    let (tx, subscription) = lock_billed(app, actor, id).await?;
    if subscription.terms().changes_plan() {
        return Err(Error::Conflict(Failure::PlanChangePending));
    }
    let card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    let terms = subscription.terms().at_price(price, None);
    check_least(app, &subscription, &card, &terms, "price")?;
    let mut changed = subscription.clone();
    subscriptions::change_terms(&tx, &mut changed, TermsCause::PriceSet, terms).await?;
    save(tx, &subscription, changed, EventType::SubscriptionUpdated).await
}

/// Lowers the coming periods. A coupon that has periods left is given up only if `may_replace`, and
/// sending that one again changes nothing.
pub(crate) async fn add_coupon(
    app: &App,
    actor: &Actor,
    id: &str,
    typed: &str,
    may_replace: bool,
) -> Result<(), Error> {
    let (tx, subscription) = lock_billed(app, actor, id).await?;
    let (terms, period) = (subscription.terms(), subscription.periods_paid);
    match (terms.coupon.as_ref()).filter(|_| terms.coupon_periods_left(period) > 0) {
        Some(running) if running.code == canonical_code(typed) => return Ok(()),
        Some(running) if !may_replace => {
            let code = running.code.clone();
            return Err(Error::Conflict(Failure::CouponRunning { code }));
        }
        _ => check_not_charging(&tx, id).await?,
    }
    let coupon = coupons::find(&tx, typed, std::slice::from_ref(terms.upcoming())).await?;
    let terms = terms.with_coupon(Some(coupon.clone()), period);
    if terms.coupon_periods_left(period) == 0 {
        return Err(Error::Conflict(Failure::PlanChangePending));
    }
    let card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    check_least(app, &subscription, &card, &terms, "coupon")?;
    let mut changed = subscription.clone();
    subscriptions::change_terms(&tx, &mut changed, TermsCause::CouponAdded, terms).await?;
    steps::coupons::lock(&tx, &coupon).await?;
    if let Some(why) = steps::coupons::refusal(&tx, &coupon, &subscription.customer_id).await? {
        return Err(Error::Conflict(why));
    }
    steps::coupons::redeem_on(&tx, &coupon.code, &subscription).await?;
    save(tx, &subscription, changed, EventType::SubscriptionUpdated).await
}

/// `amount` is what the subscriber was shown.
pub(crate) async fn consent(app: &App, actor: &Actor, id: &str, amount: i64) -> Result<(), Error> {
    let (tx, subscription) = lock_billed(app, actor, id).await?;
    match subscription.renewal().consent_needed() {
        // A pause can outlast a consent, so then it is recorded anew.
        None if subscription
            .consent
            .as_ref()
            .is_some_and(|given| given.amount == amount) =>
        {
            match subscription.status {
                SubscriptionStatus::Paused => record_consent(tx, &subscription, amount).await,
                _ => Ok(()),
            }
        }
        None => Err(Error::Conflict(Failure::NoConsentNeeded)),
        Some(needed) if needed != amount => Err(Error::unusable(
            ErrorCode::AmountMismatch,
            "amount",
            format!("is not the {needed} that needs consent"),
        )),
        Some(_) if tx.now < subscription.renewal().consent_opens_at() => {
            Err(Error::Conflict(Failure::ConsentTooEarly {
                from: subscription.renewal().consent_opens_at(),
            }))
        }
        Some(_) => record_consent(tx, &subscription, amount).await,
    }
}

async fn record_consent(tx: Tx, subscription: &Model, amount: i64) -> Result<(), Error> {
    let consent = Some(Consent {
        amount,
        price: subscription.renewal().wanted().price,
        given_at: tx.now,
        recorded_by: tx.by(),
    });
    save(
        tx,
        subscription,
        Model {
            consent,
            consent_asked: None,
            ..subscription.clone()
        },
        EventType::SubscriptionConsented,
    )
    .await
}
