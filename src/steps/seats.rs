//! The seats of products that have a `capacity`. Each is held by an order, by a subscription, or by
//! an enrollment that was given. Their number is kept, so that a sale never counts them.
//!
//! Seats are locked after the learner and the order, in the order of their products' ids, and before
//! any coupon.

use sea_orm::sea_query::LockType;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::LockedOrder;
use crate::domain::messages::Failure;
use crate::domain::product::{Product, order_type};
use crate::store::entities::seat_count::{Column, Entity, Model};
use crate::store::entities::{grant, order, subscription};
use crate::store::{StoreError, Tx, queries, sql};

/// Who holds a seat of a product, whose id is each `?`.
const HOLDERS: &str = "
    SELECT CASE o.order_type WHEN 'first_billing' THEN 'sub_' || o.id ELSE o.id END AS id
    FROM orders o JOIN order_items i ON i.order_id = o.id
    WHERE o.status IN ('pending', 'confirming', 'awaiting_deposit') AND o.period IS NULL AND i.product ->> 'id' = ?
    UNION SELECT COALESCE(order_id, id) FROM grants
    WHERE product_id = ? AND revoked_at IS NULL AND subscription_id IS NULL AND (order_id IS NOT NULL OR kind = 'enrollment')
    UNION SELECT id FROM subscriptions
    WHERE status IN ('active', 'past_due', 'paused') AND ? IN (product ->> 'id', next_product ->> 'id')
    UNION SELECT s.id FROM subscriptions s JOIN grants g ON g.subscription_id = s.id
    WHERE s.status IN ('active', 'past_due', 'paused') AND g.product_id = ? AND g.revoked_at IS NULL AND g.valid_from >= s.current_period_start";

/// A subscription holds the seat of the order that starts it from the outset.
pub(crate) fn holder(order: &order::Model) -> String {
    if order.order_type == order_type::FIRST_BILLING {
        order.id.subscription_id()
    } else {
        order.id.to_string()
    }
}

/// Gives the counts of those of the products that have a capacity.
pub(crate) async fn lock<'a>(
    tx: &Tx,
    product_ids: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<Model>, StoreError> {
    let counts = Entity::find()
        .filter(Column::ProductId.is_in(product_ids))
        .order_by_asc(Column::ProductId);
    Ok(counts.lock(LockType::NoKeyUpdate).all(tx.db()).await?)
}

/// Takes a seat of each of `products` that has a capacity, or says which has none left. The caller
/// must not commit then.
pub(crate) async fn reserve(
    tx: &Tx,
    holder_id: &str,
    products: &[&Product],
) -> Result<Option<Failure>, StoreError> {
    if products.iter().all(|product| product.capacity.is_none()) {
        return Ok(None);
    }
    let held = held_by(tx, holder_id).await?;
    let wanted = products.iter().map(|product| &product.id);
    for count in lock(tx, wanted.filter(|id| !held.contains(id))).await? {
        let is_full = |product: &&Product| {
            let capacity = product.capacity.filter(|_| product.id == count.product_id);
            capacity.is_some_and(|capacity| count.taken >= capacity.into())
        };
        if products.iter().any(is_full) {
            let product_id = count.product_id;
            return Ok(Some(Failure::SoldOut { product_id }));
        }
        set_held(tx, holder_id, count, true).await?;
    }
    Ok(None)
}

/// From now on `holder_id` has seats of just these products, whether or not any are left.
pub(crate) async fn keep_only(
    tx: &Tx,
    holder_id: &str,
    product_ids: &[&String],
) -> Result<(), StoreError> {
    exchange(tx, holder_id, &held_by(tx, holder_id).await?, product_ids).await
}

async fn exchange(
    tx: &Tx,
    holder_id: &str,
    held: &[String],
    product_ids: &[&String],
) -> Result<(), StoreError> {
    let gained = product_ids.iter().copied().filter(|id| !held.contains(id));
    let lost = held.iter().filter(|id| !product_ids.contains(id));
    let changed: Vec<_> = gained.chain(lost).collect();
    if changed.is_empty() {
        return Ok(());
    }
    for count in lock(tx, changed).await? {
        let is_gained = !held.contains(&count.product_id);
        set_held(tx, holder_id, count, is_gained).await?;
    }
    Ok(())
}

/// An order holds its seats while it is open.
pub(super) async fn follow_order(tx: &Tx, locked: &LockedOrder) -> Result<(), StoreError> {
    let open = (locked.items.iter()).filter(|_| locked.order.status.is_open());
    let product_ids: Vec<_> = open.map(|item| &item.product.id).collect();
    keep_only(tx, &holder(&locked.order), &product_ids).await
}

/// A running subscription holds a seat of its plan, and one of the plan that it is to move to. Until
/// the period ends it keeps that of a plan that it has upgraded from, since a refund would return it there.
pub(super) async fn follow_subscription(
    tx: &Tx,
    subscription: &subscription::Model,
) -> Result<(), StoreError> {
    let plans = (subscription.products()).filter(|_| !subscription.status.has_ended());
    let mut product_ids: Vec<_> = plans.map(|plan| &plan.id).collect();
    let (held, mut grants) = (held_by(tx, &subscription.id).await?, Vec::new());
    if !product_ids.is_empty() && held.iter().any(|id| !product_ids.contains(&id)) {
        grants = queries::grants(tx.db(), &subscription.learner_id).await?;
    }
    let left = subscription.current_tickets(&grants).into_iter();
    product_ids.extend(
        left.map(|ticket| &ticket.product_id)
            .filter(|id| held.contains(id)),
    );
    exchange(tx, &subscription.id, &held, &product_ids).await
}

/// A paid order keeps the seat of each item that still gives access.
pub(super) async fn follow_ending(tx: &Tx, ended: &grant::Model) -> Result<(), StoreError> {
    if ended.subscription_id.is_some() {
        return Ok(());
    }
    let holder_of = |grant: &grant::Model| {
        (grant.order_id.as_ref()).map_or_else(|| grant.id.clone(), ToString::to_string)
    };
    let (holder_id, grants) = (
        holder_of(ended),
        queries::grants(tx.db(), &ended.learner_id).await?,
    );
    let in_force =
        (grants.iter()).filter(|grant| grant.revoked_at.is_none() && holder_of(grant) == holder_id);
    let product_ids: Vec<_> = in_force.map(|grant| &grant.product_id).collect();
    keep_only(tx, &holder_id, &product_ids).await
}

/// Starts to count the product's seats, with those that are held already. Safe to repeat.
pub(crate) async fn start_counting(tx: &Tx, product_id: &String) -> Result<(), StoreError> {
    let none = Model {
        product_id: product_id.clone(),
        taken: 0,
    };
    tx.insert_new(none).await?;
    lock(tx, [product_id]).await?;
    let seat = format!(
        "INSERT INTO seats (holder_id, product_id) SELECT id, ? FROM ({HOLDERS}) AS holders WHERE TRUE ON CONFLICT DO NOTHING"
    );
    sql::run(tx.db(), &seat, [product_id; 5].map(Into::into)).await?;
    let count = "UPDATE seat_counts SET taken = (SELECT COUNT(*) FROM seats WHERE product_id = ?) WHERE product_id = ?";
    sql::run(tx.db(), count, [product_id; 2].map(Into::into)).await
}

pub(crate) async fn stop_counting(tx: &Tx, product_id: &str) -> Result<(), StoreError> {
    for table in ["seat_counts", "seats"] {
        let delete = format!("DELETE FROM {table} WHERE product_id = ?");
        sql::run(tx.db(), &delete, [product_id.into()]).await?;
    }
    Ok(())
}

async fn held_by(tx: &Tx, holder_id: &str) -> Result<Vec<String>, StoreError> {
    let held = "SELECT product_id AS id FROM seats WHERE holder_id = ?";
    let rows = sql::rows::<sql::Id>(tx.db(), held, [holder_id.into()]).await?;
    Ok(rows.into_iter().map(|row| row.id).collect())
}

/// `count` is locked.
async fn set_held(
    tx: &Tx,
    holder_id: &str,
    mut count: Model,
    is_held: bool,
) -> Result<(), StoreError> {
    let write = if is_held {
        "INSERT INTO seats (holder_id, product_id) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING holder_id AS id"
    } else {
        "DELETE FROM seats WHERE holder_id = ? AND product_id = ? RETURNING holder_id AS id"
    };
    let values = [holder_id.into(), (&count.product_id).into()];
    let changed = sql::rows::<sql::Id>(tx.db(), write, values).await?;
    if !changed.is_empty() {
        count.taken += if is_held { 1 } else { -1 };
        tx.update(&count).await?;
    }
    Ok(())
}
