//! The recovery sweep. Every order has a job that asks about it until its fate is certain, so a
//! lost webhook costs time and never money.

use std::sync::Arc;

use super::subscriptions::{renew, schedule};
use super::sync::sync;
use super::{App, Error, Next, checkout};
use crate::domain::actor::Actor;
use crate::domain::cadence::{
    FIRST_INQUIRY_DELAY, FIRST_LOOK, RESEND_WINDOW, UNKNOWN_LIMIT, WATCH_AFTER_FAILURE,
    WATCH_WHILE_PAYABLE, sweep_interval, urgent_interval,
};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Failure, Incident, StatusReason};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::{Decision, GatewayApi};
use crate::domain::report::{Report, Stage};
use crate::steps::{incidents, orders};
use crate::store::entities::order;
use crate::store::queries;

pub(crate) async fn watch(app: &App, id: &OrderId, api: GatewayApi) -> Result<Next, Error> {
    let (order, now) = (app.order(id).await?, app.store.now());
    if !is_watched(&order) || is_held(app, id).await? {
        return watch_request(app, &order, api).await;
    }
    if let Some(due) = order.due_at {
        if now < due {
            return Ok(Next::At(due));
        }
        if order.by_schedule {
            fall_due(app, &order).await?;
            if now < due + FIRST_LOOK {
                return Ok(Next::At(due + FIRST_LOOK));
            }
        } else if order.status == OrderStatus::Scheduled {
            renew::charge(app, &order, api).await?;
            return Ok(Next::At(now + FIRST_INQUIRY_DELAY));
        } else if order.asked_at.is_none() {
            return Ok(Next::Done);
        }
    }
    let asked = ask(app, id, api).await;
    let order = app.order(id).await?;
    flag_if_overdue(app, &order, now).await?;
    let payable = asked?.iter().any(|report| report.can_still_pay(now));
    if !is_watched(&order) {
        return watch_request(app, &order, api).await;
    }
    Ok(next_look(&order, now, payable).map_or(Next::Done, Next::At))
}

/// Money from another gateway has settled the order while our own request for it was out, or
/// while this gateway's window could still be open.
async fn watch_request(app: &App, order: &order::Model, api: GatewayApi) -> Result<Next, Error> {
    let (now, payments) = (
        app.store.now(),
        queries::payments(app.store.reader(), &order.id).await?,
    );
    let answered = payments
        .iter()
        .any(|payment| payment.gateway == api && payment.decision != Decision::Reversed);
    let since = if order.gateway == Some(api) {
        order.asked_at
    } else {
        Some(order.created_at).filter(|_| checkout::takes_money_unasked(order, api))
    };
    let Some(since) = since.filter(|_| !answered) else {
        return Ok(Next::Done);
    };
    sync(app, &order.id, api).await?;
    Ok(if now < since + WATCH_AFTER_FAILURE {
        Next::At(now + urgent_interval(now - since))
    } else {
        Next::Done
    })
}

/// Tries again to grant a held payment.
pub(crate) async fn retry_grant(app: &App, id: &OrderId, api: GatewayApi) -> Result<Next, Error> {
    sync(app, id, api).await?;
    if is_held(app, id).await? {
        return Err(Error::Conflict(Failure::StillHeld));
    }
    Ok(Next::Done)
}

async fn ask(app: &App, id: &OrderId, api: GatewayApi) -> Result<Arc<[Report]>, Error> {
    let reports = sync(app, id, api).await?;
    let order = app.order(id).await?;
    let gateway_has_it = reports
        .iter()
        .any(|report| matches!(report.stage, Stage::Processing | Stage::Captured));
    // An order that has moved to another gateway was never asked for at this one.
    if order.status == OrderStatus::Confirming && order.gateway == Some(api) && !gateway_has_it {
        if order.by_schedule {
            schedule::check_overdue(app, &order, api).await?;
        } else if order.asked_at.is_some() && app.store.now() < order.status_since + RESEND_WINDOW {
            checkout::resend(app, &order, api).await?;
        }
    }
    Ok(reports)
}

fn is_watched(order: &order::Model) -> bool {
    order.status.is_open() || order.status == OrderStatus::Failed
}

async fn is_held(app: &App, id: &OrderId) -> Result<bool, Error> {
    Ok(queries::payments(app.store.reader(), id)
        .await?
        .iter()
        .any(|payment| payment.decision == Decision::Held))
}

/// `asked_at` is when the last successful inquiry began.
fn next_look(order: &order::Model, asked_at: Timestamp, payable: bool) -> Option<Timestamp> {
    let age = asked_at - order.status_since;
    let usual = asked_at + sweep_interval(age);
    match order.status {
        OrderStatus::Confirming if !order.by_schedule => Some(asked_at + urgent_interval(age)),
        OrderStatus::Failed if payable && age < WATCH_WHILE_PAYABLE => Some(usual),
        OrderStatus::Failed => Some(order.status_since + WATCH_AFTER_FAILURE)
            .filter(|&end| asked_at < end)
            .map(|end| usual.min(end)),
        status if status.is_open() => Some(
            order
                .expires_at
                .filter(|&end| asked_at < end)
                .map_or(usual, |end| usual.min(end)),
        ),
        _ => None,
    }
}

async fn fall_due(app: &App, renewal: &order::Model) -> Result<(), Error> {
    if renewal.status == OrderStatus::Scheduled {
        let (mut tx, mut locked) = app.lock(&Actor::System, renewal).await?;
        orders::advance(&mut tx, &mut locked, Change::Ask, StatusReason::FellDue).await?;
        locked.commit(tx).await?;
    }
    Ok(())
}

fn is_overdue(order: &order::Model, now: Timestamp) -> bool {
    let unknown_since = if order.status == OrderStatus::Confirming {
        Some(order.status_since)
    } else {
        order.expires_at
    };
    order.status.is_open()
        && !order.needs_person
        && unknown_since.is_some_and(|since| now >= since + UNKNOWN_LIMIT)
}

async fn flag_if_overdue(app: &App, order: &order::Model, now: Timestamp) -> Result<(), Error> {
    if !is_overdue(order, now) {
        return Ok(());
    }
    let (mut tx, mut locked) = app.lock(&Actor::System, order).await?;
    if is_overdue(&locked.order, now) {
        locked.order.needs_person = true;
        let incident = Incident::ResultUnknown {
            customer_id: order.customer_id.clone(),
            amount: order.total(),
        };
        incidents::open(&mut tx, order.id.as_str(), Some(&order.id), incident).await?;
    }
    Ok(locked.commit(tx).await?)
}
