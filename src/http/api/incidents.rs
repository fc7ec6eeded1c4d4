use axum::Json;
use chrono::{DateTime, Utc};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Empty;
use super::list::{Limit, List};
use crate::domain::ids::OrderId;
use crate::domain::incident::{IncidentAction, IncidentCause};
use crate::flows::{Error, incidents};
use crate::http::api::incidents::incidents::Assignment;
use crate::http::auth::{Key, Operate, Read};
use crate::http::extract::{Body, Ids, Params};
use crate::http::{Answer, State, fields};
use crate::store::entities::incident::{Column, Entity, Model};

/// Something that needs a person.
#[derive(Serialize, ToSchema)]
pub(super) struct Incident {
    id: String,
    status: IncidentStatus,
    cause: IncidentCause,
    /// The id of the payment, refund, subscription or job that it is about.
    subject: String,
    order_id: Option<OrderId>,
    summary: String,
    action: IncidentAction,
    opened_at: DateTime<Utc>,
    resolved_at: Option<DateTime<Utc>>,
    resolved_by: Option<String>,
    resolution: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum IncidentStatus {
    Open,
    Resolved,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct IncidentQuery {
    #[param(inline)]
    status: Option<IncidentStatus>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolution {
    /// What you found or did.
    note: String,
    /// For a `partial_cancel` of an order with several items: the one that it was for.
    product_id: Option<String>,
    /// Or else how much of it was for each item, in their order.
    item_amounts: Option<Vec<i64>>,
}

impl From<Model> for Incident {
    fn from(row: Model) -> Self {
        Self {
            id: row.id,
            status: if row.resolved_at.is_some() {
                IncidentStatus::Resolved
            } else {
                IncidentStatus::Open
            },
            cause: row.cause,
            subject: row.subject,
            order_id: row.order_id,
            summary: row.summary,
            action: row.cause.action(),
            opened_at: row.opened_at,
            resolved_at: row.resolved_at,
            resolved_by: row.resolved_by,
            resolution: row.resolution,
        }
    }
}

/// List incidents
#[utoipa::path(get, path = "/v1/incidents", tag = "operations", security(("api_key" = ["read"])), params(IncidentQuery), responses((status = 200, description = "A page, newest first", body = List<Incident>)))]
pub(super) async fn list_incidents(
    app: State,
    _: Key<Read>,
    Params(query): Params<IncidentQuery>,
) -> Answer<List<Incident>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let wanted = Entity::find().apply_if(query.status, |all, status| match status {
        IncidentStatus::Open => all.filter(Column::ResolvedAt.is_null()),
        IncidentStatus::Resolved => all.filter(Column::ResolvedAt.is_not_null()),
    });
    let by = [Column::OpenedAt, Column::Id];
    let page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    Ok(page.render(Incident::from))
}

/// Get an incident
#[utoipa::path(get, path = "/v1/incidents/{id}", tag = "operations", security(("api_key" = ["read"])),
    params(("id" = String, Path)),
    responses((status = 200, description = "The incident", body = Incident)))]
pub(super) async fn get_incident(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<Incident> {
    Ok(Json(incidents::find(&app, &id).await?.into()))
}

/// Run an incident's action
///
/// 409 `nothing_to_retry` if its action is `review`.
#[utoipa::path(post, path = "/v1/incidents/{id}/retry", tag = "operations", security(("api_key" = ["operate"])), params(("id" = String, Path)), request_body = Empty, responses((status = 200, description = "The incident", body = Incident)))]
pub(super) async fn retry_incident(
    app: State,
    key: Key<Operate>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Incident> {
    incidents::retry(&app, &key.actor, &id).await?;
    Ok(Json(incidents::find(&app, &id).await?.into()))
}

/// Resolve an incident after reviewing it
///
/// 409 `resolves_itself` unless its action is `review`.
#[utoipa::path(post, path = "/v1/incidents/{id}/resolve", tag = "operations", security(("api_key" = ["operate"])), params(("id" = String, Path)), request_body = Resolution, responses((status = 200, description = "The incident", body = Incident)))]
pub(super) async fn resolve_incident(
    app: State,
    key: Key<Operate>,
    Ids(id): Ids<String>,
    Body(Resolution {
        note,
        product_id,
        item_amounts,
    }): Body<Resolution>,
) -> Answer<Incident> {
    fields::line("note", &note, 500)?;
    let assignment = match (product_id, item_amounts) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid("item_amounts", "cannot be given with `product_id`").into());
        }
        (product_id, amounts) => product_id
            .map(Assignment::Product)
            .or(amounts.map(Assignment::Amounts)),
    };
    incidents::resolve(&app, &key.actor, &id, &note, assignment).await?;
    Ok(Json(incidents::find(&app, &id).await?.into()))
}
