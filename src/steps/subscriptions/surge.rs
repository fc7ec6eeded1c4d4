//! Notices a route that declines nearly every renewal, which is no subscriber's fault.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder};

use crate::domain::calendar::Timestamp;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, Incident};
use crate::domain::surge::{LATEST, Tried, surge};
use crate::steps::incidents;
use crate::store::entities::{incident, order};
use crate::store::{StoreError, Tx, sql};

const LOOK_BACK: TimeDelta = TimeDelta::days(35);

/// A route's first tries of a period that were paid or declined, and whether any try has paid it since.
const FIRST_TRIES: &str = "
    SELECT o.due_at AS first_due_at,
        EXISTS (SELECT 1 FROM orders p WHERE p.subscription_id = o.subscription_id AND p.period = o.period
                  AND p.paid_at IS NOT NULL AND COALESCE(p.route, p.gateway) = COALESCE(o.route, o.gateway)) AS is_paid
    FROM orders o
    WHERE o.period IS NOT NULL AND o.due_at > ? AND o.due_at <= ? AND COALESCE(o.route, o.gateway) = ? AND o.amount > 0
      AND (o.paid_at IS NOT NULL OR o.failure ->> 'code' = 'declined' OR o.id = ?)
      AND NOT EXISTS (SELECT 1 FROM orders e WHERE e.subscription_id = o.subscription_id AND e.period = o.period
                        AND e.created_at < o.created_at AND e.failure ->> 'code' = 'declined')
    ORDER BY o.due_at DESC, o.id LIMIT ?";

#[derive(FromQueryResult)]
struct Row {
    first_due_at: Timestamp,
    is_paid: bool,
}

/// Whether `renewal`, which is failing for `why`, is part of a surge. The first opens its incident.
/// Once a person has resolved that, only later renewals can show another.
pub(super) async fn is_part_of_one(
    tx: &mut Tx,
    renewal: &order::Model,
    why: &Failure,
) -> Result<bool, StoreError> {
    let (Some(api), Failure::Declined { .. } | Failure::ScheduleFailed) = (renewal.gateway, why)
    else {
        return Ok(false);
    };
    let route = renewal.route.as_deref().unwrap_or(api.as_str());
    let last = incident::Entity::find()
        .filter(incident::Column::Subject.eq(route))
        .filter(incident::Column::Cause.eq(IncidentCause::DeclineSurge))
        .order_by_desc(incident::Column::OpenedAt)
        .one(tx.db())
        .await?;
    if last.as_ref().is_some_and(|last| last.resolved_at.is_none()) {
        return Ok(true);
    }
    let since = last
        .and_then(|last| last.resolved_at)
        .into_iter()
        .fold(tx.now - LOOK_BACK, Ord::max);
    let limit = i64::try_from(LATEST).unwrap_or(i64::MAX);
    let values = [
        since.into(),
        tx.now.into(),
        route.into(),
        (&renewal.id).into(),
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
