//! Keeps a renewal's schedule at the gateway in line with the order: there while the renewal is
//! wanted, and gone once it is not.

use chrono::TimeDelta;

use super::renew::{was_replaced, withdraw};
use crate::domain::actor::Actor;
use crate::domain::cadence::SCHEDULE_LEAD;
use crate::domain::calendar::day_of;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, Incident, Note, Resolution};
use crate::domain::payment::GatewayApi;
use crate::flows::checkout::{fail, sale};
use crate::flows::sync::sync;
use crate::flows::{App, Error, Next, cards};
use crate::gateways::{Blame, GatewayError, Outcome, Refusal, Schedule, ScheduleState};
use crate::steps::incidents;
use crate::store::entities::order;
use crate::store::queries;

/// How far a schedule is looked for, since it can be moved in the gateway's console.
const SEARCH: TimeDelta = TimeDelta::days(45);
/// The same among all customers' schedules.
const NARROW_SEARCH: TimeDelta = TimeDelta::seconds(1);
const RETRY_REFUSED_AFTER: TimeDelta = TimeDelta::hours(6);

pub(crate) async fn align(app: &App, id: &OrderId, api: GatewayApi) -> Result<Next, Error> {
    let order = app.order(id).await?;
    let wanted = order.status.is_open() && !order.withdrawn;
    match (order.by_schedule, wanted) {
        (true, true) if order.schedule_id.is_none() => return register(app, &order, api).await,
        (true, false) => revoke(app, &order, api).await?,
        (false, false) => withdraw(app, &order).await?,
        (_, true) => {}
    }
    Ok(Next::Done)
}

/// A renewal is due and an inquiry showed no money: its schedule tells whether any can still come.
pub(crate) async fn check_overdue(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
) -> Result<(), Error> {
    let card_is_gone = app.card_of(order).await?.deleted_at.is_some();
    let failure = match find(app, order, api).await?.map(|schedule| schedule.state) {
        Some(ScheduleState::Revoked)
            if order.withdrawn || was_replaced(app, order, api).await? =>
        {
            return withdraw(app, order).await;
        }
        Some(ScheduleState::Revoked | ScheduleState::Failed) | None if card_is_gone => {
            Failure::CardDeleted
        }
        Some(ScheduleState::Revoked) => Failure::ScheduleRevoked,
        Some(ScheduleState::Failed) => Failure::ScheduleFailed,
        Some(ScheduleState::Waiting | ScheduleState::Started) | None => return Ok(()),
    };
    fail(app, order, failure).await
}

async fn register(app: &App, order: &order::Model, api: GatewayApi) -> Result<Next, Error> {
    let (db, card) = (app.store.reader(), app.card_of(order).await?);
    let items = queries::items(db, [&order.id]).await?;
    let sale = sale(app, db, order, &items).await?;
    let soonest = app.store.now() + SCHEDULE_LEAD;
    let at = order.due_at.map_or(soonest, |due| due.max(soonest));
    let schedule_id = match app
        .gateways
        .scheduling(api)?
        .schedule(&sale, &app.billing_key(&card)?.key, at)
        .await
    {
        Outcome::Done(schedule_id) => schedule_id,
        // The renewal fails when it falls due, unless another card has come by then.
        Outcome::Refused(refusal) if refusal.blame == Blame::KeyGone => {
            return cards::delete::as_gone(app, &card)
                .await
                .map(|()| Next::Done);
        }
        // An earlier call, whose answer was lost, may have booked it all the same.
        Outcome::Refused(refusal) if matches!(refusal.blame, Blame::Request | Blame::Setup) => {
            match find(app, order, api).await? {
                Some(schedule) => schedule.id,
                None => return on_refusal(app, order, api, &refusal).await,
            }
        }
        Outcome::Refused(refusal) => return Err(GatewayError::Answered(api, refusal.detail).into()),
        // This call or an earlier one may have got through, and may even have been charged.
        Outcome::Unknown(error) => match find(app, order, api).await? {
            Some(schedule) => schedule.id,
            None => {
                sync(app, &order.id, api).await?;
                return Err(error.into());
            }
        },
    };
    let (mut tx, mut locked) = app.lock(&Actor::System, order).await?;
    tx.note(
        &order.id,
        &Note::Scheduled {
            schedule_id: schedule_id.clone(),
            gateway: api,
        },
    );
    locked.order.schedule_id = Some(schedule_id);
    let subscription_id = order.subscription_id.as_deref().unwrap_or_default();
    incidents::resolve(
        &tx,
        &[IncidentCause::RequestRefused],
        subscription_id,
        &Resolution::RenewalBooked,
    )
    .await?;
    locked.commit(tx).await?;
    Ok(Next::Done)
}

/// The renewal cannot be booked as it is. A person is told while there is time to mend that. Once
/// it is due it fails, so that it is retried like any renewal that failed through our own fault.
async fn on_refusal(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
    refusal: &Refusal,
) -> Result<Next, Error> {
    let now = app.store.now();
    let Some(due) = order.due_at.filter(|&due| now < due) else {
        return fail(app, order, refusal.failure())
            .await
            .map(|()| Next::Done);
    };
    let subscription_id = order.subscription_id.as_deref().unwrap_or_default();
    let incident = Incident::RenewalNotBooked {
        subscription_id: subscription_id.to_owned(),
        amount: order.total(),
        words: refusal.detail.clone(),
        due: day_of(due),
    };
    let mut tx = app.store.begin(&Actor::System).await?;
    incidents::open(
        &mut tx,
        // A fault of the set-up befalls every subscriber, and is told once.
        if refusal.blame == Blame::Setup {
            api.as_str()
        } else {
            subscription_id
        },
        Some(&order.id),
        incident,
    )
    .await?;
    tx.commit().await?;
    Ok(Next::At(due.min(now + RETRY_REFUSED_AFTER)))
}

async fn revoke(app: &App, order: &order::Model, api: GatewayApi) -> Result<(), Error> {
    let schedule_id = match &order.schedule_id {
        Some(known) => Some(known.clone()),
        None => find(app, order, api).await?.map(|schedule| schedule.id),
    };
    if let Some(schedule_id) = schedule_id {
        match app
            .gateways
            .scheduling(api)?
            .revoke_schedule(&schedule_id)
            .await
        {
            Outcome::Done(()) => {}
            // Too late: it has started. The validators judge any money that it takes.
            Outcome::Refused(refusal)
                if matches!(refusal.blame, Blame::Declined | Blame::KeyGone) =>
            {
                return sync(app, &order.id, api).await.map(drop);
            }
            Outcome::Refused(refusal) => {
                return Err(GatewayError::Answered(api, refusal.detail).into());
            }
            Outcome::Unknown(error) => return Err(error.into()),
        }
    }
    withdraw(app, order).await
}

async fn find(app: &App, order: &order::Model, api: GatewayApi) -> Result<Option<Schedule>, Error> {
    let (now, gateway) = (app.store.now(), app.gateways.scheduling(api)?);
    if let Some(id) = &order.schedule_id {
        return Ok(gateway.get_schedule(id).await?);
    }
    let (due, card) = (order.due_at.unwrap_or(now), app.card_of(order).await?);
    if card.sealed_key.is_some()
        && let Some(found) = gateway
            .find_schedules(
                Some(&order.id),
                Some(&app.billing_key(&card)?.key),
                due - SEARCH..due.max(now) + SEARCH,
            )
            .await?
            .pop()
    {
        return Ok(Some(found));
    }
    // After a restore from a backup it may be on a card that we have forgotten.
    Ok(gateway
        .find_schedules(
            Some(&order.id),
            None,
            due - NARROW_SEARCH..due + NARROW_SEARCH,
        )
        .await?
        .pop())
}
