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
use crate::store::{StoreError, Tx, sql};

/// The orders that hold a redemption of `code`: open ones, and those that were granted. A
/// subscription holds one, by its first order.
pub(crate) fn redemptions(code: &str) -> Select<order::Entity> {
    let open = order::Column::Status.is_in(OrderStatus::open());
    order::Entity::find()
        .filter(order::Column::Coupon.eq(code))
        .filter(order::Column::Period.is_null())
        .filter(open.or(order::Column::PaidAt.is_not_null()))
}

/// Keeps anyone else from redeeming a coupon that has a limit, until this commits.
pub(crate) async fn lock(tx: &Tx, coupon: &Coupon) -> Result<(), StoreError> {
    if coupon.max_redemptions.or(coupon.max_per_customer).is_some() {
        coupon::Entity::find_by_id(&coupon.code)
            .lock(LockType::NoKeyUpdate)
            .one(tx.db())
            .await?;
    }
    Ok(())
}

/// Why `customer_id` may not redeem the coupon, which is locked.
pub(crate) async fn refusal(
    tx: &Tx,
    coupon: &Coupon,
    customer_id: &str,
) -> Result<Option<Failure>, StoreError> {
    let theirs = redemptions(&coupon.code).filter(order::Column::CustomerId.eq(customer_id));
    if let Some(limit) = coupon.max_per_customer
        && theirs.count(tx.db()).await? >= limit.into()
    {
        return Ok(Some(Failure::CouponUsed));
    }
    if let Some(limit) = coupon.max_redemptions
        && kept_count(tx, &coupon.code).await? >= limit.into()
    {
        return Ok(Some(Failure::CouponExhausted));
    }
    Ok(None)
}

/// The orders are counted once. From then on [`count`] keeps the number.
async fn kept_count(tx: &Tx, code: &str) -> Result<i64, StoreError> {
    let kept = "COALESCE((SELECT redemptions FROM coupon_counts WHERE code = ?), -1)";
    if let kept @ 0.. = sql::sum(tx.db(), kept, [code.into()]).await? {
        return Ok(kept);
    }
    let counted = i64::try_from(redemptions(code).count(tx.db()).await?).unwrap_or(i64::MAX);
    let keep = "INSERT INTO coupon_counts (code, redemptions) VALUES (?, ?) ON CONFLICT (code) DO UPDATE SET redemptions = excluded.redemptions";
    sql::run(tx.db(), keep, [code.into(), counted.into()]).await?;
    Ok(counted)
}

/// Records that `order` has taken its coupon's redemption, with a `change` of 1, or given it back.
pub(super) async fn count(tx: &Tx, order: &order::Model, change: i64) -> Result<(), StoreError> {
    let Some(code) = order
        .coupon
        .as_ref()
        .filter(|_| order.period.is_none() && change != 0)
    else {
        return Ok(());
    };
    let update = "UPDATE coupon_counts SET redemptions = redemptions + ? WHERE code = ?";
    sql::run(tx.db(), update, [change.into(), code.into()]).await
}
