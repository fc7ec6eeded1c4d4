use axum::Json;
use sea_orm::{EntityTrait, PaginatorTrait};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::coupon::{Coupon, canonical_code};
use crate::domain::messages::Complaint;
use crate::domain::money::{Currency, MAX_AMOUNT};
use crate::flows::{App, Error, catalog};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids};
use crate::http::fields::{self, Time};
use crate::http::{Answer, State};
use crate::steps::coupons;
use crate::store::entities::coupon;

const MAX_PRODUCTS: usize = 1_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct CouponInput {
    /// In minor units. Give this or `percent_off`.
    amount_off: Option<i64>,
    /// 1 to 100.
    percent_off: Option<u8>,
    /// The currency of `amount_off`, KRW by default.
    #[schema(value_type = Option<String>)]
    currency: Option<Currency>,
    /// The products that it is for; by default all.
    product_ids: Option<Vec<String>>,
    /// No order can be made with it from then on.
    expires_at: Option<Time>,
    /// How many periods of a subscription it lowers, 1 by default.
    periods: Option<u16>,
    max_redemptions: Option<u32>,
    max_per_customer: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RedeemedCoupon {
    #[serde(flatten)]
    coupon: Coupon,
    /// Orders with it that are open or were granted.
    redemptions: u64,
}

impl CouponInput {
    pub(in crate::http) fn into_coupon(self, code: &str) -> Result<Coupon, Error> {
        match (self.amount_off, self.percent_off) {
            (Some(amount), None) => drop(fields::within("amount_off", amount, 1..=MAX_AMOUNT)?),
            (None, Some(percent)) => drop(fields::within("percent_off", percent, 1..=100)?),
            _ => {
                return Err(Error::invalid("amount_off", Complaint::OneDiscount));
            }
        }
        if let Some(ids) = &self.product_ids {
            if !(1..=MAX_PRODUCTS).contains(&ids.len()) {
                return Err(Error::invalid(
                    "product_ids",
                    format!("must have 1 to {MAX_PRODUCTS} ids"),
                ));
            }
            ids.iter()
                .try_for_each(|id| fields::id("product_ids", id))?;
        }
        Ok(Coupon {
            code: canonical_code(code),
            amount_off: self.amount_off,
            percent_off: self.percent_off,
            currency: self.currency.unwrap_or(Currency::KRW),
            product_ids: self.product_ids,
            expires_at: self.expires_at.map(|at| at.0),
            periods: fields::within("periods", self.periods.unwrap_or(1), 1..=1_200)?,
            max_redemptions: self.max_redemptions,
            max_per_customer: self.max_per_customer,
        })
    }
}

/// Create or replace a coupon
///
/// A code's case does not count. Orders that exist keep their discount and their redemption.
#[utoipa::path(put, path = "/v1/coupons/{code}", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("code" = String, Path)), request_body = CouponInput,
    responses((status = 200, description = "The coupon", body = RedeemedCoupon)))]
pub(super) async fn put_coupon(
    app: State,
    key: Key<Catalog>,
    Ids(code): Ids<String>,
    Body(input): Body<CouponInput>,
) -> Answer<RedeemedCoupon> {
    let coupon = input.into_coupon(&code)?;
    catalog::put_coupon(&app, &key.actor, &coupon).await?;
    redeemed(&app, coupon).await
}

/// Get a coupon
#[utoipa::path(get, path = "/v1/coupons/{code}", tag = "catalog", security(("api_key" = ["read"])),
    params(("code" = String, Path)),
    responses((status = 200, description = "The coupon", body = RedeemedCoupon)))]
pub(super) async fn get_coupon(
    app: State,
    _: Key<Read>,
    Ids(code): Ids<String>,
) -> Answer<RedeemedCoupon> {
    let row = coupon::Entity::find_by_id(canonical_code(&code))
        .one(app.store.reader())
        .await?;
    redeemed(&app, row.ok_or(Error::NotFound("coupon"))?.coupon).await
}

async fn redeemed(app: &App, coupon: Coupon) -> Answer<RedeemedCoupon> {
    let redemptions = coupons::redemptions(&coupon.code)
        .count(app.store.reader())
        .await?;
    Ok(Json(RedeemedCoupon {
        coupon,
        redemptions,
    }))
}
