//! Asks a gateway for an order's money, by a confirm or by a charge: commit the intent, call, then
//! sync.
//!
//! No lock is held during the call, because the gateway may deliver its webhook, and wait for our
//! answer, before it answers us.

use std::sync::Arc;

use chrono::TimeDelta;

use super::{objection, sale};
use crate::domain::actor::Actor;
use crate::domain::cadence::FIRST_INQUIRY_DELAY;
use crate::domain::messages::{Failure, Incident, Note, StatusReason, Trouble};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::GatewayApi;
use crate::domain::report::Stage;
use crate::flows::sync::sync;
use crate::flows::{App, Error, cards};
use crate::gateways::{Blame, Call, Health, Outcome, Refusal, capabilities};
use crate::rules::facts::Facts;
use crate::steps::{LockedOrder, facts, incidents, orders};
use crate::store::entities::order;
use crate::store::job::Task;
use crate::store::{Tx, queries};

/// If this process dies around the call, the sweep takes over after this long.
const TAKE_OVER_AFTER: TimeDelta = TimeDelta::seconds(90);

/// Locks a pending order, and gives its facts. `None` if there is nothing to ask for: another
/// caller came first, or the validators would reject the payment and the order has failed.
pub(super) async fn prepare(
    app: &App,
    actor: &Actor,
    order: &order::Model,
    api: GatewayApi,
) -> Result<Option<(Tx, LockedOrder, Facts)>, Error> {
    app.gateways.get(api)?.check_room()?;
    let (mut tx, mut locked) = app.lock(actor, order).await?;
    if locked.order.status != OrderStatus::Pending {
        return Ok(None);
    }
    let facts = facts::of_order(&tx, &locked, app.config.is_live()).await?;
    let Some(why) = objection(app, &facts)? else {
        return Ok(Some((tx, locked, facts)));
    };
    orders::fail(&mut tx, &mut locked, Change::Abandon, why).await?;
    locked.commit(tx).await?;
    Ok(None)
}

/// From the commit on, the order's state is the answer, and the sweep follows up any error.
pub(in crate::flows) async fn send(
    app: &Arc<App>,
    tx: Tx,
    mut locked: LockedOrder,
    api: GatewayApi,
    reason: StatusReason,
) -> Result<(), Error> {
    commit_intent(app, tx, &mut locked, api, reason).await?;
    let shared = Arc::clone(app);
    app.wait_or_continue(
        api,
        async move { first_send(&shared, &locked.order, api).await },
    )
    .await
    .ok();
    Ok(())
}

pub(in crate::flows) async fn commit_intent(
    app: &App,
    mut tx: Tx,
    locked: &mut LockedOrder,
    api: GatewayApi,
    reason: StatusReason,
) -> Result<(), Error> {
    // A key that does not open must not leave an order that seems to have been charged.
    if let Some(id) = &locked.order.payment_method_id {
        app.billing_key(&queries::payment_method(tx.db(), id).await?)?;
    }
    locked.order.asked_at = Some(tx.now);
    orders::advance(&mut tx, locked, Change::Ask, reason).await?;
    tx.enqueue(
        Task::Watch.job(&locked.order.id, api),
        tx.now + TAKE_OVER_AFTER,
    );
    Ok(locked.commit(tx).await?)
}

pub(in crate::flows) async fn first_send(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
) -> Result<(), Error> {
    if let Some(why) = objection_to_payment(app, order, api).await? {
        return fail(app, order, why).await;
    }
    if let Outcome::Refused(refusal) = call(app, order, api).await? {
        return refuse(app, order, api, &refusal).await;
    }
    if sync(app, &order.id, api).await.is_err()
        || app.order(&order.id).await?.status == OrderStatus::Confirming
    {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue(
            Task::Watch.job(&order.id, api),
            tx.now + FIRST_INQUIRY_DELAY,
        );
        tx.commit().await?;
    }
    Ok(())
}

/// Asks again, under the same id and key, for money that an inquiry did not show. A refusal here
/// says nothing about the first call, so only an inquiry ends the order.
pub(crate) async fn resend(app: &App, order: &order::Model, api: GatewayApi) -> Result<(), Error> {
    if capabilities::of(api).deduplicates
        && !order.withdrawn
        && objection_to_payment(app, order, api).await?.is_none()
    {
        let _ = call(app, order, api).await?;
        sync(app, &order.id, api).await?;
    }
    Ok(())
}

async fn call(app: &App, order: &order::Model, api: GatewayApi) -> Result<Outcome<()>, Error> {
    let outcome = match app
        .gateways
        .confirming(api)?
        .zip(order.transaction_id.as_ref())
    {
        Some((gateway, transaction_id)) => {
            gateway
                .confirm(&order.id, transaction_id, order.total())
                .await
        }
        None => charge_key(app, order, api).await?,
    };
    if let Outcome::Unknown(error) = &outcome {
        tracing::warn!(order_id = %order.id, %error, "the request's result is unknown");
        app.note_on_timeline(
            &order.id,
            &Note::ChargeUnknown {
                error: error.into(),
            },
        )
        .await;
    }
    app.observe(order.route_at(api), Call::Request, outcome.health())
        .await;
    Ok(outcome)
}

async fn charge_key(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
) -> Result<Outcome<()>, Error> {
    let db = app.store.reader();
    let items = queries::items(db, [&order.id]).await?;
    let sale = sale(app, db, order, &items).await?;
    let key = app.billing_key(&app.card_of(order).await?)?;
    Ok(app.gateways.billing(api)?.charge(&sale, &key).await)
}

/// What the validators would hold against the payment that we are about to confirm. The buyer can
/// edit its method, and this spares them a charge and a refund.
///
/// A gateway need not show an unconfirmed payment. The validators see it afterwards in any case.
async fn objection_to_payment(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
) -> Result<Option<Failure>, Error> {
    let Some((gateway, transaction_id)) = app
        .gateways
        .confirming(api)?
        .zip(order.transaction_id.as_ref())
    else {
        return Ok(None);
    };
    let answer = gateway.inspect_payment(transaction_id).await;
    app.observe(order.route_at(api), Call::Inquiry, Health::of(&answer))
        .await;
    match answer {
        Ok(Some((order_id, _))) if order_id != order.id.as_str() => {
            Ok(Some(Failure::PaymentMismatch))
        }
        Ok(Some((_, report))) if report.stage == Stage::Authenticated => {
            let (tx, locked) = app.lock(&Actor::System, order).await?;
            objection(
                app,
                &facts::if_taken(&tx, &locked, app.config.is_live(), &report).await?,
            )
        }
        _ => Ok(None),
    }
}

async fn refuse(
    app: &App,
    order: &order::Model,
    api: GatewayApi,
    refusal: &Refusal,
) -> Result<(), Error> {
    if refusal.blame == Blame::KeyGone {
        cards::delete::as_gone(app, &app.card_of(order).await?).await?;
    }
    if matches!(refusal.blame, Blame::Declined | Blame::Request) {
        let trouble = Trouble::Declined {
            words: refusal.detail.clone(),
        };
        app.observe_buyer(order.route_at(api), order, Err(trouble))
            .await;
    }
    let (mut tx, mut locked) = app.lock(&Actor::System, order).await?;
    orders::fail(&mut tx, &mut locked, Change::Decline, refusal.failure()).await?;
    if matches!(refusal.blame, Blame::Request | Blame::Setup) {
        let incident = Incident::ChargeRefused {
            gateway: api,
            words: refusal.detail.clone(),
        };
        incidents::open(&mut tx, api.as_str(), Some(&order.id), incident).await?;
    }
    Ok(locked.commit(tx).await?)
}

/// Ends an order that was asked for or scheduled, on a definite no.
pub(in crate::flows) async fn fail(
    app: &App,
    order: &order::Model,
    failure: Failure,
) -> Result<(), Error> {
    let (mut tx, mut locked) = app.lock(&Actor::System, order).await?;
    orders::fail(&mut tx, &mut locked, Change::Decline, failure).await?;
    Ok(locked.commit(tx).await?)
}
