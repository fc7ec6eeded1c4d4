//! Sends events to the merchant's endpoints and to Kafka. Each destination has a cursor in the log.

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::notifiers::endpoint::Endpoint;
use crate::store::entities::setting;
use crate::store::job::Job;
use crate::store::resources::Event;
use crate::store::{StoreError, settings};

const BATCH: u64 = 500;
const KAFKA_CURSOR: &str = "cursor:kafka";

fn cursor_of(endpoint: &Endpoint) -> String {
    format!("cursor:endpoint:{}", endpoint.name)
}

fn cursors(app: &App) -> Vec<String> {
    let kafka = app.kafka.as_ref().map(|_| KAFKA_CURSOR.to_owned());
    app.endpoints.iter().map(cursor_of).chain(kafka).collect()
}

/// A new destination gets the events from now on.
pub(crate) async fn begin(app: &App) -> Result<(), StoreError> {
    for cursor in cursors(app) {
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

/// Makes jobs for a batch of new events, and says whether there were any. Each delivery is a job
/// of its own, so one event that an endpoint refuses holds up no other.
pub(crate) async fn fan_out(app: &App) -> Result<bool, StoreError> {
    if app.endpoints.is_empty() && app.kafka.is_none() {
        return Ok(false);
    }
    let (db, end) = (app.store.reader(), app.store.last_event_position().await?);
    let mut fanned = false;
    for endpoint in &app.endpoints {
        let cursor = cursor_of(endpoint);
        let Some(position) = settings::get(db, &cursor)
            .await?
            .filter(|&position| position < end)
        else {
            continue;
        };
        let (events, reached) = app.store.events_from(position, BATCH).await?;
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.lock_named(&cursor).await?;
        if settings::get(tx.db(), &cursor).await? == Some(position) {
            settings::set(tx.db(), &cursor, reached).await?;
            for event in events
                .into_iter()
                .filter(|event| endpoint.wants(&event.event_type))
            {
                tx.enqueue_now(Job::Deliver {
                    endpoint: endpoint.name.clone(),
                    event_id: event.id,
                    since: tx.now,
                });
            }
            tx.commit().await?;
        }
        fanned = true;
    }
    // A job that is there already may be backing off.
    if app.kafka.is_some()
        && settings::get(db, KAFKA_CURSOR)
            .await?
            .is_some_and(|position: i64| position < end)
        && app.store.find_job(&Job::Kafka.key()).await?.is_none()
    {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue_now(Job::Kafka);
        tx.commit().await?;
        fanned = true;
    }
    Ok(fanned)
}

/// How far every destination has come in the log.
pub(super) async fn slowest_cursor(app: &App) -> Result<i64, StoreError> {
    let mut slowest = i64::MAX;
    for cursor in cursors(app) {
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
