//! Holds (홀딩).

use axum::Json;
use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Empty, created};
use crate::config::Scope;
use crate::flows::App;
use crate::flows::holds::{self, NewHold};
use crate::http::auth::{Key, Orders, Read};
use crate::http::extract::{Body, Ids, Keyed};
use crate::http::fields::{self, DayOrTime};
use crate::http::problem::Problem;
use crate::http::{Answer, Routes, State};
use crate::store::resources::Hold;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(place_hold))
        .routes(routes!(get_hold))
        .routes(routes!(end_hold))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct HoldInput {
    learner_id: String,
    /// A product's `subject`, or the id of one that has none.
    subject: String,
    /// Now by default.
    from: Option<DayOrTime>,
    /// When lessons can be taken again.
    until: DayOrTime,
    /// Makes it support's, which `hold_days` does not limit. It also needs the `support` scope.
    reason: Option<String>,
}

/// Put a learner's subject on hold
///
/// The tickets, the billing day and the refund clock move by its days, and lessons that were booked in
/// it are cancelled. 409 `hold_days_exceeded`, `nothing_to_hold`, `on_hold`, `payment_in_progress`,
/// `refund_pending` or `billed_externally`.
#[utoipa::path(post, path = "/v1/holds", tag = "access", security(("api_key" = ["orders"])),
    params(("Idempotency-Key" = String, Header)), request_body = HoldInput,
    responses((status = 201, description = "The hold", body = Hold)))]
async fn place_hold(
    app: State,
    key: Key<Orders>,
    Keyed(request, input): Keyed<HoldInput>,
) -> Result<Response, Problem> {
    if input.reason.is_some() {
        key.needs(Scope::Support)?;
    }
    fields::line("subject", &input.subject, 64)?;
    fields::line("reason", &input.reason, 500)?;
    let new = NewHold {
        learner_id: input.learner_id,
        subject: input.subject,
        from: input.from.map(|from| from.0),
        until: input.until.0,
        reason: input.reason,
    };
    Ok(created(
        holds::place(&app, &key.actor, &request, new).await?,
    ))
}

/// Get a hold
#[utoipa::path(get, path = "/v1/holds/{id}", tag = "access", security(("api_key" = ["read"])),
    params(("id" = String, Path)), responses((status = 200, description = "The hold", body = Hold)))]
async fn get_hold(app: State, _: Key<Read>, Ids(id): Ids<String>) -> Answer<Hold> {
    show(&app, &id).await
}

/// End a hold early
///
/// What it moved comes back by its unused days. Safe to repeat. 409 `refund_pending`.
#[utoipa::path(post, path = "/v1/holds/{id}/end", tag = "access", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The hold", body = Hold)))]
async fn end_hold(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Hold> {
    holds::end(&app, &key.actor, &id).await?;
    show(&app, &id).await
}

async fn show(app: &App, id: &str) -> Answer<Hold> {
    Ok(Json(Hold::new(
        &holds::find(app, id).await?,
        app.store.now(),
    )))
}
