use axum::Json;
use sea_orm::{EntityTrait, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;

use crate::flows::catalog;
use crate::http::api::Empty;
use crate::http::api::list::List;
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Body, Ids};
use crate::http::fields::day;
use crate::http::{Answer, State};
use crate::store::entities::holiday;

/// A weekday on which banks are closed.
#[derive(Serialize, ToSchema)]
pub(super) struct Holiday {
    day: String,
}

/// List bank holidays
#[utoipa::path(get, path = "/v1/holidays", tag = "books", security(("api_key" = ["finance"])),
    responses((status = 200, description = "All of them, in order", body = List<Holiday>)))]
pub(super) async fn list_holidays(app: State, _: Key<Finance>) -> Answer<List<Holiday>> {
    let rows = holiday::Entity::find()
        .order_by_asc(holiday::Column::Day)
        .all(app.store.reader())
        .await?;
    Ok(List::whole(rows).render(|row| Holiday { day: row.day }))
}

/// Add a bank holiday
#[utoipa::path(put, path = "/v1/holidays/{day}", tag = "books", security(("api_key" = ["finance"])), params(("day" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The holiday", body = Holiday)))]
pub(super) async fn put_holiday(
    app: State,
    key: Key<Finance>,
    Ids(text): Ids<String>,
    _: Body<Empty>,
) -> Answer<Holiday> {
    let day = day("day", &text)?;
    catalog::set_holiday(&app, &key.actor, day, true).await?;
    Ok(Json(Holiday {
        day: day.to_string(),
    }))
}

/// Remove a bank holiday
#[utoipa::path(delete, path = "/v1/holidays/{day}", tag = "books", security(("api_key" = ["finance"])), params(("day" = String, Path)),
    responses((status = 200, description = "The day", body = Holiday)))]
pub(super) async fn delete_holiday(
    app: State,
    key: Key<Finance>,
    Ids(text): Ids<String>,
) -> Answer<Holiday> {
    let day = day("day", &text)?;
    catalog::set_holiday(&app, &key.actor, day, false).await?;
    Ok(Json(Holiday {
        day: day.to_string(),
    }))
}
