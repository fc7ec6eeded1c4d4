use axum::Json;
use axum::response::{IntoResponse, Response};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use super::{Format, FormatQuery, table};
use crate::domain::money::MAX_AMOUNT;
use crate::domain::statement::StatementStatus;
use crate::flows::settlement::statements::{self, StatementLine};
use crate::flows::settlement::{self, payout, transfers};
use crate::http::api::Empty;
use crate::http::api::list::{Limit, List};
use crate::http::auth::{Finance, Key};
use crate::http::extract::{Body, Ids, Keyed, Params};
use crate::http::problem::Problem;
use crate::http::{Answer, State, fields};
use crate::store::entities::statement::{Column, Entity};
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
    Ok(page.render(Statement::from))
}

/// Draw up the statements that are due
///
/// The server does this daily at 10:00 in Seoul. Safe to repeat.
#[utoipa::path(post, path = "/v1/statements", tag = "books", security(("api_key" = ["finance"])), request_body = Empty,
    responses((status = 200, description = "Those that are new", body = List<Statement>)))]
pub(super) async fn settle(
    app: State,
    key: Key<Finance>,
    _: Body<Empty>,
) -> Answer<List<Statement>> {
    Ok(List::whole(settlement::settle(&app, &key.actor).await?).render(Statement::from))
}

/// Get a statement, with its lines
#[utoipa::path(get, path = "/v1/statements/{id}", tag = "books", security(("api_key" = ["finance"])), params(("id" = String, Path), FormatQuery),
    responses((status = 200, description = "The statement", content((ItemisedStatement = "application/json"), (String = "text/csv")))))]
pub(super) async fn get_statement(
    app: State,
    _: Key<Finance>,
    Ids(id): Ids<String>,
    Params(query): Params<FormatQuery>,
) -> Result<Response, Problem> {
    let statement = settlement::find(&app, &id).await?;
    let lines = statements::lines(&app, &id).await?;
    if query.format == Format::Json {
        return Ok(Json(ItemisedStatement {
            statement: statement.into(),
            lines,
        })
        .into_response());
    }
    let below = [
        ("gateway_fee", -statement.gateway_fee),
        ("platform_fee", -statement.platform_fee),
        ("carried_in", statement.carried_in),
        ("set_off", -statement.set_off),
        ("total", statement.amount),
    ];
    let rows: Vec<_> = lines
        .iter()
        .map(|line| json!(line))
        .chain(below.map(|(kind, amount)| json!({ "kind": kind, "amount": amount })))
        .collect();
    Ok(table(&["at", "order_id", "kind", "amount"], &rows))
}

/// Export a transfer sheet
///
/// The due statements of sellers who are paid by bank transfer. Each is on one sheet only: repeat the
/// `Idempotency-Key` to get a sheet again.
#[utoipa::path(post, path = "/v1/transfer-sheets", tag = "books", security(("api_key" = ["finance"])),
    params(("Idempotency-Key" = String, Header)), request_body = Empty,
    responses((status = 200, description = "The sheet", body = String, content_type = "text/csv")))]
pub(super) async fn export_transfer_sheet(
    app: State,
    key: Key<Finance>,
    Keyed(request, _): Keyed<Empty>,
) -> Result<Response, Problem> {
    Ok(super::csv(
        transfers::export(&app, &key.actor, &request).await?,
    ))
}

/// Record that a statement was paid by bank transfer
///
/// Safe to repeat. 409 `statement_not_payable`.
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
    transfers::record(
        &app,
        &key.actor,
        &id,
        body.reference,
        body.amount
            .map(|won| fields::within("amount", won, 1..=MAX_AMOUNT))
            .transpose()?,
    )
    .await?;
    Ok(Json(settlement::find(&app, &id).await?.into()))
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
    Ok(Json(settlement::find(&app, &id).await?.into()))
}
