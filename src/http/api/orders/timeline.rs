use chrono::{DateTime, Utc};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::api::list::List;
use crate::http::auth::{Key, Read};
use crate::http::extract::OrderPath;
use crate::http::{Answer, State};
use crate::store::entities::timeline::{Column, Entity};

#[derive(Serialize, ToSchema)]
pub(super) struct TimelineEntry {
    at: DateTime<Utc>,
    /// The status that the order took, or what else happened.
    kind: String,
    /// For people. Its wording may change.
    detail: String,
    /// An API key's name, `buyer` or `system`.
    actor: String,
}

/// Get an order's timeline
#[utoipa::path(get, path = "/v1/orders/{id}/timeline", tag = "orders", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "All of it, oldest first", body = List<TimelineEntry>)))]
pub(super) async fn get_timeline(
    app: State,
    _: Key<Read>,
    OrderPath(id): OrderPath,
) -> Answer<List<TimelineEntry>> {
    let rows = Entity::find()
        .filter(Column::OrderId.eq(app.order(&id).await?.id))
        .order_by_asc(Column::Id);
    let rows = rows.all(app.store.reader()).await?;
    Ok(List::whole(rows).render(|row| TimelineEntry {
        at: row.at,
        kind: row.kind,
        detail: row.detail,
        actor: row.actor,
    }))
}
