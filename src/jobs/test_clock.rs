//! Lets time pass in test mode, for the service and its sandbox together.

use std::time::Duration;

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::drain;
use crate::domain::calendar::Timestamp;
use crate::flows::{App, Error};
use crate::net;

/// A job that asks again every few seconds would otherwise make a month take thousands of steps.
const SHORTEST_STEP: TimeDelta = TimeDelta::hours(1);
/// The sandbox answers once its webhooks have been.
const SANDBOX_TIMEOUT: Duration = Duration::from_secs(120);

/// Stops at each job on the way, since a renewal is planned only when the one before it is paid.
pub(crate) async fn advance(app: &App, to: Timestamp) -> Result<(), Error> {
    // Before anything moves, so that a sandbox that is not there changes nothing.
    settle(app).await?;
    while app.store.now() < to {
        let next = app
            .store
            .next_job_at()
            .await?
            .unwrap_or(to)
            .max(app.store.now() + SHORTEST_STEP)
            .min(to);
        // The service is first, so that no webhook tells it of a payment from its future.
        app.store.move_test_clock(next).await?;
        tell_sandbox(app, "clock", &json!({ "to": next })).await?;
        settle(app).await?;
    }
    Ok(())
}

/// A job can cause a webhook, and that a job.
async fn settle(app: &App) -> Result<(), Error> {
    drain(app).await?;
    tell_sandbox(app, "settle", &json!({})).await?;
    drain(app).await
}

/// A refusal is no error: its clock may have been moved ahead by hand.
async fn tell_sandbox(app: &App, action: &str, body: &Value) -> Result<(), Error> {
    let Some(sandbox) = &app.config.sandbox else {
        return Err(Error::invalid(
            "sandbox",
            "is not in the configuration; POST /v1/test/clock moves the service's clock alone",
        ));
    };
    let url = format!(
        "{}/sandbox/{action}",
        sandbox.url.as_str().trim_end_matches('/')
    );
    let sent = async {
        net::client(&sandbox.url, SANDBOX_TIMEOUT)?
            .post(url)
            .json(body)
            .send()
            .await
    };
    sent.await.map(drop).map_err(|error| {
        Error::invalid(
            "sandbox",
            format!("did not answer: {}", net::describe(error)),
        )
    })
}
