//! Taking and booking lessons, and asking whether a learner may.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::domain::access::Obstacle;
use crate::domain::named_ids::LessonId;
use crate::flows::Error;
use crate::flows::lessons::{self, Source};
use crate::http::auth::{Key, Lessons, Read};
use crate::http::extract::{Body, Ids, Params};
use crate::http::fields::Time;
use crate::http::{Answer, Routes, State};
use crate::store::entities::grant;
use crate::store::resources::{Entitlement, Ticket};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(use_lesson, give_back_lesson))
        .routes(routes!(use_lesson_of_subject, give_back_lesson_of_subject))
        .routes(routes!(get_access))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LessonInput {
    /// Books it ahead. The ticket must be valid then.
    lesson_at: Option<Time>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SubjectLessonInput {
    /// A product's `subject`, or the id of one that has none.
    subject: String,
    /// Books it ahead, on a ticket that is valid then.
    lesson_at: Option<Time>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct SubjectQuery {
    subject: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct AccessQuery {
    /// Give this or `product_id`.
    subject: Option<String>,
    /// For a bundle, ask about each of its courses.
    product_id: Option<String>,
    /// Now by default.
    #[param(value_type = Option<String>, format = DateTime)]
    at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct AccessAnswer {
    allowed: bool,
    /// Why not.
    reason: Option<Obstacle>,
    /// Of those that can be used, the one that ends first.
    entitlement: Option<Entitlement>,
    /// On all that can be used together.
    lessons_left: i32,
}

/// Use a lesson of a ticket
///
/// Counts once for each `lesson_id`, however often it is sent. Another `lesson_at` moves a lesson that
/// is still to come. 409 `no_lessons_left`, `ticket_not_active`, `ticket_frozen`, `on_hold`, or
/// `lesson_already_taken` from another ticket of the subject for some of the same days.
#[utoipa::path(put, path = "/v1/tickets/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])),
    params(("id" = String, Path), ("lesson_id" = String, Path)), request_body = LessonInput,
    responses((status = 200, description = "The ticket", body = Ticket)))]
async fn use_lesson(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
    Body(body): Body<LessonInput>,
) -> Answer<Ticket> {
    let (source, lesson_at) = (Source::Ticket(&id), body.lesson_at.map(Time::whole_seconds));
    let ticket = lessons::take(&app, &key.actor, source, LessonId(&lesson_id), lesson_at);
    Ok(Json(ticket.await?))
}

/// Give a lesson back to a ticket
///
/// Changes nothing unless this `lesson_id` is in use.
#[utoipa::path(delete, path = "/v1/tickets/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])),
    params(("id" = String, Path), ("lesson_id" = String, Path)),
    responses((status = 200, description = "The ticket", body = Ticket)))]
async fn give_back_lesson(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
) -> Answer<Ticket> {
    let ticket = lessons::give_back(&app, &key.actor, Source::Ticket(&id), LessonId(&lesson_id));
    Ok(Json(ticket.await?))
}

/// Use a lesson of a learner's subject
///
/// It comes from the usable ticket that ends first. A `lesson_id` counts once for the learner and
/// subject, so never use it for another lesson. Another `lesson_at` moves a lesson that is still to come.
/// 409 `no_lessons_left`, `ticket_not_active`, `ticket_frozen` or `on_hold`.
#[utoipa::path(put, path = "/v1/customers/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])),
    params(("id" = String, Path), ("lesson_id" = String, Path)), request_body = SubjectLessonInput,
    responses((status = 200, description = "The ticket that it was taken from", body = Ticket)))]
async fn use_lesson_of_subject(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
    Body(body): Body<SubjectLessonInput>,
) -> Answer<Ticket> {
    let source = Source::Subject {
        learner_id: &id,
        subject: &body.subject,
    };
    let lesson_at = body.lesson_at.map(Time::whole_seconds);
    let ticket = lessons::take(&app, &key.actor, source, LessonId(&lesson_id), lesson_at);
    Ok(Json(ticket.await?))
}

/// Give a lesson of a learner's subject back
///
/// Safe to repeat. 404 if it was never taken.
#[utoipa::path(delete, path = "/v1/customers/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])),
    params(("id" = String, Path), ("lesson_id" = String, Path), SubjectQuery),
    responses((status = 200, description = "The ticket that it was taken from", body = Ticket)))]
async fn give_back_lesson_of_subject(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
    Params(query): Params<SubjectQuery>,
) -> Answer<Ticket> {
    let source = Source::Subject {
        learner_id: &id,
        subject: &query.subject,
    };
    Ok(Json(
        lessons::give_back(&app, &key.actor, source, LessonId(&lesson_id)).await?,
    ))
}

/// Ask whether a learner may use a subject or a product
///
/// For a ticket that counts lessons, that means one more than those that are taken or booked.
#[utoipa::path(get, path = "/v1/customers/{id}/access", tag = "access", security(("api_key" = ["read"])),
    params(("id" = String, Path), AccessQuery),
    responses((status = 200, description = "The answer", body = AccessAnswer)))]
async fn get_access(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
    Params(query): Params<AccessQuery>,
) -> Answer<AccessAnswer> {
    if query.subject.is_some() == query.product_id.is_some() {
        return Err(Error::invalid("subject", "or `product_id` is required, and not both").into());
    }
    let wanted = |grant: &grant::Model| {
        query.subject.as_ref() == Some(&grant.subject)
            || query.product_id.as_ref() == Some(&grant.product_id)
    };
    let now = app.store.now();
    let usable = lessons::usable(&app, &id, wanted, query.at.map_or(now, |at| at.0)).await?;
    Ok(Json(AccessAnswer {
        allowed: usable.first.is_ok(),
        entitlement: usable
            .first
            .as_ref()
            .ok()
            .map(|grant| Entitlement::new(grant, now)),
        reason: usable.first.err(),
        lessons_left: usable.lessons_left,
    }))
}
