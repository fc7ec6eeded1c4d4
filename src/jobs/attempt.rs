//! Runs one job under its lease, and records how it went. No job is ever dropped: one that is out
//! of attempts opens an incident and goes on trying, slowly, so it also heals without a person.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use chrono::TimeDelta;
use futures_util::FutureExt;

use super::perform;
use crate::domain::actor::Actor;
use crate::domain::cadence::{FIRST_INQUIRY_DELAY, backoff};
use crate::domain::incident::IncidentCause;
use crate::domain::language::Phrase;
use crate::domain::messages::{ErrorCause, Incident, Resolution};
use crate::flows::{App, Error, Next};
use crate::gateways::GatewayError;
use crate::notifiers::slack::SlackError;
use crate::steps::incidents;
use crate::store::StoreError;
use crate::store::entities::job::Model;
use crate::store::job::Job;
use crate::store::queue::LEASE;

/// With the back-off, about an hour and a half of failing.
const MAX_ATTEMPTS: i32 = 12;
const AFTER_GIVING_UP: TimeDelta = TimeDelta::hours(1);
const WITHOUT_A_KEY: TimeDelta = TimeDelta::minutes(10);

#[tracing::instrument(name = "job", skip_all, fields(key = row.key))]
pub(super) async fn attempt(app: Arc<App>, row: Model) {
    let job = serde_json::from_value::<Job>(row.payload.clone()).ok();
    let recorded = match &job {
        None => fail(&app, &row, None, ErrorCause::UnknownJob, row.failures + 1).await,
        Some(job) => match under_lease(&app, &row, job).await {
            Some(Ok(next)) => succeed(&app, &row, next).await,
            // Waiting for a lock, for room at the gateway or for a breaker uses no attempt.
            Some(Err(Error::Busy | Error::Gateway(GatewayError::Overloaded(_)))) => {
                app.store
                    .postpone(
                        &row,
                        app.store.now() + jittered(FIRST_INQUIRY_DELAY),
                        row.failures,
                    )
                    .await
            }
            Some(Err(Error::RouteDown(wait))) => {
                app.store
                    .postpone(&row, app.store.now() + wait, row.failures)
                    .await
            }
            Some(Err(Error::Store(StoreError::Sealed))) => wait_for_key(&app, &row).await,
            // A row that cannot be read stays so.
            Some(Err(Error::Store(error))) if error.is_unreadable() => {
                fail(
                    &app,
                    &row,
                    Some(job),
                    (&Error::Store(error)).into(),
                    MAX_ATTEMPTS,
                )
                .await
            }
            // Slack will say the same until someone mends the webhook.
            Some(Err(error @ Error::Slack(SlackError::Refused(_)))) => {
                fail(&app, &row, Some(job), (&error).into(), MAX_ATTEMPTS).await
            }
            Some(Err(error)) => {
                fail(&app, &row, Some(job), (&error).into(), row.failures + 1).await
            }
            None => {
                fail(
                    &app,
                    &row,
                    Some(job),
                    ErrorCause::JobPanicked,
                    row.failures + 1,
                )
                .await
            }
        },
    };
    if let Err(error) = recorded {
        tracing::warn!(job = row.key, %error, "cannot record the job's result; it runs again when its lease ends");
    }
}

/// `None` if the job panicked.
async fn under_lease(app: &App, row: &Model, job: &Job) -> Option<Result<Next, Error>> {
    let keep_lease = async {
        loop {
            tokio::time::sleep((LEASE / 3).to_std().unwrap_or_default()).await;
            if let Err(error) = app.store.renew_lease(row).await {
                tracing::warn!(job = row.key, %error, "cannot renew the job's lease");
            }
        }
    };
    tokio::select! {
        result = AssertUnwindSafe(perform(app, job)).catch_unwind() => result.ok(),
        never = keep_lease => never,
    }
}

async fn succeed(app: &App, row: &Model, next: Next) -> Result<(), StoreError> {
    if row.failures >= MAX_ATTEMPTS {
        let tx = app.store.begin(&Actor::System).await?;
        incidents::resolve(
            &tx,
            &[IncidentCause::JobFailed],
            &row.key,
            &Resolution::JobRan,
        )
        .await?;
        tx.commit().await?;
    }
    match next {
        Next::Done => app.store.finish(row).await,
        Next::At(at) => app.store.postpone(row, at, 0).await,
    }
}

/// One incident tells of all jobs that lack an encryption key.
async fn wait_for_key(app: &App, row: &Model) -> Result<(), StoreError> {
    let mut tx = app.store.begin(&Actor::System).await?;
    incidents::open(
        &mut tx,
        "encryption_keys",
        None,
        Incident::EncryptionKeyMissing,
    )
    .await?;
    tx.commit().await?;
    app.store
        .postpone(row, app.store.now() + jittered(WITHOUT_A_KEY), row.failures)
        .await
}

async fn fail(
    app: &App,
    row: &Model,
    job: Option<&Job>,
    error: ErrorCause,
    failures: i32,
) -> Result<(), StoreError> {
    tracing::warn!(
        job = row.key,
        failures,
        error = error.in_english(),
        "job failed"
    );
    if failures < MAX_ATTEMPTS {
        return app
            .store
            .postpone(row, app.store.now() + jittered(backoff(failures)), failures)
            .await;
    }
    let mut tx = app.store.begin(&Actor::System).await?;
    if let Some(Job::Alert { text, .. }) = job {
        // An alert about an alert that cannot be sent would never end.
        let incident = Incident::AlertUndelivered {
            error,
            text: text.clone(),
        };
        incidents::open_silently(&mut tx, &row.key, None, &incident).await?;
    } else {
        let order_id = match job {
            Some(Job::Order { order_id, .. }) => Some(order_id),
            _ => None,
        };
        let incident = Incident::JobFailed {
            key: row.key.clone(),
            error,
        };
        incidents::open(&mut tx, &row.key, order_id, incident).await?;
    }
    tx.commit().await?;
    app.store
        .postpone(
            row,
            app.store.now() + jittered(AFTER_GIVING_UP),
            MAX_ATTEMPTS,
        )
        .await
}

/// Between 80% and 100% of `wait`, so that jobs which failed together do not return together.
fn jittered(wait: TimeDelta) -> TimeDelta {
    wait * rand::random_range(80..=100) / 100
}
