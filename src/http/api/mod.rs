//! The merchant's API. A handler's doc comment is its entry in the OpenAPI document.

mod banks;
mod books;
mod cards;
mod clock;
mod coupons;
mod customers;
mod edits;
mod entitlements;
mod events;
mod health;
mod holds;
mod incidents;
mod lessons;
mod list;
mod orders;
mod products;
mod progress;
mod refunds;
mod sales_filter;
mod sellers;
mod subscriptions;
mod support;
mod timeline;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use utoipa_axum::routes;

use super::Routes;

pub(super) use self::{
    banks::BankAccountInput,
    coupons::{CouponInput, MAX_CODES},
    customers::CustomerInput,
    orders::cash_receipt::CashReceiptInput,
    orders::create::OrderInput,
    products::ProductInput,
    sellers::SellerInput,
};

pub(super) fn routes() -> Routes {
    orders::routes()
        .routes(routes!(health::check_readiness))
        .routes(routes!(health::check_liveness))
        .routes(routes!(health::get_metrics))
        .routes(routes!(customers::create_portal_link))
        .routes(routes!(
            products::put_product,
            products::get_product,
            products::update_product
        ))
        .routes(routes!(products::list_products))
        .routes(routes!(health::list_routes))
        .routes(routes!(
            coupons::put_coupon,
            coupons::get_coupon,
            coupons::update_coupon
        ))
        .routes(routes!(coupons::list_coupons))
        .routes(routes!(coupons::create_coupon_batch))
        .routes(routes!(coupons::get_coupon_batch))
        .routes(routes!(
            sellers::put_seller,
            sellers::get_seller,
            sellers::update_seller
        ))
        .routes(routes!(sellers::list_sellers))
        .routes(routes!(
            customers::put_customer,
            customers::get_customer,
            customers::update_customer
        ))
        .routes(routes!(customers::list_customers))
        .routes(routes!(entitlements::get_entitlements))
        .routes(routes!(entitlements::list_entitlements))
        .routes(routes!(entitlements::get_entitlement))
        .merge(lessons::routes())
        .merge(holds::routes())
        .routes(routes!(cards::list_cards, cards::add_card))
        .routes(routes!(cards::set_card_role, cards::delete_card))
        .routes(routes!(cards::create_card_checkout))
        .merge(subscriptions::routes())
        .routes(routes!(progress::put_progress))
        .routes(routes!(banks::list_banks))
        .merge(refunds::routes())
        .merge(books::routes())
        .merge(support::routes())
        .routes(routes!(timeline::get_order_timeline))
        .routes(routes!(timeline::get_customer_timeline))
        .routes(routes!(events::list_events))
        .routes(routes!(incidents::list_incidents))
        .routes(routes!(incidents::get_incident))
        .routes(routes!(incidents::retry_incident))
        .routes(routes!(incidents::resolve_incident))
        .routes(routes!(clock::move_clock, clock::get_clock))
        .routes(routes!(clock::advance_time))
}

/// The body of a route that takes no fields.
#[derive(serde::Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
struct Empty {}

/// A 201 with JSON that was kept under an idempotency key.
fn created(json: String) -> Response {
    (
        StatusCode::CREATED,
        [(CONTENT_TYPE, "application/json")],
        json,
    )
        .into_response()
}
