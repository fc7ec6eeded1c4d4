//! The running subscriptions, as a sheet that the import reads.

use chrono::Datelike;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde_json::{Value, json};

use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::day_of;
use crate::domain::order::OrderStatus;
use crate::flows::{App, Error};
use crate::sheets::import::{KeyKind, State};
use crate::store::entities::order;
use crate::store::entities::subscription::{Column, Entity, Model};
use crate::store::queries;

const PAGE: u64 = 500;

pub(crate) struct Exported {
    pub id: String,
    /// Whether hanbeon is yet to charge for it, or may be charging now.
    pub billed_here: bool,
    /// By column.
    pub cells: Value,
}

/// Those after the one with the id `after`. None at the end.
pub(crate) async fn page(app: &App, after: &str) -> Result<Vec<Exported>, Error> {
    let running = Entity::find()
        .filter(Column::Status.is_in(SubscriptionStatus::running()))
        .filter(Column::Id.gt(after));
    let mut rows = Vec::new();
    for subscription in running
        .order_by_asc(Column::Id)
        .limit(PAGE)
        .all(app.store.reader())
        .await?
    {
        rows.push(row(app, subscription).await?);
    }
    Ok(rows)
}

async fn row(app: &App, subscription: Model) -> Result<Exported, Error> {
    let db = app.store.reader();
    let customer = queries::customer(db, &subscription.customer_id).await?;
    let card = queries::payment_method(db, &subscription.payment_method_id).await?;
    let key = card
        .deleted_at
        .is_none()
        .then(|| app.billing_key(&card))
        .transpose()?;
    let ticket = queries::current_ticket(db, &subscription).await?;
    let paid_by = match ticket.as_ref().and_then(|ticket| ticket.order_id.as_ref()) {
        Some(id) => Some(app.order(id).await?),
        None => None,
    };
    let open = order::Entity::find()
        .filter(order::Column::SubscriptionId.eq(&subscription.id))
        .filter(order::Column::Status.is_in(OrderStatus::open()));
    // The other system could not know that a free period must end without consent.
    let lapses =
        !subscription.has_paid && subscription.consent.is_none() && subscription.product.price > 0;
    let state = match subscription.status {
        _ if subscription.cancel_at_period_end
            || lapses
            || subscription.renewal().next_terms().is_none() =>
        {
            State::Cancelling
        }
        SubscriptionStatus::PastDue => State::PastDue,
        SubscriptionStatus::Paused => State::Paused,
        _ => State::Active,
    };
    let cells = json!({
        "customer_id": customer.id, "name": customer.name, "phone": customer.phone, "email": customer.email,
        "learner_id": subscription.learner_id, "product_id": subscription.product.id, "price": subscription.product.price,
        "billing_key": key.as_ref().map(|key| key.key.expose()), "key_kind": KeyKind::of(card.gateway), "customer_key": card.customer_key,
        "paid_through": day_of(subscription.renews_at()).pred_opt(), "billing_day": day_of(subscription.waits_until.unwrap_or(subscription.billing_date().anchor)).day(),
        "state": state, "paused_until": subscription.paused_until.filter(|_| state == State::Paused).map(day_of),
        "lessons_left": ticket.map(|ticket| ticket.lessons_left),
        "last_payment_id": paid_by.as_ref().filter(|order| order.amount > order.refunded_amount && order.gateway == Some(card.gateway)).map(order::Model::id_at_gateway),
        "next_amount": subscription.renewal().next_terms().map(|(_, amount)| amount),
    });
    Ok(Exported {
        billed_here: !subscription.billed_externally || open.one(db).await?.is_some(),
        id: subscription.id,
        cells,
    })
}
