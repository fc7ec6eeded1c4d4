use chrono::{DateTime, Utc};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;

use crate::flows::{App, cards};
use crate::http::api::list::List;
use crate::http::auth::{Key, Read};
use crate::http::extract::{Ids, OrderPath};
use crate::http::{Answer, State};
use crate::store::entities::timeline::{Column, Entity, Model};

#[derive(Serialize, ToSchema)]
pub(super) struct TimelineEntry {
    at: DateTime<Utc>,
    /// The status that the order took, or what else happened.
    kind: String,
    /// For people. Its wording may change.
    detail: String,
    /// An API key's name, an operator, `buyer`, `command_line` or `system`.
    actor: String,
}

/// Get an order's timeline
#[utoipa::path(get, path = "/v1/orders/{id}/timeline", tag = "orders", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "All of it, oldest first", body = List<TimelineEntry>)))]
pub(super) async fn get_order_timeline(
    app: State,
    _: Key<Read>,
    OrderPath(id): OrderPath,
) -> Answer<List<TimelineEntry>> {
    list(&app, Column::OrderId.eq(app.order(&id).await?.id)).await
}

/// Get a customer's timeline
///
/// What imports, cut-overs and support have done for them.
#[utoipa::path(get, path = "/v1/customers/{id}/timeline", tag = "support", security(("api_key" = ["read"])), params(("id" = String, Path)),
    responses((status = 200, description = "All of it, oldest first", body = List<TimelineEntry>)))]
pub(super) async fn get_customer_timeline(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<List<TimelineEntry>> {
    list(
        &app,
        Column::CustomerId.eq(cards::customer(&app, &id).await?.id),
    )
    .await
}

async fn list(app: &App, filter: Expr) -> Answer<List<TimelineEntry>> {
    let rows = Entity::find()
        .filter(filter)
        .order_by_asc(Column::Id)
        .all(app.store.reader())
        .await?;
    Ok(
        List::whole(rows.into_iter().flat_map(Model::lines).collect()).render(|row| {
            TimelineEntry {
                at: row.at,
                kind: row.kind,
                detail: row.detail,
                actor: row.actor,
            }
        }),
    )
}
