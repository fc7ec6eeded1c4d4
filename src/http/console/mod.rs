//! The operators' console. It is forms and links alone. Its one script only reloads a page that waits.

mod actions;
mod audit;
mod audit_words;
mod books;
mod catalog;
mod chart;
mod customer;
mod first_steps;
mod frame;
mod incidents;
mod list_files;
mod login;
mod names;
mod operators;
mod order;
mod overview;
mod paging;
mod percent;
mod product_sheet;
mod product_values;
mod reconciliation;
mod search;
mod second_factor;
mod sellers;
mod sheets;
mod statements;
mod tables;
mod takings;
mod trends;
mod visit;

use axum::extract::DefaultBodyLimit;
use axum::response::Redirect;
use axum::routing::{get, post};

use super::pages::PageRoutes;

pub(super) fn routes() -> PageRoutes {
    PageRoutes::new()
        .route("/console", get(overview::show))
        .route("/console/", get(async || Redirect::permanent("/console")))
        .route("/console/login", get(login::show).post(login::log_in))
        .route("/console/account", get(login::account))
        .route(
            second_factor::PAGE,
            get(second_factor::show).post(second_factor::enrol),
        )
        .route("/console/operators", get(operators::list))
        .route("/console/search", get(search::search))
        .route("/console/incidents", get(incidents::list))
        .route("/console/orders", get(order::list))
        .route("/console/orders/{id}", get(order::show))
        .route("/console/customers/{id}", get(customer::show))
        .route("/console/subscriptions", get(customer::subscriptions))
        .route("/console/products", get(catalog::products))
        .route("/console/coupons", get(catalog::coupons))
        .route("/console/reconciliation", get(reconciliation::list))
        .route("/console/reconciliation/{id}", get(reconciliation::show))
        .route("/console/settlements", get(statements::list))
        .route("/console/settlements/{id}", get(statements::show))
        .route("/console/settlements/{id}/file", get(statements::file))
        .route("/console/sellers", get(sellers::list))
        .route("/console/sellers/{id}", get(sellers::show))
        .route("/console/sheets", get(sheets::list))
        .route("/console/sheets/{id}", get(sheets::show))
        .route("/console/sheets/{id}/file", get(sheets::file))
        .route("/console/books", get(books::choose))
        .route("/console/books/{month}", get(books::show))
        .route("/console/books/{month}/trends", get(trends::show))
        .route("/console/books/{month}/workbook", get(books::workbook))
        .route(
            "/console/books/{month}/withholding",
            get(books::withholding_file),
        )
        .route("/console/audit", get(audit::list))
        .route(
            "/console/actions/{action}",
            get(actions::show).post(actions::perform),
        )
        .route(
            "/console/actions/{action}/file",
            post(actions::receive).layer(DefaultBodyLimit::max(actions::MAX_READ_BYTES)),
        )
        .route("/console/audit/file", get(audit::file))
        .route("/console/coupons/file", get(list_files::coupons))
        .route("/console/incidents/file", get(list_files::incidents))
        .route("/console/orders/file", get(list_files::orders))
        .route("/console/products/file", get(list_files::products))
        .route(
            "/console/reconciliation/file",
            get(list_files::reconciliations),
        )
        .route("/console/settlements/file", get(list_files::statements))
        .route(
            "/console/subscriptions/file",
            get(list_files::subscriptions),
        )
        .route("/console/payments", get(takings::payments))
        .route("/console/refunds", get(takings::refunds))
        .route("/console/payments/file", get(takings::payments_file))
        .route("/console/refunds/file", get(takings::refunds_file))
        .route("/console/coupons/batches/{id}", get(catalog::codes))
}
