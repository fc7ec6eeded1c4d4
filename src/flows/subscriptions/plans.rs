//! Changes to what a subscription costs.

use std::sync::Arc;

use sea_orm::ColumnTrait;

use super::{lock_billed, save};
use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::ids::OrderId;
use crate::domain::messages::{ErrorCode, Failure, StatusReason};
use crate::domain::money::{Currency, LEAST_CHARGE_WON};
use crate::domain::named_ids::{CustomerId, LearnerId, ProductId};
use crate::domain::order::OrderStatus;
use crate::domain::product::{Product, SUBSCRIPTION_KIND, order_type};
use crate::flows::{App, Error, cards, catalog, checkout};
use crate::steps::{LockedOrder, facts, orders};
use crate::store::entities::order;
use crate::store::entities::subscription::Model;
use crate::store::{Tx, queries};

/// No gateway refuses this many won. A smaller difference waits for the period's end.
const LEAST_UPGRADE_WON: i64 = 1_000;

/// Gives the upgrade's order, if the change is one.
pub(crate) async fn change_plan(
    app: &Arc<App>,
    actor: &Actor,
    id: &str,
    ProductId(product_id): ProductId<'_>,
) -> Result<Option<OrderId>, Error> {
    let (mut tx, subscription) = lock_billed(app, actor, id).await?;
    let product = other_plan(&tx, &subscription, product_id).await?;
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
    let Some(amount) = upgrade_price(&subscription, &product, tx.now) else {
        // Choosing the current plan again undoes a change that is waiting, but not a rise.
        let stays = product.id == subscription.product.id;
        let mut changed = subscription.clone();
        if !stays
            || changed
                .next_product
                .as_ref()
                .is_some_and(|next| next.id != product.id)
        {
            changed.next_product = (!stays).then_some(product);
            changed.next_needs_consent = false;
        }
        return save(tx, &subscription, changed, EventType::SubscriptionUpdated)
            .await
            .map(|()| None);
    };

    if card.deleted_at.is_some() {
        return Err(Error::Conflict(Failure::ChangeCardFirst));
    }
    app.gateways.get(card.gateway)?.check_room()?;
    let (draft, items) = orders::draft(
        &tx,
        OrderId::random(),
        CustomerId(&subscription.customer_id),
        LearnerId(&subscription.learner_id),
        vec![(product, amount)],
    );
    let order = order::Model {
        order_type: order_type::UPGRADE.to_owned(),
        subscription_id: Some(subscription.id),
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
    orders::open(&mut tx, &locked.order, &locked.items).await?;
    let order_id = locked.order.id.clone();
    checkout::send(app, tx, locked, card.gateway, StatusReason::ChargingUpgrade).await?;
    Ok(Some(order_id))
}

async fn other_plan(tx: &Tx, subscription: &Model, id: &str) -> Result<Product, Error> {
    let product = catalog::product(tx, id).await?;
    let current = &subscription.product;
    if product.kind != SUBSCRIPTION_KIND
        || product.subject_or_id() != current.subject_or_id()
        || product.currency != current.currency
    {
        return Err(Error::invalid(
            "product_id",
            "must be a subscription of the same subject and currency",
        ));
    }
    Ok(product)
}

/// The difference in price for the rest of the period, rounded down. `None` if the change is to
/// wait for the period's end.
fn upgrade_price(subscription: &Model, product: &Product, now: Timestamp) -> Option<i64> {
    let current = &subscription.product;
    let start = subscription.current_period_start;
    let end = subscription.current_period_end;
    let comparable = product.id != current.id && product.interval_months == current.interval_months;
    if !comparable
        || subscription.status != SubscriptionStatus::Active
        || subscription.cancel_at_period_end
        || !(start..end).contains(&now)
    {
        return None;
    }
    let seconds = |from: Timestamp| i128::from((end - from).num_seconds());
    let amount =
        (i128::from(product.price - current.price) * seconds(now)).checked_div(seconds(start))?;
    let least = if current.currency == Currency::KRW {
        LEAST_UPGRADE_WON
    } else {
        1
    };
    i64::try_from(amount).ok().filter(|&amount| amount >= least)
}

/// From the next renewal on. A rise waits for the subscriber's consent.
pub(crate) async fn set_price(app: &App, actor: &Actor, id: &str, price: i64) -> Result<(), Error> {
    let (tx, subscription) = lock_billed(app, actor, id).await?;
    let current = &subscription.product;
    if subscription
        .next_product
        .as_ref()
        .is_some_and(|next| next.id != current.id)
    {
        return Err(Error::Conflict(Failure::PlanChangePending));
    }
    let card = queries::payment_method(tx.db(), &subscription.payment_method_id).await?;
    let route = app.gateways.routes.named(card.route.as_deref());
    let least = route
        .map_or(0, |route| route.least_charge(Currency::KRW))
        .max(LEAST_CHARGE_WON);
    if current.currency == Currency::KRW && price < least {
        return Err(Error::unusable(
            ErrorCode::AmountBelowMinimum,
            "price",
            format!("is below the {least} won that this card can be charged"),
        ));
    }
    let next_product = (price != current.price).then(|| Product {
        price,
        ..current.clone()
    });
    save(
        tx,
        &subscription,
        Model {
            next_product,
            next_needs_consent: price > current.price,
            ..subscription.clone()
        },
        EventType::SubscriptionUpdated,
    )
    .await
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
        given_at: tx.now,
        recorded_by: tx.by(),
    });
    save(
        tx,
        subscription,
        Model {
            consent,
            ..subscription.clone()
        },
        EventType::SubscriptionConsented,
    )
    .await
}
