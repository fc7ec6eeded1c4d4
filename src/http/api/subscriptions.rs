use axum::Json;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::flows::billing;
use crate::http::auth::{Key, Lessons, Read};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::resources::Subscription;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LessonSettings {
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
}

/// Get a subscription
#[utoipa::path(get, path = "/v1/subscriptions/{id}", tag = "access", security(("api_key" = ["read"])), params(("id" = String, Path)), responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn get_subscription(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<Subscription> {
    Ok(Json(Subscription::from(&billing::find(&app, &id).await?)))
}

/// Set a subscription's lesson settings
///
/// The tickets of later renewals carry them.
#[utoipa::path(put, path = "/v1/subscriptions/{id}/lesson-settings", tag = "access", security(("api_key" = ["lessons"])), params(("id" = String, Path)), request_body = LessonSettings, responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn put_lesson_settings(
    app: State,
    key: Key<Lessons>,
    Ids(id): Ids<String>,
    Body(body): Body<LessonSettings>,
) -> Answer<Subscription> {
    fields::object("lesson_settings", body.lesson_settings.as_ref())?;
    Ok(Json(Subscription::from(
        &billing::set_lesson_settings(&app, &key.actor, &id, body.lesson_settings).await?,
    )))
}
