use axum::Json;

use super::Empty;
use crate::domain::named_ids::LessonId;
use crate::flows::lessons;
use crate::http::auth::{Key, Lessons};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State};
use crate::store::resources::Ticket;

/// Use a lesson
///
/// Counts once for each `lesson_id`, however often it is sent. 409 `no_lessons_left`,
/// `ticket_not_active`, `ticket_frozen`, or `lesson_already_taken` from another ticket of the subject
/// for some of the same days.
#[utoipa::path(put, path = "/v1/tickets/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])), params(("id" = String, Path), ("lesson_id" = String, Path)), request_body = Empty, responses((status = 200, description = "The ticket", body = Ticket)))]
pub(super) async fn use_lesson(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
    _: Body<Empty>,
) -> Answer<Ticket> {
    Ok(Json(
        lessons::set_used(&app, &key.actor, &id, LessonId(&lesson_id), true).await?,
    ))
}

/// Give a lesson back
///
/// Changes nothing unless this `lesson_id` is in use.
#[utoipa::path(delete, path = "/v1/tickets/{id}/lessons/{lesson_id}", tag = "access", security(("api_key" = ["lessons"])), params(("id" = String, Path), ("lesson_id" = String, Path)), responses((status = 200, description = "The ticket", body = Ticket)))]
pub(super) async fn give_back_lesson(
    app: State,
    key: Key<Lessons>,
    Ids((id, lesson_id)): Ids<(String, String)>,
    _: Body<Empty>,
) -> Answer<Ticket> {
    Ok(Json(
        lessons::set_used(&app, &key.actor, &id, LessonId(&lesson_id), false).await?,
    ))
}
