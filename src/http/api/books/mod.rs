//! The ledger, reconciliation and settlement.

mod holidays;
mod ledger;
mod movements;
mod reports;
mod sellers;
mod sheets;
mod statements;
mod withholding;

use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::list::Format;
use crate::http::Routes;
use crate::store::deadline;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(ledger::list_balances))
        .routes(routes!(ledger::get_trial_balance))
        .routes(routes!(ledger::list_ledger_entries))
        .routes(routes!(reports::get_monthly_report))
        .routes(routes!(reports::list_reconciliations))
        .routes(routes!(
            statements::list_statements,
            statements::draw_up_statements
        ))
        .routes(routes!(statements::get_statement))
        .routes(routes!(statements::record_statement_transfer))
        .routes(routes!(statements::retry_statement))
        .routes(routes!(
            sheets::list_transfer_sheets,
            sheets::export_transfer_sheet
        ))
        .routes(routes!(sheets::get_transfer_sheet))
        .routes(routes!(sellers::get_seller_balance))
        .routes(routes!(sellers::release_sale))
        .routes(routes!(withholding::get_withholding))
        .routes(routes!(withholding::record_tax_payment))
        .routes(routes!(movements::record_movement))
        .routes(routes!(reports::get_subscription_report))
        .routes(routes!(holidays::list_holidays))
        .routes(routes!(holidays::put_holiday, holidays::delete_holiday))
        .layer(from_fn(|request: Request, next: Next| {
            deadline::allow(deadline::BOOKS, next.run(request))
        }))
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum DocumentFormat {
    #[default]
    Json,
    /// For Excel.
    Csv,
    /// A workbook, in Korean.
    Xlsx,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DocumentQuery {
    #[serde(default)]
    #[param(inline)]
    format: DocumentFormat,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct FormatQuery {
    #[serde(default)]
    #[param(inline)]
    format: Format,
}
