use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use super::case;
use crate::domain::ids::OrderId;
use crate::domain::money::MAX_AMOUNT;
use crate::domain::payment::{Method, OfflineMethod};
use crate::flows::Error;
use crate::flows::checkout;
use crate::flows::support::offline::{self, OfflinePayment};
use crate::flows::support::orders;
use crate::http::api::list::List;
use crate::http::auth::{Key, Support};
use crate::http::extract::{Body, OrderPath};
use crate::http::fields::{self, Time};
use crate::http::{Answer, State};
use crate::store::queries;
use crate::store::resources::Order;

const MAX_ORDERS: usize = 200;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OfflinePaymentInput {
    amount: i64,
    /// `transfer` by default.
    method: Option<OfflineMethod>,
    /// What finds it on your bank statement, or among your receipts. Each is recorded once.
    reference: String,
    /// Now by default.
    paid_at: Option<Time>,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JointPaymentInput {
    /// 1 to 200.
    order_ids: Vec<String>,
    /// Its `amount` is what the orders come to.
    payment: OfflinePaymentInput,
}

impl OfflinePaymentInput {
    async fn record(self, app: &State, key: &Key<Support>, ids: &[OrderId]) -> Result<(), Error> {
        fields::line("reference", &self.reference, 255)?;
        let paid = OfflinePayment {
            amount: fields::within("amount", self.amount, 1..=MAX_AMOUNT)?,
            method: self.method.map_or(Method::Transfer, Into::into),
            reference: self.reference,
            paid_at: self.paid_at.map(|at| at.0),
        };
        offline::record(app, &case(key, &self.reason)?, ids, &paid).await
    }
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
/// It goes through the validators and the processor, and into its method's ledger account. Safe to repeat.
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
    body.record(&app, &key, std::slice::from_ref(&id)).await?;
    Ok(Json(checkout::show(&app, &id).await?))
}

/// Record one payment outside any gateway for several orders
///
/// All are paid, or none. Safe to repeat. 422 `amount_mismatch`. 409 as for one order, with its id in the detail.
#[utoipa::path(post, path = "/v1/offline-payments", tag = "support", security(("api_key" = ["support"])),
    request_body = JointPaymentInput, responses((status = 200, description = "The orders", body = List<Order>)))]
pub(super) async fn record_joint_payment(
    app: State,
    key: Key<Support>,
    Body(body): Body<JointPaymentInput>,
) -> Answer<List<Order>> {
    fields::distinct_ids("order_ids", &body.order_ids, 1..=MAX_ORDERS)?;
    let mut ids = Vec::new();
    for (at, id) in body.order_ids.iter().enumerate() {
        let known = queries::order_named(app.store.reader(), id).await?;
        let unknown = || Error::invalid(format!("order_ids[{at}]"), "names no order");
        ids.push(known.ok_or_else(unknown)?.id);
    }
    body.payment.record(&app, &key, &ids).await?;
    let mut orders = Vec::new();
    for id in &ids {
        orders.push(checkout::show(&app, id).await?);
    }
    Ok(Json(List::whole(orders)))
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
