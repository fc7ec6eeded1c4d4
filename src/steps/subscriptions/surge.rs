//! Notices a route that declines nearly every renewal, which is no subscriber's fault.

use chrono::TimeDelta;
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder,
};

use crate::domain::calendar::Timestamp;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, Incident};
use crate::domain::surge::{LATEST, Tried, surge};
use crate::steps::incidents;
use crate::store::entities::{incident, order};
use crate::store::{StoreError, Tx, sql};

const LOOK_BACK: TimeDelta = TimeDelta::days(35);

/// Each period's first try on a route within a span, if it was paid or declined, and whether any try has paid it.
const FIRST_TRIES: &str = "
    SELECT o.due_at AS first_due_at,
        EXISTS (SELECT 1 FROM orders p WHERE p.subscription_id = o.subscription_id AND p.period = o.period
                  AND p.paid_at IS NOT NULL AND COALESCE(p.route, p.gateway) = COALESCE(o.route, o.gateway)) AS is_paid
    FROM orders o
    WHERE o.period IS NOT NULL AND o.due_at > ? AND o.due_at <= ? AND COALESCE(o.route, o.gateway) = ? AND o.amount > 0
      AND (o.paid_at IS NOT NULL OR o.failure ->> 'code' = 'declined' OR o.id = ?)
      AND NOT EXISTS (SELECT 1 FROM orders e WHERE e.subscription_id = o.subscription_id AND e.period = o.period
                        AND e.due_at > ? AND e.created_at < o.created_at AND e.failure ->> 'code' = 'declined')
    ORDER BY o.due_at DESC, o.id LIMIT ?";

#[derive(FromQueryResult)]
struct Row {
    first_due_at: Timestamp,
    is_paid: bool,
}

/// Whether `renewal`, which is failing for `why`, is part of a surge. The first opens its incident.
/// Once a person has resolved that, only later tries can show another.
pub(super) async fn is_part_of_one(
    tx: &mut Tx,
    renewal: &order::Model,
    why: &Failure,
) -> Result<bool, StoreError> {
    let (Some(route), Failure::Declined { .. } | Failure::ScheduleFailed) =
        (route_of(renewal), why)
    else {
        return Ok(false);
    };
    let last = last_incident(tx.db(), route).await?;
    if last.as_ref().is_some_and(|last| last.resolved_at.is_none()) {
        return Ok(true);
    }
    let since = last
        .and_then(|last| last.resolved_at)
        .into_iter()
        .fold(tx.now - LOOK_BACK, Ord::max);
    // The gateway runs its schedules by its own clock, which may be ahead of ours.
    let until = renewal.due_at.into_iter().fold(tx.now, Ord::max);
    let limit = i64::try_from(LATEST).unwrap_or(i64::MAX);
    let values = [
        since.into(),
        until.into(),
        route.into(),
        (&renewal.id).into(),
        since.into(),
        limit.into(),
    ];
    let rows = sql::rows::<Row>(tx.db(), FIRST_TRIES, values).await?;
    let latest: Vec<_> = rows
        .into_iter()
        .map(
            |Row {
                 first_due_at,
                 is_paid,
             }| Tried {
                first_due_at,
                is_paid,
            },
        )
        .collect();
    let Some((declined, tried)) = surge(&latest, tx.now) else {
        return Ok(false);
    };
    let incident = Incident::DeclineSurge {
        route: route.to_owned(),
        declined,
        tried,
        why: why.clone(),
    };
    incidents::open(tx, route, None, incident).await?;
    Ok(true)
}

/// Whether the route of `renewal` has a surge that nobody has resolved.
pub(crate) async fn is_open_for(
    db: &impl ConnectionTrait,
    renewal: &order::Model,
) -> Result<bool, StoreError> {
    let Some(route) = route_of(renewal) else {
        return Ok(false);
    };
    let last = last_incident(db, route).await?;
    Ok(last.is_some_and(|last| last.resolved_at.is_none()))
}

fn route_of(renewal: &order::Model) -> Option<&str> {
    let api = renewal.gateway?;
    Some(renewal.route.as_deref().unwrap_or(api.as_str()))
}

async fn last_incident(
    db: &impl ConnectionTrait,
    route: &str,
) -> Result<Option<incident::Model>, StoreError> {
    let incidents = incident::Entity::find()
        .filter(incident::Column::Subject.eq(route))
        .filter(incident::Column::Cause.eq(IncidentCause::DeclineSurge))
        .order_by_desc(incident::Column::OpenedAt);
    Ok(incidents.one(db).await?)
}
