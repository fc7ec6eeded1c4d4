use axum::Json;
use axum::response::{IntoResponse, Response};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::{DocumentFormat, DocumentQuery};
use crate::domain::money::MAX_AMOUNT;
use crate::domain::statement::{Figure, StatementStatus};
use crate::flows::settlement::lines::{self, StatementLine};
use crate::flows::settlement::transfers::{self, Transfer};
use crate::flows::settlement::{self, held, payout, seller_file};
use crate::flows::{App, Error};
use crate::http::api::Empty;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Body, Ids, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, downloads, fields};
use crate::store::entities::statement::{Column, Entity, Model};
use crate::store::resources::Statement;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct StatementQuery {
    seller_id: Option<String>,
    status: Option<StatementStatus>,
    /// The last page's `next_cursor`.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ItemisedStatement {
    #[serde(flatten)]
    statement: Statement,
    lines: Vec<StatementLine>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatementTransfer {
    /// What finds it on your bank statement.
    reference: String,
    /// What you transferred, if refunds have since lowered the seller's balance or the statement.
    /// The next statements deduct what was paid too much.
    amount: Option<i64>,
    /// The day of the transfer, in Seoul. Today by default. Withheld tax goes by it.
    paid_on: Option<String>,
}

async fn resource(app: &App, id: &str) -> Result<Statement, Error> {
    let statement = settlement::find(app, id).await?;
    let held = held::of_statement(app, &statement).await?;
    Ok(Statement::new(statement, held))
}

async fn resources(app: &App, page: List<Model>) -> Answer<List<Statement>> {
    let mut held = held::of_statements(app, page.rows().to_vec())
        .await?
        .into_iter();
    Ok(page.render(|row| Statement::new(row, held.next().and_then(|(_, held)| held))))
}

/// List sellers' statements
#[utoipa::path(get, path = "/v1/statements", tag = "books", security(("api_key" = ["finance"])), params(StatementQuery),
    responses((status = 200, description = "A page, newest first", body = List<Statement>)))]
pub(super) async fn list_statements(
    app: State,
    _: Key<Finance>,
    Params(query): Params<StatementQuery>,
) -> Answer<List<Statement>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let wanted = Entity::find()
        .apply_if(query.seller_id, |all, id| {
            all.filter(Column::SellerId.eq(id))
        })
        .apply_if(query.status, |all, status| {
            all.filter(Column::Status.eq(status))
        });
    let by = [Column::CreatedAt, Column::Id];
    let page = limit
        .newest_first(&app, wanted, by, query.after.as_deref(), |row| {
            row.id.clone()
        })
        .await?;
    resources(&app, page).await
}

/// Draw up the statements that are due
///
/// The server does this daily at 10:00 in Seoul. Safe to repeat.
#[utoipa::path(post, path = "/v1/statements", tag = "books", security(("api_key" = ["finance"])), request_body = Empty,
    responses((status = 200, description = "Those that are new", body = List<Statement>)))]
pub(super) async fn draw_up_statements(
    app: State,
    key: Key<Finance>,
    _: Body<Empty>,
) -> Answer<List<Statement>> {
    resources(
        &app,
        List::whole(settlement::settle(&app, &key.actor).await?),
    )
    .await
}

/// Get a statement, with its lines
///
/// Its workbook is the file to send to the seller.
#[utoipa::path(get, path = "/v1/statements/{id}", tag = "books", security(("api_key" = ["finance"])), params(("id" = String, Path), DocumentQuery),
    responses((status = 200, description = "The statement", content((ItemisedStatement = "application/json"), (String = "text/csv"),
        (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn get_statement(
    app: State,
    _: Key<Finance>,
    Ids(id): Ids<String>,
    Params(query): Params<DocumentQuery>,
) -> Result<Response, Problem> {
    let statement = settlement::find(&app, &id).await?;
    let name = statement.file_name();
    if query.format == DocumentFormat::Xlsx {
        return Ok(downloads::workbook(
            &name,
            seller_file::write(&app, &statement).await?,
        ));
    }
    let lines = lines::of_statement(app.store.reader(), &statement).await?;
    if query.format == DocumentFormat::Json {
        return Ok(Json(ItemisedStatement {
            statement: resource(&app, &id).await?,
            lines,
        })
        .into_response());
    }
    let figures = (statement.figures().into_iter())
        .filter(|(figure, _)| ![Figure::Sales, Figure::Refunds].contains(figure));
    let below = figures
        .map(|(figure, won)| (figure.as_str(), won))
        .chain([("total", statement.amount)]);
    let rows: Vec<_> = (lines.iter().map(|line| json!(line)))
        .chain(below.map(|(kind, amount)| json!({ "kind": kind, "amount": amount })))
        .collect();
    Ok(downloads::table(
        &name,
        &["at", "order_id", "kind", "amount"],
        &rows,
    ))
}

/// Record that a statement was paid by bank transfer
///
/// Any that shares its row of a sheet is paid with it. Safe to repeat. 409 `statement_not_payable`.
#[utoipa::path(post, path = "/v1/statements/{id}/transfer", tag = "books", security(("api_key" = ["finance"])),
    params(("id" = String, Path)), request_body = StatementTransfer,
    responses((status = 200, description = "The statement", body = Statement)))]
pub(super) async fn record_statement_transfer(
    app: State,
    key: Key<Finance>,
    Ids(id): Ids<String>,
    Body(body): Body<StatementTransfer>,
) -> Answer<Statement> {
    fields::line("reference", &body.reference, 255)?;
    let transfer = Transfer {
        shown: None,
        amount: (body
            .amount
            .map(|won| fields::within("amount", won, 1..=MAX_AMOUNT)))
        .transpose()?,
        paid_on: fields::optional_day("paid_on", body.paid_on.as_deref())?,
        reference: body.reference,
    };
    transfers::record(&app, &key.actor, &id, transfer).await?;
    Ok(Json(resource(&app, &id).await?))
}

/// Make a statement due again
///
/// For one whose payout failed, or whose transfer from a sheet was not made.
#[utoipa::path(post, path = "/v1/statements/{id}/retry", tag = "books", security(("api_key" = ["finance"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The statement", body = Statement)))]
pub(super) async fn retry_statement(
    app: State,
    key: Key<Finance>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Statement> {
    payout::retry(&app, &key.actor, &id).await?;
    Ok(Json(resource(&app, &id).await?))
}
