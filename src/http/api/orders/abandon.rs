use axum::Json;

use crate::flows::checkout;
use crate::http::api::Empty;
use crate::http::auth::{KeyOrBuyer, Orders};
use crate::http::extract::Body;
use crate::http::{Answer, State};
use crate::store::resources::Order;

/// Abandon an order
///
/// Fails a pending order and leaves any other as it is. Money that arrives for it later goes back.
#[utoipa::path(post, path = "/v1/orders/{id}/abandon", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = Empty, responses((status = 200, description = "The order, whatever its state", body = Order)))]
pub(super) async fn abandon_order(
    app: State,
    caller: KeyOrBuyer<Orders>,
    _: Body<Empty>,
) -> Answer<Order> {
    checkout::abandon(&app, &caller.actor, &caller.order_id).await?;
    Ok(Json(checkout::show(&app, &caller.order_id).await?))
}
