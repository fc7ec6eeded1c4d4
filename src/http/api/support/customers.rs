use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Reason, case};
use crate::flows::subscriptions;
use crate::flows::support::{billing_date, erase};
use crate::http::api::customers::Customer;
use crate::http::auth::{Key, Support};
use crate::http::extract::{Body, Ids};
use crate::http::fields::Time;
use crate::http::{Answer, State};
use crate::store::resources::Subscription;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BillingDate {
    /// The next charge. Later ones follow on its day of the month.
    at: Time,
    reason: String,
}

/// Move a billing date
///
/// Safe to repeat. The current ticket lasts until a later date, free of charge, and dunning ends.
/// 409 `payment_in_progress`, `subscription_ended` or `billed_externally`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/billing-date", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = BillingDate,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn move_billing_date(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Body(body): Body<BillingDate>,
) -> Answer<Subscription> {
    billing_date::move_to(&app, &case(&key, &body.reason)?, &id, body.at.0).await?;
    Ok(Json(Subscription::from(
        &subscriptions::find(&app, &id).await?,
    )))
}

/// Erase a customer's contact details and cards
///
/// Their money records stay. Safe to repeat. 409 `subscription_running`.
#[utoipa::path(post, path = "/v1/customers/{id}/erase", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = Reason,
    responses((status = 200, description = "The customer", body = Customer)))]
pub(super) async fn erase_customer(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Body(body): Body<Reason>,
) -> Answer<Customer> {
    Ok(Json(
        erase::erase(&app, &case(&key, &body.reason)?, &id)
            .await?
            .into(),
    ))
}
