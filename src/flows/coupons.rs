//! Makes coupons, one at a time or in batches, and finds the one that a buyer has typed.

use sea_orm::sea_query::Expr;
use sea_orm::{EntityTrait, ExprTrait, IntoActiveModel, QueryFilter};
use serde::Serialize;
use utoipa::ToSchema;

use super::{App, Error, catalog};
use crate::domain::actor::Actor;
use crate::domain::coupon::{Coupon, canonical_code, random_code};
use crate::domain::ids::new_id;
use crate::domain::messages::ErrorCode;
use crate::domain::product::Product;
use crate::steps::coupons;
use crate::steps::idempotency::Idempotency;
use crate::store::Tx;
use crate::store::entities::coupon::{Entity, Model};

/// Single-use codes on the same terms.
#[derive(Serialize, ToSchema)]
pub(crate) struct CouponBatch {
    id: String,
    pub codes: Vec<String>,
    /// Those of them that an order or a subscription holds.
    pub redeemed: Vec<String>,
}

/// A code stays in its batch. Gives the coupon as it is kept.
pub(crate) async fn put(app: &App, actor: &Actor, mut coupon: Coupon) -> Result<Coupon, Error> {
    let known = Entity::find_by_id(&coupon.code)
        .one(app.store.reader())
        .await?;
    coupon.batch_id = known.and_then(|known| known.coupon.batch_id);
    catalog::put(
        app,
        actor,
        row(app, actor, coupon.clone()).into_active_model(),
    )
    .await?;
    Ok(coupon)
}

/// The same from the coupon as it is, which nobody else changes meanwhile.
pub(crate) async fn change(
    app: &App,
    actor: &Actor,
    code: &str,
    change: impl FnOnce(Coupon) -> Result<Coupon, Error>,
) -> Result<Coupon, Error> {
    let change = |known: Model| {
        let batch_id = known.coupon.batch_id.clone();
        Ok(row(
            app,
            actor,
            Coupon {
                batch_id,
                ..change(known.coupon)?
            },
        ))
    };
    let changed = catalog::change::<Entity>(app, actor, canonical_code(code), change).await?;
    Ok(changed.ok_or(Error::NotFound("coupon"))?.coupon)
}

/// Each code is that of `terms` and then some random letters. Gives the batch as JSON, which is also
/// what a repeat of the request gets.
pub(crate) async fn make_batch(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    terms: Coupon,
    count: usize,
) -> Result<String, Error> {
    let tx = app.store.begin(actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let id = new_id("cb");
    let mut codes: Vec<_> = (0..count).map(|_| random_code(&terms.code)).collect();
    codes.sort_unstable();
    let single_use = |code: &String| Coupon {
        code: code.clone(),
        batch_id: Some(id.clone()),
        max_redemptions: Some(1),
        ..terms.clone()
    };
    tx.insert(codes.iter().map(|code| row(app, actor, single_use(code))))
        .await?;
    let redeemed = Vec::new();
    app.commit_with_answer(
        tx,
        request,
        CouponBatch {
            id,
            codes,
            redeemed,
        },
    )
    .await
}

pub(crate) async fn batch(app: &App, id: String) -> Result<CouponBatch, Error> {
    let db = app.store.reader();
    let rows = Entity::find().filter(Expr::cust("coupon ->> 'batch_id'").eq(&id));
    let rows = rows.all(db).await?;
    if rows.is_empty() {
        return Err(Error::NotFound("coupon batch"));
    }
    let mut codes: Vec<_> = rows.into_iter().map(|row| row.id).collect();
    codes.sort_unstable();
    let redeemed = coupons::redeemed_in_batch(db, &id).await?;
    Ok(CouponBatch {
        id,
        codes,
        redeemed,
    })
}

/// The coupon that was `typed`, if it is good now for at least one of `products`.
pub(super) async fn find(tx: &Tx, typed: &str, products: &[Product]) -> Result<Coupon, Error> {
    let refuse = |code, problem| Err(Error::unusable(code, "coupon", problem));
    let row = Entity::find_by_id(canonical_code(typed))
        .one(tx.db())
        .await?;
    match row.map(|row| row.coupon) {
        None => refuse(ErrorCode::UnknownCoupon, "names no coupon"),
        Some(coupon) if coupon.expires_at.is_some_and(|end| end <= tx.now) => {
            refuse(ErrorCode::CouponExpired, "has expired")
        }
        Some(coupon) if Some(tx.now) < coupon.starts_at => {
            refuse(ErrorCode::CouponNotStarted, "cannot be used yet")
        }
        Some(coupon) if !products.iter().any(|product| coupon.covers(product)) => refuse(
            ErrorCode::CouponNotApplicable,
            "is for none of these products",
        ),
        Some(coupon) => Ok(coupon),
    }
}

fn row(app: &App, actor: &Actor, coupon: Coupon) -> Model {
    Model {
        id: coupon.code.clone(),
        coupon,
        updated_at: app.store.now(),
        updated_by: actor.name().to_owned(),
    }
}
