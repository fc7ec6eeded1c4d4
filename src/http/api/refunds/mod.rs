//! Refunds, one action a file.

mod create;
mod list;
mod quote;
mod show;
mod stalled;

use utoipa_axum::routes;

use crate::http::Routes;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(quote::get_refund_quote))
        .routes(routes!(create::create_refund, show::list_order_refunds))
        .routes(routes!(show::get_refund))
        .routes(routes!(list::list_refunds))
        .routes(routes!(stalled::retry_refund))
        .routes(routes!(stalled::record_refund_transfer))
        .routes(routes!(stalled::withdraw_refund))
}
