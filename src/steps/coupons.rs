//! A coupon's limits. An order is its own reservation, so one that fails has given its redemption
//! back, once, by failing.

use sea_orm::sea_query::LockType;
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, PaginatorTrait, QueryFilter, QuerySelect, Select,
};

use crate::domain::coupon::Coupon;
use crate::domain::messages::Failure;
use crate::domain::order::OrderStatus;
use crate::store::entities::{coupon, order};
use crate::store::{StoreError, Tx};

/// The orders that hold a redemption of `code`: open ones, and those that were granted. A
/// subscription holds one, by its first order.
pub(crate) fn redemptions(code: &str) -> Select<order::Entity> {
    let open = order::Column::Status.is_in(OrderStatus::open());
    order::Entity::find()
        .filter(order::Column::Coupon.eq(code))
        .filter(order::Column::Period.is_null())
        .filter(open.or(order::Column::PaidAt.is_not_null()))
}

/// Why `customer_id` may not redeem it now. If they may, nobody else can until this commits.
pub(crate) async fn reserve(
    tx: &Tx,
    coupon: &Coupon,
    customer_id: &str,
) -> Result<Option<Failure>, StoreError> {
    if coupon.max_redemptions.or(coupon.max_per_customer).is_some() {
        coupon::Entity::find_by_id(&coupon.code)
            .lock(LockType::NoKeyUpdate)
            .one(tx.db())
            .await?;
    }
    let all = redemptions(&coupon.code);
    let theirs = all
        .clone()
        .filter(order::Column::CustomerId.eq(customer_id));
    for (limit, counted, refusal) in [
        (coupon.max_per_customer, theirs, Failure::CouponUsed),
        (coupon.max_redemptions, all, Failure::CouponExhausted),
    ] {
        if let Some(limit) = limit
            && counted.count(tx.db()).await? >= limit.into()
        {
            return Ok(Some(refusal));
        }
    }
    Ok(None)
}
