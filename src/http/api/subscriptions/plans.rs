use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::show;
use crate::domain::money::MAX_AMOUNT;
use crate::domain::named_ids::ProductId;
use crate::flows::checkout;
use crate::flows::subscriptions::plans;
use crate::http::auth::{Catalog, Key, Orders};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::resources::{Order, Subscription};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlanInput {
    /// A subscription of the same subject.
    product_id: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PlanChange {
    #[serde(flatten)]
    subscription: Subscription,
    /// The order that pays for an upgrade. The plan changes only once it is `paid`.
    upgrade: Option<Order>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PriceInput {
    price: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ConsentInput {
    /// What the subscriber agreed to: the subscription's `consent_needed.amount`.
    amount: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CouponChoice {
    /// Its code, in any case.
    coupon: String,
    /// Gives up the periods that are left of the subscription's coupon.
    #[serde(default)]
    replace: bool,
}

/// Put a coupon on a subscription
///
/// It lowers its `periods` from the next renewal on, and its end needs no consent. 409 `coupon_running`,
/// `coupon_exhausted`, `coupon_already_used`, `not_a_new_customer`, `plan_change_pending` or `payment_in_progress`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/coupon", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = CouponChoice,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn add_coupon(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<CouponChoice>,
) -> Answer<Subscription> {
    plans::add_coupon(&app, &key.actor, &id, &body.coupon, body.replace).await?;
    show(&app, &id).await
}

/// Change a subscription's plan
///
/// A dearer plan of the same interval is charged now, pro rata. Any other takes over at the period's
/// end, and choosing the current plan undoes that. 409 `payment_in_progress`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/plan", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = PlanInput,
    responses((status = 200, description = "The subscription, and any upgrade's order", body = PlanChange)))]
pub(super) async fn change_plan(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<PlanInput>,
) -> Answer<PlanChange> {
    let upgrade =
        match plans::change_plan(&app, &key.actor, &id, ProductId(&body.product_id), None).await? {
            Some(order_id) => Some(checkout::show(&app, &order_id).await?),
            None => None,
        };
    Ok(Json(PlanChange {
        subscription: show(&app, &id).await?.0,
        upgrade,
    }))
}

/// Set a subscriber's price
///
/// From the next renewal on. A rise is charged only with the subscriber's consent; without it they
/// go on at their old price.
#[utoipa::path(put, path = "/v1/subscriptions/{id}/price", tag = "subscriptions", security(("api_key" = ["catalog"])),
    params(("id" = String, Path)), request_body = PriceInput,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn put_subscription_price(
    app: State,
    key: Key<Catalog>,
    Ids(id): Ids<String>,
    Body(body): Body<PriceInput>,
) -> Answer<Subscription> {
    plans::set_price(
        &app,
        &key.actor,
        &id,
        fields::within("price", body.price, 1..=MAX_AMOUNT)?,
    )
    .await?;
    show(&app, &id).await
}

/// Record a subscriber's consent
///
/// To a rise, or to the end of a free period. 409 `consent_too_early` before the last 30 days, or
/// `no_consent_needed`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/consent", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = ConsentInput,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn record_consent(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<ConsentInput>,
) -> Answer<Subscription> {
    plans::consent(&app, &key.actor, &id, body.amount).await?;
    show(&app, &id).await
}
