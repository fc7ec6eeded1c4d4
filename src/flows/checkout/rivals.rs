//! In each of a learner's scopes one order at a time can be paid, so a new one takes the others' place.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryTrait};

use crate::domain::coupon::Coupon;
use crate::domain::messages::Failure;
use crate::domain::order::{Change, OrderStatus};
use crate::flows::Error;
use crate::steps::{LockedOrder, coupons, orders, seats};
use crate::store::entities::{order, order_item};
use crate::store::{Tx, queries};

/// The orders that `new` is to supersede.
pub(super) async fn lock(tx: &Tx, new: &LockedOrder) -> Result<Vec<LockedOrder>, Error> {
    let mut rivals = Vec::new();
    let in_scope = order_item::Entity::find()
        .filter(Expr::cust("order_items.order_id = orders.id"))
        .filter(
            Expr::cust("order_items.product ->> 'scope'")
                .is_in(new.items.iter().map(|item| &item.product.scope)),
        );
    let theirs = order::Column::LearnerId
        .eq(&new.order.learner_id)
        .and(order::Column::Status.ne(OrderStatus::Scheduled));
    let mut open = orders::still_open(tx, theirs.and(Expr::exists(in_scope.into_query()))).await?;
    open.sort_by_key(|order| order.created_at);
    for rival in open {
        let rival = LockedOrder::lock(tx, &rival).await?;
        let has_settled_one = rivals
            .iter()
            .any(|other: &LockedOrder| other.order.is_request());
        if rival.order.is_request() && (has_settled_one || !settles(new, &rival)) {
            continue;
        }
        if rival.order.status == OrderStatus::Confirming {
            return Err(Error::Conflict(Failure::PaymentInProgress {
                order_id: rival.order.id,
            }));
        }
        rivals.push(rival);
    }
    Ok(rivals)
}

/// A payment request is owed beside another, and gives way only to its customer's own order of all that
/// it is for. One order stands for one request, the oldest.
fn settles(new: &LockedOrder, request: &LockedOrder) -> bool {
    let is_ordered =
        |item: &order_item::Model| (new.items.iter()).any(|own| own.product.id == item.product.id);
    !new.order.is_request()
        && new.order.customer_id == request.order.customer_id
        && request.items.iter().all(is_ordered)
}

/// Supersedes `rivals`, and reserves the seats and the coupon of `new`, which may have been theirs.
pub(super) async fn replace(
    tx: &mut Tx,
    rivals: Vec<LockedOrder>,
    new: &LockedOrder,
    coupon: Option<&Coupon>,
) -> Result<(), Error> {
    // All at once and first, so that two orders cannot each wait for a lock that the other has.
    let items = (rivals.iter().chain([new])).flat_map(|order| &order.items);
    let limited = items.filter(|item| item.product.capacity.is_some());
    let mut product_ids: Vec<_> = limited.map(|item| item.product.id.clone()).collect();
    if let Some(id) = &new.order.replaces_subscription {
        let replaced = queries::subscription(tx.db(), id).await?;
        product_ids.extend(replaced.products().map(|plan| plan.id.clone()));
    }
    if !product_ids.is_empty() {
        seats::lock(tx, &product_ids).await?;
    }
    if let Some(coupon) = coupon {
        coupons::lock(tx, coupon).await?;
    }
    for mut rival in rivals {
        let failure = Failure::Superseded {
            by: new.order.id.clone(),
        };
        orders::fail(tx, &mut rival, Change::Supersede, failure).await?;
        rival.save(tx).await?;
    }
    let products: Vec<_> = new.items.iter().map(|item| &item.product).collect();
    if let Some(why) = seats::reserve(tx, &seats::holder(&new.order), &products).await? {
        return Err(Error::Conflict(why));
    }
    if let Some(coupon) = coupon
        && let Some(why) = coupons::refusal(tx, coupon, &new.order.customer_id).await?
    {
        return Err(Error::Conflict(why));
    }
    Ok(())
}
