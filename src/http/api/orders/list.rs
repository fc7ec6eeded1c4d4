use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::domain::order::OrderStatus;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Key, Read};
use crate::http::extract::Params;
use crate::http::{Answer, State};
use crate::store::entities::order::{Column, Entity};
use crate::store::queries;
use crate::store::resources::Order;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct OrderQuery {
    customer_id: Option<String>,
    status: Option<OrderStatus>,
    reference: Option<String>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List orders
#[utoipa::path(get, path = "/v1/orders", tag = "orders", security(("api_key" = ["read"])), params(OrderQuery), responses((status = 200, description = "A page, newest first", body = List<Order>)))]
pub(super) async fn list_orders(
    app: State,
    _: Key<Read>,
    Params(query): Params<OrderQuery>,
) -> Answer<List<Order>> {
    let (db, limit) = (app.store.reader(), Limit::new(query.limit.as_deref())?);
    let wanted = Entity::find()
        .apply_if(query.customer_id, |all, id| {
            all.filter(Column::CustomerId.eq(id))
        })
        .apply_if(query.status, |all, status| {
            all.filter(Column::Status.eq(status))
        })
        .apply_if(query.reference, |all, reference| {
            all.filter(Column::Reference.eq(reference))
        });
    let by = [Column::CreatedAt, Column::Id];
    let page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |order| {
            order.id.to_string()
        })
        .await?;
    let ids: Vec<_> = page.rows().iter().map(|order| &order.id).collect();
    let items = queries::items(db, ids).await?;
    Ok(page.render(|order| Order::new(&order, &items, app.store.now())))
}
