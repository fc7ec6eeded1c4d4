use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use super::case;
use crate::domain::money::MAX_AMOUNT;
use crate::flows::checkout;
use crate::flows::support::orders::{self, OfflinePayment};
use crate::http::auth::{Key, Support};
use crate::http::extract::{Body, OrderPath};
use crate::http::fields::{self, Time};
use crate::http::{Answer, State};
use crate::store::resources::Order;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OfflinePaymentInput {
    amount: i64,
    /// What finds it on your bank statement. One reference pays one order.
    reference: String,
    /// Now by default.
    paid_at: Option<Time>,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OrderFailure {
    /// The gateway's reference for its word that nothing was charged.
    gateway_reference: String,
    reason: String,
}

/// Record a payment that was made outside any gateway
///
/// It goes through the validators and the processor, and into the ledger's `bank`. Safe to repeat.
/// 409 with a validator's code, `payment_in_progress` or `reference_used`.
#[utoipa::path(post, path = "/v1/orders/{id}/offline-payment", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = OfflinePaymentInput,
    responses((status = 200, description = "The order", body = Order)))]
pub(super) async fn record_offline_payment(
    app: State,
    key: Key<Support>,
    OrderPath(id): OrderPath,
    Body(body): Body<OfflinePaymentInput>,
) -> Answer<Order> {
    fields::line("reference", &body.reference, 255)?;
    let paid = OfflinePayment {
        amount: fields::within("amount", body.amount, 1..=MAX_AMOUNT)?,
        reference: body.reference,
        paid_at: body.paid_at.map(|at| at.0),
    };
    orders::record_payment(&app, &case(&key, &body.reason)?, &id, paid).await?;
    Ok(Json(checkout::show(&app, &id).await?))
}

/// Fail an order that is stuck in `confirming`
///
/// The gateway is asked once more first. Money that turns up later goes back. Safe to repeat.
/// 409 `order_not_stuck`.
#[utoipa::path(post, path = "/v1/orders/{id}/fail", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = OrderFailure,
    responses((status = 200, description = "The order", body = Order)))]
pub(super) async fn fail_order(
    app: State,
    key: Key<Support>,
    OrderPath(id): OrderPath,
    Body(body): Body<OrderFailure>,
) -> Answer<Order> {
    fields::line("gateway_reference", &body.gateway_reference, 255)?;
    orders::fail(
        &app,
        &case(&key, &body.reason)?,
        &id,
        &body.gateway_reference,
    )
    .await?;
    Ok(Json(checkout::show(&app, &id).await?))
}
