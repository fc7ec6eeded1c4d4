//! Subscriptions. Every write answers with the subscription, and is safe to repeat.

mod changes;
mod list;
mod plans;
mod price_changes;

use axum::Json;
use utoipa_axum::routes;

use crate::flows::{App, subscriptions};
use crate::http::auth::{Key, Read};
use crate::http::extract::Ids;
use crate::http::{Answer, Routes, State};
use crate::store::resources::Subscription;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list::list_subscriptions))
        .routes(routes!(get_subscription))
        .routes(routes!(changes::cancel_subscription))
        .routes(routes!(changes::undo_cancel))
        .routes(routes!(changes::pause_subscription))
        .routes(routes!(changes::resume_subscription))
        .routes(routes!(changes::pay_subscription))
        .routes(routes!(changes::change_card))
        .routes(routes!(changes::put_lesson_settings))
        .routes(routes!(plans::change_plan))
        .routes(routes!(plans::put_subscription_price))
        .routes(routes!(plans::record_consent))
        .routes(routes!(plans::add_coupon))
        .routes(routes!(changes::restart_subscription))
        .routes(routes!(price_changes::preview_price_change))
        .routes(routes!(price_changes::create_price_change))
        .routes(routes!(price_changes::get_price_change))
        .routes(routes!(price_changes::list_price_change_subscriptions))
}

async fn show(app: &App, id: &str) -> Answer<Subscription> {
    Ok(Json(Subscription::from(
        &subscriptions::find(app, id).await?,
    )))
}

/// Get a subscription
#[utoipa::path(get, path = "/v1/subscriptions/{id}", tag = "subscriptions", security(("api_key" = ["read"])),
    params(("id" = String, Path)),
    responses((status = 200, description = "The subscription", body = Subscription)))]
async fn get_subscription(app: State, _: Key<Read>, Ids(id): Ids<String>) -> Answer<Subscription> {
    show(&app, &id).await
}
