use axum::Json;

use crate::flows::checkout;
use crate::http::api::cards::CardChoice;
use crate::http::auth::{KeyOrBuyer, Orders};
use crate::http::extract::Body;
use crate::http::{Answer, State};
use crate::store::resources::Order;

/// Charge an order to a billing key
///
/// This is how a subscription starts. Safe to repeat. If the gateway's answer is unknown, the order
/// is `confirming`: poll it. 422 `invalid_payment_method` for a key that is not the customer's
/// or whose route cannot take the order, and `buyer_details_required` if its PG needs what the customer lacks.
#[utoipa::path(post, path = "/v1/orders/{id}/charge", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = CardChoice, responses((status = 200, description = "The order, whatever its state", body = Order)))]
pub(super) async fn charge_order(
    app: State,
    caller: KeyOrBuyer<Orders>,
    Body(body): Body<CardChoice>,
) -> Answer<Order> {
    checkout::charge(
        &app,
        &caller.actor,
        &caller.order_id,
        body.payment_method.checked()?,
    )
    .await?;
    Ok(Json(checkout::show(&app, &caller.order_id).await?))
}
