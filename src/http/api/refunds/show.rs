use axum::Json;

use crate::flows::refunds;
use crate::http::api::list::List;
use crate::http::auth::{Key, Read};
use crate::http::extract::{Ids, OrderPath};
use crate::http::{Answer, State};
use crate::store::queries;
use crate::store::resources::Refund;

/// Get a refund
#[utoipa::path(get, path = "/v1/refunds/{id}", tag = "refunds", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The refund", body = Refund)))]
pub(super) async fn get_refund(app: State, _: Key<Read>, Ids(id): Ids<String>) -> Answer<Refund> {
    Ok(Json(Refund::from(&refunds::find(&app, &id).await?)))
}

/// List an order's refunds
#[utoipa::path(get, path = "/v1/orders/{id}/refunds", tag = "refunds", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "All of them, oldest first", body = List<Refund>)))]
pub(super) async fn list_order_refunds(
    app: State,
    _: Key<Read>,
    OrderPath(id): OrderPath,
) -> Answer<List<Refund>> {
    let refunds = queries::refunds(app.store.reader(), &app.order(&id).await?.id).await?;
    Ok(List::whole(refunds).render(|refund| Refund::from(&refund)))
}
