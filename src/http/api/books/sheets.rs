use axum::Json;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use sea_orm::EntityTrait;
use serde::Serialize;
use utoipa::ToSchema;

use super::FormatQuery;
use crate::domain::statement::LeftOut;
use crate::flows::settlement::sheets::{self, EmptyBecause, SheetRow};
use crate::http::api::Empty;
use crate::http::api::list::{Format, Limit, List, PageQuery};
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Ids, Keyed, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, downloads};
use crate::store::entities::transfer_sheet::{Column, Entity, Model};

#[derive(Serialize, ToSchema)]
pub(super) struct TransferSheet {
    id: String,
    created_at: DateTime<Utc>,
    created_by: String,
    /// The due statements that could not go on it.
    left_out: Vec<LeftOut>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ItemisedSheet {
    #[serde(flatten)]
    sheet: TransferSheet,
    rows: Vec<SheetRow>,
    /// Set if its file now has no rows.
    empty_because: Option<EmptyBecause>,
}

impl From<Model> for TransferSheet {
    fn from(row: Model) -> Self {
        Self {
            id: row.id,
            created_at: row.created_at,
            created_by: row.created_by,
            left_out: row.left_out.0,
        }
    }
}

/// List transfer sheets
#[utoipa::path(get, path = "/v1/transfer-sheets", tag = "books", security(("api_key" = ["finance"])), params(PageQuery),
    responses((status = 200, description = "A page, newest first", body = List<TransferSheet>)))]
pub(super) async fn list_transfer_sheets(
    app: State,
    _: Key<Finance>,
    Params(query): Params<PageQuery>,
) -> Answer<List<TransferSheet>> {
    let (limit, by) = (
        Limit::new(query.limit.as_deref())?,
        [Column::CreatedAt, Column::Id],
    );
    let page = limit
        .newest_first(&app, Entity::find(), by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    Ok(page.render(TransferSheet::from))
}

/// Export a transfer sheet
///
/// The due statements of sellers who are paid by bank transfer. Each is on one sheet only. `Location` names
/// the sheet, and `Hanbeon-Empty-Because` says why a file has no rows.
#[utoipa::path(post, path = "/v1/transfer-sheets", tag = "books", security(("api_key" = ["finance"])),
    params(("Idempotency-Key" = String, Header)), request_body = Empty,
    responses((status = 200, description = "The sheet's file", body = String, content_type = "text/csv")))]
pub(super) async fn export_transfer_sheet(
    app: State,
    key: Key<Finance>,
    Keyed(request, _): Keyed<Empty>,
) -> Result<Response, Problem> {
    let id = sheets::make(&app, &key.actor, &request).await?;
    let file = get_transfer_sheet(
        app,
        key,
        Ids(id.clone()),
        Params(FormatQuery {
            format: Format::Csv,
        }),
    )
    .await?;
    Ok(([(LOCATION, format!("/v1/transfer-sheets/{id}"))], file).into_response())
}

/// Get a transfer sheet
///
/// Its CSV has only what is still to be transferred.
#[utoipa::path(get, path = "/v1/transfer-sheets/{id}", tag = "books", security(("api_key" = ["finance"])), params(("id" = String, Path), FormatQuery),
    responses((status = 200, description = "The sheet", content((ItemisedSheet = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_transfer_sheet(
    app: State,
    _: Key<Finance>,
    Ids(id): Ids<String>,
    Params(query): Params<FormatQuery>,
) -> Result<Response, Problem> {
    let sheet = sheets::find(&app, &id).await?;
    let empty_because = sheet.empty_because();
    if query.format == Format::Csv {
        let why = empty_because.map(|why| [("hanbeon-empty-because", why.as_str())]);
        return Ok((
            why,
            downloads::table(
                &sheet.file_name(),
                sheets::COLUMNS,
                &sheet.lines(&app).await?,
            ),
        )
            .into_response());
    }
    let rows = sheet.rows.into_iter().map(|(row, _)| row).collect();
    Ok(Json(ItemisedSheet {
        sheet: sheet.record.into(),
        rows,
        empty_because,
    })
    .into_response())
}
