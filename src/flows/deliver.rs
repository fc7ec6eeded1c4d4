//! Tries again with an event that an endpoint did not take, and follows whether that endpoint is up.

use std::sync::Arc;

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Resolution};
use crate::notifiers::endpoint::{Endpoint, EndpointError};
use crate::steps::incidents;
use crate::store::entities::{event, job, setting};
use crate::store::job::Lane;
use crate::store::{StoreError, settings};

const DOWN_AFTER: TimeDelta = TimeDelta::hours(1);
/// For an event that an endpoint refuses while it takes others.
const UNDELIVERED_AFTER: TimeDelta = TimeDelta::days(3);
const SHORTEST_WAIT: TimeDelta = TimeDelta::seconds(5);
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(4);
/// For the event that began an outage, which so finds its end.
const LONGEST_PROBE_WAIT: TimeDelta = TimeDelta::minutes(1);

/// The first failure since the endpoint last took an event.
struct Outage {
    since: Timestamp,
    event_id: String,
}

impl Outage {
    fn setting(endpoint: &str) -> String {
        format!("outage:endpoint:{endpoint}")
    }

    async fn of(app: &App, endpoint: &str) -> Result<Option<Self>, StoreError> {
        let stored = settings::get::<String>(app.store.reader(), &Self::setting(endpoint)).await?;
        Ok(stored.and_then(|stored| {
            let (event_id, since) = stored.split_once(' ')?;
            Some(Self {
                since: since.parse().ok()?,
                event_id: event_id.to_owned(),
            })
        }))
    }

    async fn begin(app: &App, endpoint: &str, event_id: &str) -> Result<Self, StoreError> {
        let tx = app.store.begin(&Actor::System).await?;
        let since = tx.now;
        tx.insert_new(setting::Model {
            name: Self::setting(endpoint),
            value: format!("{event_id} {since}"),
        })
        .await?;
        tx.commit().await?;
        Ok(Self {
            since,
            event_id: event_id.to_owned(),
        })
    }

    /// The backlog goes at once.
    async fn end(self, app: &App, endpoint: &str) -> Result<(), StoreError> {
        if app.store.now() - self.since > LONGEST_PROBE_WAIT {
            app.store
                .make_due(job::Column::Lane.eq(Lane::Endpoint(endpoint.to_owned()).name()))
                .await?;
        }
        let tx = app.store.begin(&Actor::System).await?;
        setting::Entity::delete_by_id(Self::setting(endpoint))
            .exec(tx.db())
            .await?;
        incidents::resolve(
            &tx,
            &[IncidentCause::EndpointDown],
            endpoint,
            &Resolution::EndpointAnswers,
        )
        .await?;
        tx.commit().await
    }
}

/// It is tried until it is taken. `since` is its first try.
pub(crate) async fn deliver(
    app: &App,
    name: &str,
    event_id: &str,
    since: Timestamp,
) -> Result<Next, Error> {
    let endpoint = endpoint(app, name)?;
    if let Some(mut first) = endpoint.first_tries.take_up(event_id) {
        return after_a_try(app, name, event_id, since, first.result().await).await;
    }
    let row = event::Entity::find()
        .filter(event::Column::Id.eq(event_id))
        .one(app.store.reader())
        .await?;
    let sent = endpoint
        .post(&row.ok_or(StoreError::Missing("event"))?.into())
        .await;
    after_a_try(app, name, event_id, since, sent).await
}

pub(super) fn endpoint<'a>(app: &'a App, name: &str) -> Result<&'a Arc<Endpoint>, Error> {
    app.endpoints
        .iter()
        .find(|endpoint| endpoint.name == name)
        .ok_or(Error::NotFound("endpoint"))
}

/// Notes what a try shows of its endpoint, and says when to make the next.
pub(super) async fn after_a_try(
    app: &App,
    name: &str,
    event_id: &str,
    since: Timestamp,
    sent: Result<(), EndpointError>,
) -> Result<Next, Error> {
    let (outage, now) = (Outage::of(app, name).await?, app.store.now());
    let is_overdue = now - since >= UNDELIVERED_AFTER;
    let Err(error) = sent else {
        if let Some(outage) = outage {
            outage.end(app, name).await?;
        }
        if is_overdue {
            let tx = app.store.begin(&Actor::System).await?;
            incidents::resolve(
                &tx,
                &[IncidentCause::EventsUndelivered],
                name,
                &Resolution::EndpointAnswers,
            )
            .await?;
            tx.commit().await?;
        }
        return Ok(Next::Done);
    };

    tracing::warn!(endpoint = name, event_id, %error, "an event was not delivered");
    let outage = match outage {
        Some(outage) => outage,
        None => Outage::begin(app, name, event_id).await?,
    };
    let detail = error.to_string();
    if now - outage.since >= DOWN_AFTER {
        app.report(name, Incident::EndpointDown { detail }).await?;
    } else if is_overdue {
        app.report(
            name,
            Incident::EventsUndelivered {
                event_id: event_id.to_owned(),
                detail,
            },
        )
        .await?;
    }
    let longest = if outage.event_id == event_id {
        LONGEST_PROBE_WAIT
    } else {
        LONGEST_WAIT
    };
    Ok(Next::At(now + (now - since).clamp(SHORTEST_WAIT, longest)))
}
