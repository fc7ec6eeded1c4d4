//! Orders, one action a file.

mod abandon;
pub(super) mod cash_receipt;
mod charge;
mod confirm;
pub(super) mod create;
mod list;
mod show;
mod sync;
mod terms;
mod token;

use utoipa_axum::routes;

use crate::http::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create::create_order, list::list_orders))
        .routes(routes!(show::get_order))
        .routes(routes!(confirm::confirm_order))
        .routes(routes!(charge::charge_order))
        .routes(routes!(abandon::abandon_order))
        .routes(routes!(token::issue_client_token))
        .routes(routes!(sync::sync_order))
        .routes(routes!(terms::get_terms))
        .routes(routes!(terms::record_agreement))
        .routes(routes!(cash_receipt::list_cash_receipts))
        .routes(routes!(cash_receipt::ask_for_cash_receipt))
}
