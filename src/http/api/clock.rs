use axum::Json;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::calendar::Timestamp;
use crate::flows::{App, Error};
use crate::http::auth::{Key, Operate, Read};
use crate::http::extract::Body;
use crate::http::fields::Time;
use crate::http::{Answer, State};
use crate::jobs;

const MAX_ADVANCE: TimeDelta = TimeDelta::days(400);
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
    check_move(&app, to)?;
    app.store.move_test_clock(to).await?;
    jobs::drain(&app).await?;
    Ok(Json(Clock {
        now: app.store.now(),
    }))
}

fn check_move(app: &App, to: Timestamp) -> Result<(), Error> {
    let now = app.store.now();
    if app.config.is_live() {
        Err(Error::NotFound("route in live mode"))
    } else if to <= now || to > Utc::now() + MAX_JUMP {
        Err(Error::invalid(
            "to",
            format!("must be after {}, and within 100 years", now.to_rfc3339()),
        ))
    } else {
        Ok(())
    }
}

/// Either a time, or how long from now. At most 400 days pass.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TimeAdvance {
    to: Option<Time>,
    days: Option<u16>,
    hours: Option<u16>,
    minutes: Option<u16>,
}

/// Let time pass for the service and the sandbox
///
/// Test mode only. Both clocks move together, and stop at whatever falls due on the way, so three months
/// make three renewals. Answers once their webhooks and events have been sent.
#[utoipa::path(post, path = "/v1/test/advance", tag = "operations", security(("api_key" = ["operate"])), request_body = TimeAdvance,
    responses((status = 200, description = "The time now", body = Clock)))]
pub(super) async fn advance_time(
    app: State,
    _: Key<Operate>,
    Body(asked): Body<TimeAdvance>,
) -> Answer<Clock> {
    let (now, [days, hours, minutes]) = (
        app.store.now(),
        [asked.days, asked.hours, asked.minutes].map(|count| i64::from(count.unwrap_or(0))),
    );
    let span = TimeDelta::days(days) + TimeDelta::hours(hours) + TimeDelta::minutes(minutes);
    let to = asked.to.map_or(now + span, |to| to.0);
    if !app.config.is_live() && (asked.to.is_some() != span.is_zero() || to > now + MAX_ADVANCE) {
        return Err(Error::invalid(
            "to",
            "or else `days`, `hours` or `minutes` is required, for at most 400 days",
        )
        .into());
    }
    check_move(&app, to)?;
    jobs::advance(&app, to).await?;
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
