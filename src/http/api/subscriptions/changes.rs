use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::show;
use crate::flows::subscriptions::{changes, restart};
use crate::http::api::Empty;
use crate::http::api::cards::CardChoice;
use crate::http::auth::{Key, Lessons, Orders};
use crate::http::extract::{Body, Ids};
use crate::http::fields::{self, Time};
use crate::http::{Answer, State};
use crate::store::resources::Subscription;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cancellation {
    /// Ends it now, for good. Its paid ticket runs on unless it is refunded.
    #[serde(default)]
    immediately: bool,
    /// Why, in up to 500 characters.
    reason: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pause {
    /// When it resumes by itself.
    until: Option<Time>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LessonSettings {
    #[schema(value_type = Option<Object>)]
    lesson_settings: Option<Value>,
}

/// Cancel a subscription
///
/// At the end of the paid period, or now if that is over. A renewal that is charged all the same
/// goes back.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/cancel", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Cancellation,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn cancel_subscription(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<Cancellation>,
) -> Answer<Subscription> {
    fields::line("reason", &body.reason, 500)?;
    changes::cancel(
        &app,
        &key.actor,
        &id,
        body.immediately,
        body.reason.as_deref(),
    )
    .await?;
    show(&app, &id).await
}

/// Undo a cancel
///
/// 409 `subscription_ended` once it has taken effect.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/undo-cancel", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn undo_cancel(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Subscription> {
    changes::undo_cancel(&app, &key.actor, &id).await?;
    show(&app, &id).await
}

/// Pause a subscription
///
/// Its paid ticket runs on, and nothing more is charged. 409 `subscription_past_due`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/pause", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Pause,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn pause_subscription(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<Pause>,
) -> Answer<Subscription> {
    changes::pause(
        &app,
        &key.actor,
        &id,
        body.until.map(Time::whole_seconds),
        None,
    )
    .await?;
    show(&app, &id).await
}

/// Resume a subscription
///
/// If its paid period is over, it is charged now and today becomes its billing day.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/resume", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn resume_subscription(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Subscription> {
    changes::resume(&app, &key.actor, &id).await?;
    show(&app, &id).await
}

/// Try an overdue renewal now
///
/// A job makes the charge, so poll the subscription. A failure uses up no retry. It also restarts
/// billing that has stopped.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/pay", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = Empty,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn pay_subscription(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    _: Body<Empty>,
) -> Answer<Subscription> {
    changes::pay(&app, &key.actor, &id).await?;
    show(&app, &id).await
}

/// Change a subscription's card
///
/// If it is past due, the new card is tried at once. 422 `invalid_payment_method`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/payment-method", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = CardChoice,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn change_card(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<CardChoice>,
) -> Answer<Subscription> {
    changes::change_card(&app, &key.actor, &id, body.payment_method.checked()?).await?;
    show(&app, &id).await
}

/// Restart a subscription that has failed
///
/// It is `past_due` until a job has tried the card once, so poll it. If that is declined it is `failed`
/// again. 409 `subscription_ended`, `already_owned`, `not_on_sale` or `sold_out`.
#[utoipa::path(post, path = "/v1/subscriptions/{id}/restart", tag = "subscriptions", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = CardChoice,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn restart_subscription(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<CardChoice>,
) -> Answer<Subscription> {
    restart::restart(&app, &key.actor, &id, body.payment_method.checked()?).await?;
    show(&app, &id).await
}

/// Set a subscription's lesson settings
///
/// The tickets of later renewals carry them.
#[utoipa::path(put, path = "/v1/subscriptions/{id}/lesson-settings", tag = "subscriptions", security(("api_key" = ["lessons"])),
    params(("id" = String, Path)), request_body = LessonSettings,
    responses((status = 200, description = "The subscription", body = Subscription)))]
pub(super) async fn put_lesson_settings(
    app: State,
    key: Key<Lessons>,
    Ids(id): Ids<String>,
    Body(body): Body<LessonSettings>,
) -> Answer<Subscription> {
    fields::object("lesson_settings", body.lesson_settings.as_ref())?;
    changes::set_lesson_settings(&app, &key.actor, &id, body.lesson_settings).await?;
    show(&app, &id).await
}
