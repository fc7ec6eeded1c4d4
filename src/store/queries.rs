//! Reads that more than one caller needs, inside a transaction or outside.

use sea_orm::sea_query::ExprTrait;
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select,
};

use super::StoreError;
use super::entities::{
    cash_receipt, customer, grant, hold, holiday, lesson_use, order, order_item, payment,
    payment_method, refund, seller, seller_terms, subscription,
};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::{BusinessDays, Timestamp};
use crate::domain::ids::OrderId;
use crate::domain::payment::GatewayApi;
use crate::domain::product::Product;
use crate::domain::secret::Secret;
use crate::store::entities::product;

type Found<T> = Result<T, StoreError>;

pub(crate) async fn order(db: &impl ConnectionTrait, id: &OrderId) -> Found<Option<order::Model>> {
    Ok(order::Entity::find_by_id(id.clone()).one(db).await?)
}

/// The order that a gateway calls `id`.
pub(crate) async fn order_named(
    db: &impl ConnectionTrait,
    id: &str,
) -> Found<Option<order::Model>> {
    let named = order::Column::Id
        .eq(id)
        .or(order::Column::ExternalId.eq(id));
    Ok(order::Entity::find().filter(named).one(db).await?)
}

/// The ticket of the subscription's current period.
pub(crate) async fn current_ticket(
    db: &impl ConnectionTrait,
    subscription: &subscription::Model,
) -> Found<Option<grant::Model>> {
    let tickets = grant::Entity::find().filter(grant::Column::SubscriptionId.eq(&subscription.id));
    Ok(tickets
        .filter(grant::Column::Period.eq(subscription.periods_paid))
        .one(db)
        .await?)
}

pub(crate) async fn items<'a>(
    db: &impl ConnectionTrait,
    orders: impl IntoIterator<Item = &'a OrderId>,
) -> Found<Vec<order_item::Model>> {
    let items = order_item::Entity::find().filter(order_item::Column::OrderId.is_in(orders));
    Ok(items
        .order_by_asc(order_item::Column::Position)
        .all(db)
        .await?)
}

pub(crate) async fn payments(
    db: &impl ConnectionTrait,
    order_id: &OrderId,
) -> Found<Vec<payment::Model>> {
    let payments = payment::Entity::find().filter(payment::Column::OrderId.eq(order_id));
    Ok(payments
        .order_by_asc(payment::Column::CreatedAt)
        .all(db)
        .await?)
}

pub(crate) async fn refunds(
    db: &impl ConnectionTrait,
    order_id: &OrderId,
) -> Found<Vec<refund::Model>> {
    let refunds = refund::Entity::find().filter(refund::Column::OrderId.eq(order_id));
    Ok(refunds
        .order_by_asc(refund::Column::CreatedAt)
        .order_by_asc(refund::Column::Id)
        .all(db)
        .await?)
}

pub(crate) async fn grants(
    db: &impl ConnectionTrait,
    learner_id: &str,
) -> Found<Vec<grant::Model>> {
    let grants = grant::Entity::find().filter(grant::Column::LearnerId.eq(learner_id));
    Ok(grants
        .order_by_asc(grant::Column::ValidFrom)
        .order_by_asc(grant::Column::CreatedAt)
        .order_by_asc(grant::Column::Id)
        .all(db)
        .await?)
}

/// Oldest first.
pub(crate) async fn holds(db: &impl ConnectionTrait, learner_id: &str) -> Found<Vec<hold::Model>> {
    let holds = hold::Entity::find().filter(hold::Column::LearnerId.eq(learner_id));
    Ok(holds.order_by_asc(hold::Column::CreatedAt).all(db).await?)
}

/// The lessons that are booked on `tickets` and still to come, soonest first.
pub(crate) async fn booked_lessons(
    db: &impl ConnectionTrait,
    tickets: &[grant::Model],
    now: Timestamp,
) -> Found<Vec<lesson_use::Model>> {
    let booked = lesson_use::Entity::find()
        .filter(lesson_use::Column::TicketId.is_in(tickets.iter().map(|ticket| &ticket.id)))
        .filter(lesson_use::Column::LessonAt.gt(now))
        .filter(lesson_use::Column::GivenBack.eq(false));
    let booked = booked.order_by_asc(lesson_use::Column::LessonAt);
    Ok(booked.all(db).await?)
}

/// Those of `ids` that the catalogue has.
pub(crate) async fn products<'a>(
    db: &impl ConnectionTrait,
    ids: impl IntoIterator<Item = &'a String>,
) -> Found<Vec<Product>> {
    let rows = product::Entity::find()
        .filter(product::Column::Id.is_in(ids))
        .all(db)
        .await?;
    Ok(rows.into_iter().map(|row| row.product).collect())
}

pub(crate) async fn subscriptions(
    db: &impl ConnectionTrait,
    learner_id: &str,
) -> Found<Vec<subscription::Model>> {
    let subscriptions =
        subscription::Entity::find().filter(subscription::Column::LearnerId.eq(learner_id));
    Ok(subscriptions
        .order_by_asc(subscription::Column::CreatedAt)
        .all(db)
        .await?)
}

/// Those that are not deleted, oldest first.
pub(crate) async fn cards(
    db: &impl ConnectionTrait,
    customer_id: &str,
) -> Found<Vec<payment_method::Model>> {
    let cards = payment_method::Entity::find()
        .filter(payment_method::Column::CustomerId.eq(customer_id))
        .filter(payment_method::Column::DeletedAt.is_null());
    Ok(cards
        .order_by_asc(payment_method::Column::CreatedAt)
        .all(db)
        .await?)
}

pub(crate) async fn card_with_key(
    db: &impl ConnectionTrait,
    api: GatewayApi,
    key: &Secret,
) -> Found<Option<payment_method::Model>> {
    let cards = payment_method::Entity::find()
        .filter(payment_method::Column::Gateway.eq(api))
        .filter(payment_method::Column::Fingerprint.eq(key.fingerprint()));
    Ok(cards.one(db).await?)
}

/// Oldest first.
pub(crate) async fn seller_terms(
    db: &impl ConnectionTrait,
    seller_id: &str,
) -> Found<Vec<seller_terms::Model>> {
    let terms = seller_terms::Entity::find().filter(seller_terms::Column::SellerId.eq(seller_id));
    Ok(terms.order_by_asc(seller_terms::Column::Id).all(db).await?)
}

pub(crate) async fn business_days(db: &impl ConnectionTrait) -> Found<BusinessDays> {
    let holidays = holiday::Entity::find().all(db).await?;
    Ok(BusinessDays::without(
        holidays
            .iter()
            .filter_map(|holiday| holiday.day.parse().ok()),
    ))
}

// These are reached through foreign keys, so they exist.

pub(crate) async fn customer(db: &impl ConnectionTrait, id: &str) -> Found<customer::Model> {
    customer::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("customer"))
}

pub(crate) async fn subscription(
    db: &impl ConnectionTrait,
    id: &str,
) -> Found<subscription::Model> {
    subscription::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("subscription"))
}

pub(crate) async fn seller(db: &impl ConnectionTrait, id: &str) -> Found<seller::Model> {
    seller::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("seller"))
}

pub(crate) async fn grant(db: &impl ConnectionTrait, id: &str) -> Found<grant::Model> {
    grant::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("grant"))
}

pub(crate) async fn payment_method(
    db: &impl ConnectionTrait,
    id: &str,
) -> Found<payment_method::Model> {
    payment_method::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("payment method"))
}

/// Up to `limit` of `rows`, newest first, from the one after the row whose id is `after`. `None`
/// if there is no such row.
pub(crate) async fn newest_first<E: EntityTrait>(
    store: &super::Store,
    mut rows: Select<E>,
    [time, id]: [E::Column; 2],
    after: Option<&str>,
    limit: u64,
) -> Found<Option<Vec<E::Model>>> {
    if let Some(after) = after {
        let cursor = E::find().filter(id.eq(after)).select_only().column(time);
        let Some(at) = cursor.into_tuple::<Timestamp>().one(store.reader()).await? else {
            return Ok(None);
        };
        rows = rows
            .filter(time.lte(at))
            .filter(time.lt(at).or(id.lt(after)));
    }
    let page = rows.order_by_desc(time).order_by_desc(id).limit(limit);
    store.readable(page, id).await.map(Some)
}

/// Those that the customer pays for, whoever learns.
pub(crate) async fn running_subscriptions(
    db: &impl ConnectionTrait,
    customer_id: &str,
) -> Found<Vec<subscription::Model>> {
    let theirs =
        subscription::Entity::find().filter(subscription::Column::CustomerId.eq(customer_id));
    let running = theirs.filter(subscription::Column::Status.is_in(SubscriptionStatus::running()));
    Ok(running
        .order_by_asc(subscription::Column::CreatedAt)
        .all(db)
        .await?)
}

/// Oldest first.
pub(crate) async fn cash_receipts(
    db: &impl ConnectionTrait,
    order_id: &OrderId,
) -> Found<Vec<cash_receipt::Model>> {
    let own = cash_receipt::Entity::find().filter(cash_receipt::Column::OrderId.eq(order_id));
    Ok(own
        .order_by_asc(cash_receipt::Column::CreatedAt)
        .all(db)
        .await?)
}
