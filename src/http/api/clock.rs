use axum::Json;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::flows::Error;
use crate::http::auth::{Key, Operate, Read};
use crate::http::extract::Body;
use crate::http::fields::Time;
use crate::http::{Answer, State};
use crate::jobs;

const MAX_JUMP: TimeDelta = TimeDelta::days(100 * 365);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClockMove {
    /// Later than the clock's time, and within 100 years.
    to: Time,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Clock {
    now: DateTime<Utc>,
}

/// Move the test clock
///
/// Test mode only. Answers once no job is running or due. The clock keeps running from there, and
/// survives a restart.
#[utoipa::path(post, path = "/v1/test/clock", tag = "operations", security(("api_key" = ["operate"])), request_body = ClockMove, responses((status = 200, description = "The time now", body = Clock)))]
pub(super) async fn move_clock(
    app: State,
    _: Key<Operate>,
    Body(ClockMove { to: Time(to) }): Body<ClockMove>,
) -> Answer<Clock> {
    if app.config.is_live() {
        return Err(Error::NotFound("route in live mode").into());
    }
    let now = app.store.now();
    if to <= now || to > Utc::now() + MAX_JUMP {
        return Err(Error::invalid(
            "to",
            format!("must be after {}, and within 100 years", now.to_rfc3339()),
        )
        .into());
    }
    app.store.move_test_clock(to).await?;
    jobs::drain(&app).await?;
    Ok(Json(Clock {
        now: app.store.now(),
    }))
}

/// Read the service's clock
#[utoipa::path(get, path = "/v1/test/clock", tag = "operations", security(("api_key" = ["read"])),
    responses((status = 200, description = "The time now", body = Clock)))]
pub(super) async fn get_clock(app: State, _: Key<Read>) -> Json<Clock> {
    Json(Clock {
        now: app.store.now(),
    })
}
