use axum::Json;
use axum::response::Response;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{EntityTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::created;
use super::edits::{self, Patch};
use super::list::{Limit, List};
use crate::domain::coupon::{Coupon, canonical_code};
use crate::domain::messages::Complaint;
use crate::domain::money::{Currency, MAX_AMOUNT};
use crate::flows::coupons::{self, CouponBatch};
use crate::flows::{App, Error};
use crate::http::auth::{Catalog, Key, Read};
use crate::http::extract::{Body, Ids, Keyed, Params};
use crate::http::fields::{self, Time};
use crate::http::problem::Problem;
use crate::http::{Answer, State};
use crate::steps::coupons::redemptions;
use crate::store::entities::coupon;

const MAX_PRODUCTS: usize = 1_000;
pub(in crate::http) const MAX_CODES: usize = 1_000;
const MAX_PREFIX_CHARS: usize = 20;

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
    /// No order can be made with it before then.
    starts_at: Option<Time>,
    /// No order can be made with it from then on.
    expires_at: Option<Time>,
    /// How many periods of a subscription it lowers, 1 by default.
    periods: Option<u16>,
    max_redemptions: Option<u32>,
    /// In a batch, it counts all of the batch's codes.
    max_per_customer: Option<u32>,
    /// Only for a customer who has never paid, and has redeemed no other such coupon.
    new_customers_only: Option<bool>,
    /// The path's, if it is sent.
    code: Option<String>,
    /// Ignored, so that what `GET` gives can be sent back.
    #[serde(rename = "batch_id")]
    _batch_id: Option<String>,
    /// Ignored too.
    #[serde(rename = "redemptions")]
    _redemptions: Option<i64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BatchInput {
    /// 1 to 1,000.
    count: usize,
    /// What each code starts with: up to 20 characters.
    prefix: Option<String>,
    /// The terms of each code. Its `max_redemptions` is 1.
    coupon: CouponInput,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RedeemedCoupon {
    #[serde(flatten)]
    coupon: Coupon,
    /// Orders with it that are open or were granted, and running subscriptions that it was put on.
    redemptions: i64,
}

impl CouponInput {
    pub(in crate::http) fn into_coupon(self, code: &str) -> Result<Coupon, Error> {
        edits::check_same_id(
            "code",
            self.code.as_deref().map(canonical_code).as_deref(),
            &canonical_code(code),
        )?;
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
        if let Some((start, end)) = self.starts_at.zip(self.expires_at)
            && end.0 <= start.0
        {
            return Err(Error::invalid("expires_at", Complaint::BeforeStart));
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
            starts_at: self.starts_at.map(|at| at.0),
            new_customers_only: self.new_customers_only.unwrap_or(false),
            batch_id: None,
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
    let coupon = coupons::put(&app, &key.actor, input.into_coupon(&code)?).await?;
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

/// Change some fields of a coupon
#[utoipa::path(patch, path = "/v1/coupons/{code}", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("code" = String, Path)), request_body = CouponInput,
    responses((status = 200, description = "The coupon", body = RedeemedCoupon)))]
pub(super) async fn update_coupon(
    app: State,
    key: Key<Catalog>,
    Ids(code): Ids<String>,
    Body(patch): Body<Patch>,
) -> Answer<RedeemedCoupon> {
    let change = |known: Coupon| {
        edits::patched::<CouponInput>(serde_json::json!(known), patch)?.into_coupon(&code)
    };
    redeemed(
        &app,
        coupons::change(&app, &key.actor, &code, change).await?,
    )
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct CouponQuery {
    batch_id: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List coupons
///
/// Whoever has a code can use it, so this needs the scope that makes them.
#[utoipa::path(get, path = "/v1/coupons", tag = "catalog", security(("api_key" = ["catalog"])), params(CouponQuery),
    responses((status = 200, description = "A page, by code", body = List<RedeemedCoupon>)))]
pub(super) async fn list_coupons(
    app: State,
    _: Key<Catalog>,
    Params(query): Params<CouponQuery>,
) -> Answer<List<RedeemedCoupon>> {
    let wanted = coupon::Entity::find().apply_if(query.batch_id, |all, id| {
        all.filter(Expr::cust("coupon ->> 'batch_id'").eq(id))
    });
    let page = Limit::new(query.limit.as_deref())?
        .by_id(
            &app,
            wanted,
            coupon::Column::Id,
            query.after.as_deref(),
            |row| row.id.clone(),
        )
        .await?;
    let mut coupons = Vec::new();
    for row in page.rows() {
        coupons.push(redeemed(&app, row.coupon.clone()).await?.0);
    }
    Ok(page.showing(coupons))
}

/// Make a batch of single-use codes
#[utoipa::path(post, path = "/v1/coupon-batches", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("Idempotency-Key" = String, Header)), request_body = BatchInput,
    responses((status = 201, description = "The batch", body = CouponBatch)))]
pub(super) async fn create_coupon_batch(
    app: State,
    key: Key<Catalog>,
    Keyed(request, input): Keyed<BatchInput>,
) -> Result<Response, Problem> {
    let count = fields::within("count", input.count, 1..=MAX_CODES)?;
    fields::line("prefix", &input.prefix, MAX_PREFIX_CHARS)?;
    input
        .prefix
        .iter()
        .try_for_each(|prefix| fields::id("prefix", prefix))?;
    fields::within(
        "max_redemptions",
        input.coupon.max_redemptions.unwrap_or(1),
        1..=1,
    )?;
    let terms = input
        .coupon
        .into_coupon(&input.prefix.unwrap_or_default())?;
    Ok(created(
        coupons::make_batch(&app, &key.actor, &request, terms, count).await?,
    ))
}

/// Get a batch's codes
///
/// Whoever has a code can use it, so this needs the scope that makes them.
#[utoipa::path(get, path = "/v1/coupon-batches/{id}", tag = "catalog", security(("api_key" = ["catalog"])),
    params(("id" = String, Path)), responses((status = 200, description = "The batch", body = CouponBatch)))]
pub(super) async fn get_coupon_batch(
    app: State,
    _: Key<Catalog>,
    Ids(id): Ids<String>,
) -> Answer<CouponBatch> {
    Ok(Json(coupons::batch(&app, id).await?))
}

async fn redeemed(app: &App, coupon: Coupon) -> Answer<RedeemedCoupon> {
    let redemptions = redemptions(app.store.reader(), &coupon.code).await?;
    Ok(Json(RedeemedCoupon {
        coupon,
        redemptions,
    }))
}
