use axum::Json;
use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Reason, case};
use crate::domain::named_ids::{LearnerId, ProductId};
use crate::flows::support::access;
use crate::http::api::created;
use crate::http::auth::{Key, Support};
use crate::http::extract::{Body, Ids, Keyed};
use crate::http::fields::{self, Time};
use crate::http::problem::Problem;
use crate::http::{Answer, State};
use crate::steps::gifts::Terms;
use crate::store::resources::{Booking, Entitlement, Ticket};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Gift {
    /// A course gives an enrollment, and a subscription, lump sum or trial one ticket.
    product_id: String,
    /// Now by default.
    valid_from: Option<Time>,
    /// Exclusive. Required for a ticket.
    valid_until: Option<Time>,
    /// The product's by default.
    lessons: Option<u16>,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewEnd {
    valid_until: Time,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Adjustment {
    /// Negative to remove them.
    lessons: i32,
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BookingMove {
    lesson_at: Time,
    reason: String,
}

/// Give access
///
/// 409 `already_owned` for a course that the learner holds.
#[utoipa::path(post, path = "/v1/customers/{id}/entitlements", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path), ("Idempotency-Key" = String, Header)), request_body = Gift,
    responses((status = 201, description = "The ticket or enrollment", body = Entitlement)))]
pub(super) async fn give_access(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Keyed(request, gift): Keyed<Gift>,
) -> Result<Response, Problem> {
    let lessons = gift
        .lessons
        .map(|lessons| fields::within("lessons", lessons, 0..=1_000))
        .transpose()?;
    let terms = Terms {
        valid_from: gift.valid_from.map_or(app.store.now(), |from| from.0),
        valid_until: gift.valid_until.map(|until| until.0),
        lessons,
        lessons_left: None,
    };
    Ok(created(
        access::give(
            &app,
            &case(&key, &gift.reason)?,
            &request,
            LearnerId(&id),
            ProductId(&gift.product_id),
            terms,
        )
        .await?,
    ))
}

/// Extend access
///
/// Safe to repeat. It moves no billing date. 409 `nothing_to_extend`, `access_ended` or `refund_pending`.
#[utoipa::path(post, path = "/v1/entitlements/{id}/extend", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = NewEnd,
    responses((status = 200, description = "The entitlement", body = Entitlement)))]
pub(super) async fn extend_access(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Body(body): Body<NewEnd>,
) -> Answer<Entitlement> {
    Ok(Json(
        access::extend(&app, &case(&key, &body.reason)?, &id, body.valid_until.0).await?,
    ))
}

/// Revoke access
///
/// Safe to repeat. No money goes back, and a subscription ends with its current ticket. 409 `refund_pending`.
#[utoipa::path(post, path = "/v1/entitlements/{id}/revoke", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = Reason,
    responses((status = 200, description = "The entitlement", body = Entitlement)))]
pub(super) async fn revoke_access(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Body(body): Body<Reason>,
) -> Answer<Entitlement> {
    Ok(Json(
        access::revoke(&app, &case(&key, &body.reason)?, &id).await?,
    ))
}

/// Add or remove lessons
///
/// 409 `no_lessons_left`, `access_ended` or `refund_pending`.
#[utoipa::path(post, path = "/v1/tickets/{id}/adjustments", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path), ("Idempotency-Key" = String, Header)), request_body = Adjustment,
    responses((status = 201, description = "The ticket", body = Ticket)))]
pub(super) async fn adjust_lessons(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Keyed(request, body): Keyed<Adjustment>,
) -> Result<Response, Problem> {
    let lessons = fields::within("lessons", body.lessons, -1_000..=1_000)?;
    Ok(created(
        access::adjust(&app, &case(&key, &body.reason)?, &request, &id, lessons).await?,
    ))
}

/// Move a booking
///
/// Safe to repeat. Its ticket is made to last until the lesson. 409 `access_ended` or `refund_pending`.
#[utoipa::path(post, path = "/v1/bookings/{id}/move", tag = "support", security(("api_key" = ["support"])),
    params(("id" = String, Path)), request_body = BookingMove,
    responses((status = 200, description = "The booking", body = Booking)))]
pub(super) async fn move_booking(
    app: State,
    key: Key<Support>,
    Ids(id): Ids<String>,
    Body(body): Body<BookingMove>,
) -> Answer<Entitlement> {
    Ok(Json(
        access::move_booking(&app, &case(&key, &body.reason)?, &id, body.lesson_at.0).await?,
    ))
}
