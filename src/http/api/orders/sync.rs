use axum::Json;

use crate::flows::{checkout, incidents};
use crate::http::api::Empty;
use crate::http::auth::{Key, Operate};
use crate::http::extract::{Body, OrderPath};
use crate::http::{Answer, State};
use crate::store::resources::Order;

/// Sync an order with its gateway
///
/// Runs the pipeline now, in any state. Unlike confirm, it answers 503 if the gateway does not.
#[utoipa::path(post, path = "/v1/orders/{id}/sync", tag = "operations", security(("api_key" = ["operate"])), params(("id" = String, Path)), request_body = Empty, responses((status = 200, description = "The order", body = Order)))]
pub(super) async fn sync_order(
    app: State,
    key: Key<Operate>,
    OrderPath(id): OrderPath,
    _: Body<Empty>,
) -> Answer<Order> {
    incidents::sync_now(&app, &key.actor, &id).await?;
    Ok(Json(checkout::show(&app, &id).await?))
}
