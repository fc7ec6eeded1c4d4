//! The ledger, reconciliation and settlement.

mod holidays;
mod ledger;
mod reports;
mod statements;

use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::flows::Error;
use crate::http::Routes;
use crate::sheets::write;
use crate::store::deadline;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(ledger::list_balances))
        .routes(routes!(ledger::get_trial_balance))
        .routes(routes!(ledger::list_entries))
        .routes(routes!(reports::get_monthly_report))
        .routes(routes!(reports::list_reconciliations))
        .routes(routes!(statements::list_statements, statements::settle))
        .routes(routes!(statements::get_statement))
        .routes(routes!(statements::record_statement_transfer))
        .routes(routes!(statements::retry_statement))
        .routes(routes!(statements::export_transfer_sheet))
        .routes(routes!(holidays::list_holidays))
        .routes(routes!(holidays::put_holiday, holidays::delete_holiday))
        .layer(from_fn(|request: Request, next: Next| {
            deadline::allow(deadline::BOOKS, next.run(request))
        }))
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
    /// For Excel.
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct FormatQuery {
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

fn csv(body: impl Into<axum::body::Body>) -> Response {
    ([(CONTENT_TYPE, "text/csv; charset=utf-8")], body.into()).into_response()
}

fn table(columns: &[&str], rows: &[impl Serialize]) -> Response {
    csv([write::header(columns), write::rows(columns, rows)].concat())
}

fn day(field: &str, text: &str) -> Result<NaiveDate, Error> {
    let day = text
        .parse::<NaiveDate>()
        .ok()
        .filter(|day| (1970..9000).contains(&day.year()));
    day.ok_or_else(|| Error::invalid(field, "must be a day such as 2027-01-31"))
}
