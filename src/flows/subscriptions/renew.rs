//! Charges a renewal that no gateway has a schedule for.

use std::time::Duration;

use chrono::TimeDelta;

use crate::domain::actor::Actor;
use crate::domain::messages::{Failure, StatusReason};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::GatewayApi;
use crate::domain::report::Stage;
use crate::flows::sync::sync;
use crate::flows::{App, Error, checkout};
use crate::gateways::GatewayError;
use crate::gateways::capabilities::{self, Keys};
use crate::steps::{access, facts, orders};
use crate::store::entities::order;
use crate::store::{StoreError, queries};

/// How many later charge numbers are asked about. Each change of card or plan takes one.
const LOOK_AHEAD: usize = 3;
const OTHERS_WITHIN: Duration = Duration::from_secs(5);
const ON_TIME: TimeDelta = TimeDelta::minutes(1);

/// The gateway is asked first: this database may be a backup that has forgotten the charge.
pub(in crate::flows) async fn charge(
    app: &App,
    renewal: &order::Model,
    api: GatewayApi,
) -> Result<(), Error> {
    if renewal.amount > 0 && !renewal.withdrawn {
        let reports = sync(app, &renewal.id, api).await?;
        if reports
            .iter()
            .any(|report| report.stage == Stage::Processing)
        {
            return Err(GatewayError::Inconclusive(
                api,
                "that the charge is still under way".to_owned(),
            )
            .into());
        }
        if reports.iter().all(|report| report.stage != Stage::Captured)
            && may_be_forgotten(app, renewal).await?
            && was_replaced(app, renewal, api).await?
        {
            return withdraw(app, renewal).await;
        }
    }

    let (mut tx, mut locked) = app.lock(&Actor::System, renewal).await?;
    if locked.order.status != OrderStatus::Scheduled {
        return Ok(());
    }
    let card_id = locked
        .order
        .payment_method_id
        .as_ref()
        .ok_or(StoreError::Missing("payment method"))?;
    let facts = facts::of_order(&tx, &locked, app.config.is_live()).await?;
    let objection = if locked.order.withdrawn {
        Some(Failure::RenewalWithdrawn)
    } else if renewal.amount > 0
        && queries::payment_method(tx.db(), card_id)
            .await?
            .deleted_at
            .is_some()
    {
        Some(Failure::CardDeleted)
    } else {
        checkout::objection(app, &facts)?
    };
    match objection {
        Some(why) => orders::fail(&mut tx, &mut locked, Change::Decline, why).await?,
        None if renewal.amount == 0 => {
            access::grant(&mut tx, &mut locked, None, app.rules.plan(&facts)?).await?
        }
        None => {
            checkout::commit_intent(app, tx, &mut locked, api, StatusReason::FellDue).await?;
            return checkout::first_send(app, &locked.order, api).await;
        }
    }
    Ok(locked.commit(tx).await?)
}

/// Whether a restore can have erased this period's payment: one after the renewal was first due, or,
/// for a card that has failed, one that erased the card which replaced it.
async fn may_be_forgotten(app: &App, renewal: &order::Model) -> Result<bool, Error> {
    let id = renewal
        .subscription_id
        .as_ref()
        .ok_or(StoreError::Missing("subscription"))?;
    let subscription = queries::subscription(app.store.reader(), id).await?;
    let since = match subscription.retry_at {
        Some(_) => subscription
            .current_period_start
            .min(subscription.renews_at()),
        None if app.store.now() <= subscription.renews_at() + ON_TIME => return Ok(false),
        None => subscription.renews_at(),
    };
    Ok(since <= app.store.last_possible_restore().await?)
}

/// Whether this period has been paid at another gateway or by a later charge, which only a database
/// that was restored from a backup can fail to know.
pub(super) async fn was_replaced(
    app: &App,
    renewal: &order::Model,
    own: GatewayApi,
) -> Result<bool, Error> {
    if is_paid_at(app, renewal, own, 1).await? {
        return Ok(true);
    }
    for other in capabilities::all_that(|can| can.keys != Keys::None).filter(|&other| other != own)
    {
        // One gateway's outage must not stop the billing at another.
        if matches!(
            tokio::time::timeout(OTHERS_WITHIN, is_paid_at(app, renewal, other, 0)).await,
            Ok(Ok(true))
        ) {
            // If it is under this very id, that grants it.
            sync(app, &renewal.id, other).await?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Asks about the renewal's id, unless one is `skipped`, and about those after it.
async fn is_paid_at(
    app: &App,
    renewal: &order::Model,
    api: GatewayApi,
    skipped: usize,
) -> Result<bool, Error> {
    let ids = [renewal.id.clone()]
        .into_iter()
        .chain(renewal.id.later_renewals().take(LOOK_AHEAD));
    for id in ids.skip(skipped) {
        match app.gateways.get(api)?.inquire(id.as_str(), &[]).await {
            Ok(reports) if reports.iter().any(|report| report.unreturned() > 0) => return Ok(true),
            // A gateway that will not be asked twice in a row must not stop all billing.
            Ok(_) | Err(GatewayError::Inconclusive(..)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// Fails a renewal that is certain not to be charged, and lets the next one be planned.
pub(super) async fn withdraw(app: &App, renewal: &order::Model) -> Result<(), Error> {
    let (mut tx, mut locked) = app.lock(&Actor::System, renewal).await?;
    // One that we have asked for ends only by the gateway's answer.
    if locked.order.asked_at.is_none() && locked.order.status.is_open() {
        locked.order.withdrawn = true;
        orders::fail(
            &mut tx,
            &mut locked,
            Change::Decline,
            Failure::RenewalWithdrawn,
        )
        .await?;
    }
    Ok(locked.commit(tx).await?)
}
