use axum::Json;

use crate::flows::checkout;
use crate::http::auth::{KeyOrBuyer, Read};
use crate::http::{Answer, State};
use crate::store::resources::Order;

/// Get an order
///
/// Reads our rows alone, so it is cheap to poll. Follow `next_action`.
#[utoipa::path(get, path = "/v1/orders/{id}", tag = "orders", security(("api_key" = ["read"]), ("client_token" = [])), params(("id" = String, Path)), responses((status = 200, description = "The order", body = Order)))]
pub(super) async fn get_order(app: State, caller: KeyOrBuyer<Read>) -> Answer<Order> {
    let mut order = checkout::show(&app, &caller.order_id).await?;
    order.checkout_url.take_if(|_| !caller.may_pay);
    Ok(Json(order))
}
