//! Sends events to the merchant's endpoints and to Kafka. Each destination has a cursor in the log.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{App, Error, Next, deliver};
use crate::domain::actor::Actor;
use crate::notifiers::endpoint::Endpoint;
use crate::notifiers::first_tries::FirstTry;
use crate::store::entities::setting;
use crate::store::job::Job;
use crate::store::resources::Event;
use crate::store::{StoreError, settings};

const BATCH: u64 = 500;

/// After this no further post is begun until the cursor has moved, which bounds what a crash sends again.
const POST_FOR: Duration = Duration::from_secs(1);
/// A post that is still unanswered then is left to a job of its own.
const WAIT_FOR: Duration = Duration::from_secs(2);
const KAFKA_CURSOR: &str = "cursor:kafka";

fn cursor_of(endpoint: &Endpoint) -> String {
    format!("cursor:endpoint:{}", endpoint.name)
}

/// Each destination's cursor, and the job that moves it.
fn destinations(app: &App) -> Vec<(String, Job)> {
    let kafka = app
        .kafka
        .as_ref()
        .map(|_| (KAFKA_CURSOR.to_owned(), Job::Kafka));
    let endpoint = |endpoint: &Arc<Endpoint>| {
        (
            cursor_of(endpoint),
            Job::SendEvents {
                endpoint: endpoint.name.clone(),
            },
        )
    };
    app.endpoints.iter().map(endpoint).chain(kafka).collect()
}

/// A new destination gets the events from now on.
pub(crate) async fn begin(app: &App) -> Result<(), StoreError> {
    for (cursor, _) in destinations(app) {
        if settings::get::<i64>(app.store.reader(), &cursor)
            .await?
            .is_none()
        {
            let end = app.store.end_of_events().await?;
            let tx = app.store.begin(&Actor::System).await?;
            tx.insert_new(setting::Model {
                name: cursor,
                value: end.to_string(),
            })
            .await?;
            tx.commit().await?;
        }
    }
    Ok(())
}

/// Makes a job for each destination that is behind and has none, and says whether there was any.
pub(crate) async fn fan_out(app: &App) -> Result<bool, StoreError> {
    let mut fanned = false;
    for (cursor, job) in destinations(app) {
        // A job that is there already is at work, or backing off.
        if app.store.find_job(&job.key()).await?.is_some() {
            continue;
        }
        let end = app.store.last_event_position().await?;
        if settings::get(app.store.reader(), &cursor)
            .await?
            .is_some_and(|position: i64| position < end)
        {
            let mut tx = app.store.begin(&Actor::System).await?;
            tx.enqueue_now(job);
            tx.commit().await?;
            fanned = true;
        }
    }
    Ok(fanned)
}

/// Posts each new event once. One that is slow or not taken gets a job of its own, so that it holds up no other.
/// The job's lease makes this the only sender.
pub(crate) async fn to_endpoint(app: &App, name: &str) -> Result<Next, Error> {
    let endpoint = deliver::endpoint(app, name)?;
    let cursor = cursor_of(endpoint);
    let position = settings::get(app.store.reader(), &cursor)
        .await?
        .unwrap_or(0);
    let (mut rows, mut reached) = app.store.events_from(position, BATCH).await?;
    if reached <= position {
        return Ok(Next::Done);
    }
    rows.retain(|row| endpoint.wants(&row.event_type));
    let (since, began, mut rows) = (app.store.now(), Instant::now(), rows.into_iter().peekable());
    let mut tries = Vec::new();
    while rows.peek().is_some()
        && let Some(room) = endpoint.first_tries.room_by(began + POST_FOR).await
        && let Some(row) = rows.next()
    {
        tries.push((row.id.clone(), FirstTry::begin(endpoint, row.into(), room)));
    }
    // The job is put back for the time of the first that waits, which makes its lag the backlog's.
    let mut next = app.store.now();
    if let Some(waiting) = rows.next() {
        (reached, next) = (
            waiting.position.map_or(position, |own| own - 1),
            waiting.created_at,
        );
    }

    let (mut retries, mut was_taken) = (Vec::new(), false);
    for (event_id, mut first) in tries {
        let next = match tokio::time::timeout_at(began + WAIT_FOR, first.result()).await {
            // Of several that were taken in a row, the first says all that they can say of the endpoint.
            Ok(Ok(())) if was_taken => Next::Done,
            Ok(sent) => {
                was_taken = sent.is_ok();
                deliver::after_a_try(app, name, &event_id, since, sent).await?
            }
            Err(_) => {
                endpoint.first_tries.leave(&event_id, first);
                Next::At(since)
            }
        };
        if let Next::At(at) = next {
            retries.push((
                Job::Deliver {
                    endpoint: name.to_owned(),
                    event_id,
                    since,
                },
                at,
            ));
        }
    }
    let mut tx = app.store.begin(&Actor::System).await?;
    settings::set(tx.db(), &cursor, reached).await?;
    retries
        .into_iter()
        .for_each(|(job, at)| tx.enqueue(job, at));
    tx.commit().await?;
    Ok(Next::At(next))
}

/// How far every destination has come in the log.
pub(super) async fn slowest_cursor(app: &App) -> Result<i64, StoreError> {
    let mut slowest = i64::MAX;
    for (cursor, _) in destinations(app) {
        slowest = slowest.min(
            settings::get(app.store.reader(), &cursor)
                .await?
                .unwrap_or(0),
        );
    }
    Ok(slowest)
}

/// The job's lease makes this the only publisher.
pub(crate) async fn to_kafka(app: &App) -> Result<Next, Error> {
    let kafka = app.kafka.as_ref().ok_or(Error::NotFound("Kafka"))?;
    let position = settings::get(app.store.reader(), KAFKA_CURSOR)
        .await?
        .unwrap_or(0);
    let (rows, end) = app.store.events_from(position, BATCH).await?;
    if end <= position {
        return Ok(Next::Done);
    }
    kafka
        .publish(&rows.into_iter().map(Event::from).collect::<Vec<_>>())
        .await?;
    let tx = app.store.begin(&Actor::System).await?;
    settings::set(tx.db(), KAFKA_CURSOR, end).await?;
    tx.commit().await?;
    Ok(Next::At(app.store.now()))
}
