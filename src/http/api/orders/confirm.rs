use axum::Json;

use crate::flows::checkout;
use crate::http::api::Empty;
use crate::http::auth::{KeyOrBuyer, Orders};
use crate::http::extract::Body;
use crate::http::{Answer, State};
use crate::store::resources::Order;

/// Confirm an order
///
/// Call it when the buyer returns from the gateway's window. It asks the gateway at once, without
/// waiting for the webhook. Safe to repeat.
#[utoipa::path(post, path = "/v1/orders/{id}/confirm", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = Empty, responses((status = 200, description = "The order, whatever its state", body = Order)))]
pub(super) async fn confirm_order(
    app: State,
    caller: KeyOrBuyer<Orders>,
    _: Body<Empty>,
) -> Answer<Order> {
    checkout::confirm(&app, &caller.order_id).await?;
    Ok(Json(checkout::show(&app, &caller.order_id).await?))
}
