//! A coupon's limits. An order is its own reservation, so one that fails has given its redemption
//! back, once, by failing. One that is put on a running subscription is redeemed for good.

use std::collections::BTreeSet;

use sea_orm::sea_query::LockType;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::domain::coupon::Coupon;
use crate::domain::messages::Failure;
use crate::store::entities::{coupon, order, subscription};
use crate::store::{StoreError, Tx, sql};

/// Each redemption's code and customer. Orders hold one while they are open, and once they are
/// granted. A subscription that began with a coupon holds one, by its first order.
const REDEMPTIONS: &str = "(
    SELECT coupon AS code, customer_id FROM orders
    WHERE coupon IS NOT NULL AND period IS NULL AND (status IN ('pending', 'confirming', 'awaiting_deposit') OR paid_at IS NOT NULL)
    UNION ALL SELECT code, customer_id FROM coupon_uses) AS redemptions";

/// 1 if the customer, who is each `?`, has paid for something here or before an import.
const HAS_PAID: &str = "
    SELECT 1 WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = ? AND paid_at IS NOT NULL AND amount > 0)
       OR EXISTS (SELECT 1 FROM subscriptions WHERE customer_id = ? AND has_paid)
       OR EXISTS (SELECT 1 FROM grants WHERE learner_id = ? AND reason = 'imported')";

pub(crate) async fn redemptions(db: &impl ConnectionTrait, code: &str) -> Result<i64, StoreError> {
    let count = format!("SELECT COUNT(*) FROM {REDEMPTIONS} WHERE code = ?");
    sql::sum(db, &count, [code.into()]).await
}

pub(crate) async fn redeemed_in_batch(
    db: &impl ConnectionTrait,
    batch_id: &str,
) -> Result<Vec<String>, StoreError> {
    let codes = format!(
        "SELECT id FROM coupons WHERE coupon ->> 'batch_id' = ? AND EXISTS (SELECT 1 FROM {REDEMPTIONS} WHERE code = coupons.id) ORDER BY id"
    );
    let rows = sql::rows::<sql::Id>(db, &codes, [batch_id.into()]).await?;
    Ok(rows.into_iter().map(|row| row.id).collect())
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
    if coupon.max_per_customer.is_some() || coupon.new_customers_only {
        // These limits reach across codes, which the coupon's own lock does not.
        tx.lock_named(&format!("coupons of {customer_id}")).await?;
        let theirs = redeemed_by(tx, customer_id).await?;
        let is_alike = |other: &&Coupon| {
            other.code == coupon.code
                || (coupon.batch_id.is_some() && other.batch_id == coupon.batch_id)
        };
        let used = u32::try_from(theirs.iter().filter(is_alike).count()).unwrap_or(u32::MAX);
        if coupon.max_per_customer.is_some_and(|limit| used >= limit) {
            return Ok(Some(Failure::CouponUsed));
        }
        if coupon.new_customers_only
            && (theirs.iter().any(|other| other.new_customers_only)
                || sql::sum(tx.db(), HAS_PAID, [customer_id; 3].map(Into::into)).await? > 0)
        {
            return Ok(Some(Failure::NotANewCustomer));
        }
    }
    if let Some(limit) = coupon.max_redemptions
        && kept_count(tx, &coupon.code).await? >= limit.into()
    {
        return Ok(Some(Failure::CouponExhausted));
    }
    Ok(None)
}

/// The coupon of each of the customer's redemptions.
async fn redeemed_by(tx: &Tx, customer_id: &str) -> Result<Vec<Coupon>, StoreError> {
    let codes = format!("SELECT code AS id FROM {REDEMPTIONS} WHERE customer_id = ?");
    let codes = sql::rows::<sql::Id>(tx.db(), &codes, [customer_id.into()]).await?;
    if codes.is_empty() {
        return Ok(Vec::new());
    }
    let distinct: BTreeSet<_> = codes.iter().map(|code| &code.id).collect();
    let rows = coupon::Entity::find().filter(coupon::Column::Id.is_in(distinct));
    let rows = rows.all(tx.db()).await?;
    let coupon = |code: &sql::Id| Some(rows.iter().find(|row| row.id == code.id)?.coupon.clone());
    Ok(codes.iter().filter_map(coupon).collect())
}

/// The redemptions are counted once. From then on [`add_to_count`] keeps the number.
async fn kept_count(tx: &Tx, code: &str) -> Result<i64, StoreError> {
    let kept = "COALESCE((SELECT redemptions FROM coupon_counts WHERE code = ?), -1)";
    if let kept @ 0.. = sql::sum(tx.db(), kept, [code.into()]).await? {
        return Ok(kept);
    }
    let counted = redemptions(tx.db(), code).await?;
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
    add_to_count(tx, code, change).await
}

/// Records that `code` has been put on a running subscription.
pub(crate) async fn redeem_on(
    tx: &Tx,
    code: &str,
    subscription: &subscription::Model,
) -> Result<(), StoreError> {
    let insert =
        "INSERT INTO coupon_uses (code, customer_id, subscription_id, at) VALUES (?, ?, ?, ?)";
    let (customer_id, id) = (&subscription.customer_id, &subscription.id);
    sql::run(
        tx.db(),
        insert,
        [code.into(), customer_id.into(), id.into(), tx.now.into()],
    )
    .await?;
    add_to_count(tx, code, 1).await
}

async fn add_to_count(tx: &Tx, code: &str, change: i64) -> Result<(), StoreError> {
    let update = "UPDATE coupon_counts SET redemptions = redemptions + ? WHERE code = ?";
    sql::run(tx.db(), update, [change.into(), code.into()]).await
}
