//! Keeps a renewal's schedule at the gateway in line with the order: there while the renewal is
//! wanted, and gone once it is not.

use chrono::TimeDelta;

use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::order::Failure;
use crate::domain::payment::Provider;
use crate::flows::checkout::{fail, sale};
use crate::flows::sync::sync;
use crate::flows::{App, Error, Next};
use crate::gateways::{Blame, GatewayError, Outcome, Schedule, ScheduleState};
use crate::store::entities::order;
use crate::store::{StoreError, queries};

/// What PortOne does with a time in the past is unconfirmed, so a late schedule is set this far ahead.
const LEAD: TimeDelta = TimeDelta::minutes(2);
/// How far a schedule is looked for, since it can be moved in the gateway's console.
const SEARCH: TimeDelta = TimeDelta::days(45);

pub(crate) async fn align(app: &App, id: &OrderId, provider: Provider) -> Result<Next, Error> {
    let order = app.order(id).await?;
    let subscription_id = order
        .subscription_id
        .as_ref()
        .ok_or(StoreError::Missing("subscription"))?;
    let ended = queries::subscription(app.store.reader(), subscription_id)
        .await?
        .status
        .has_ended();
    if ended || !order.status.is_open() {
        revoke(app, &order, provider).await?;
    } else if order.schedule_id.is_none() {
        register(app, &order, provider).await?;
    }
    Ok(Next::Done)
}

/// A renewal is due and an inquiry showed no money: its schedule tells whether any can still come.
pub(crate) async fn check_overdue(
    app: &App,
    order: &order::Model,
    provider: Provider,
) -> Result<(), Error> {
    let failure = match find(app, order, provider)
        .await?
        .map(|schedule| schedule.state)
    {
        Some(ScheduleState::Revoked) => Failure::new(
            "schedule_revoked",
            "the charge's schedule was revoked at the gateway",
        ),
        Some(ScheduleState::Failed) => Failure::new("declined", "the scheduled charge failed"),
        Some(ScheduleState::Waiting | ScheduleState::Started) | None => return Ok(()),
    };
    fail(app, order, failure).await
}

async fn register(app: &App, order: &order::Model, provider: Provider) -> Result<(), Error> {
    let db = app.store.reader();
    let sale = sale(app, db, order, &queries::items(db, [&order.id]).await?).await?;
    let soonest = app.store.now() + LEAD;
    let at = order.due_at.map_or(soonest, |due| due.max(soonest));
    let schedule_id = match app
        .gateways
        .billing(provider)?
        .schedule(&sale, &app.billing_key(order).await?, at)
        .await
    {
        Outcome::Done(schedule_id) => schedule_id,
        Outcome::Refused(refusal) if refusal.blame == Blame::Declined => {
            return fail(app, order, refusal.failure()).await;
        }
        Outcome::Refused(refusal) => {
            return Err(GatewayError::Answered(provider, refusal.detail).into());
        }
        // This call or an earlier one may have got through, and may even have been charged.
        Outcome::Unknown(error) => match find(app, order, provider).await? {
            Some(schedule) => schedule.id,
            None => {
                sync(app, &order.id, provider).await?;
                return Err(error.into());
            }
        },
    };
    let (mut tx, mut file) = app.lock(&Actor::System, order).await?;
    tx.note(
        &order.id,
        "schedule_registered",
        format!("{schedule_id} at {provider}"),
    );
    file.order.schedule_id = Some(schedule_id);
    Ok(file.commit(tx).await?)
}

async fn revoke(app: &App, order: &order::Model, provider: Provider) -> Result<(), Error> {
    let schedule_id = match &order.schedule_id {
        Some(known) => Some(known.clone()),
        None => find(app, order, provider)
            .await?
            .map(|schedule| schedule.id),
    };
    if let Some(schedule_id) = schedule_id {
        match app
            .gateways
            .billing(provider)?
            .revoke_schedule(&schedule_id)
            .await
        {
            Outcome::Done(()) => {}
            // Too late: it has run. Money that it took is rejected by the validators and goes back.
            Outcome::Refused(refusal) if refusal.blame == Blame::Declined => {
                return sync(app, &order.id, provider).await.map(drop);
            }
            Outcome::Refused(refusal) => {
                return Err(GatewayError::Answered(provider, refusal.detail).into());
            }
            Outcome::Unknown(error) => return Err(error.into()),
        }
    }
    fail(
        app,
        order,
        Failure::new(
            "subscription_ended",
            "the subscription ended before this charge",
        ),
    )
    .await
}

async fn find(
    app: &App,
    order: &order::Model,
    provider: Provider,
) -> Result<Option<Schedule>, Error> {
    let (now, key) = (app.store.now(), app.billing_key(order).await?);
    let due = order.due_at.unwrap_or(now);
    Ok(app
        .gateways
        .billing(provider)?
        .find_schedule(&order.id, &key, due - SEARCH..due.max(now) + SEARCH)
        .await?)
}
