//! A webhook says only "look at this payment".

use std::sync::Arc;

use chrono::TimeDelta;

use super::sync::{SyncTrigger, record_dispute, sync_or_defer};
use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::messages::Incident;
use crate::domain::payment::{Decision, GatewayApi};
use crate::domain::throttle::Rate;
use crate::gateways::capabilities;
use crate::store::joins::OrderSnapshot;

// Anyone can send an unsigned webhook. Each kind of id has its own allowance, so that a flood of
// made-up ones, or of one buyer's own, crowds out no other order's news.
const FOR_ONE_ORDER: Rate = Rate {
    burst: 10,
    every: TimeDelta::seconds(10),
};
const FOR_ALL_ORDERS: Rate = Rate {
    burst: 200,
    every: TimeDelta::milliseconds(50),
};
const FOR_STRANGERS: Rate = Rate {
    burst: 10,
    every: TimeDelta::seconds(6),
};

/// For a signed webhook. Any error means that the gateway should deliver it again.
pub(crate) async fn look_at(
    app: &Arc<App>,
    api: GatewayApi,
    payment_id: String,
) -> Result<(), Error> {
    let snapshot = app.store.snapshot(&payment_id).await?;
    follow(app, api, payment_id, None, snapshot).await
}

/// For a signed webhook about a dispute. An inquiry shows none on a payment that is partly
/// cancelled, so there the webhook's word is taken.
pub(crate) async fn take_dispute(
    app: &Arc<App>,
    api: GatewayApi,
    payment_id: String,
) -> Result<(), Error> {
    look_at(app, api, payment_id.clone()).await?;
    let Some(order) = app.order_named(&payment_id).await? else {
        return Ok(());
    };
    let (mut tx, locked) = app.lock(&Actor::System, &order).await?;
    let granted = locked.payment_that_is(Decision::Granted);
    if let Some(payment) =
        granted.filter(|payment| payment.gateway == api && payment.refunded_amount > 0)
    {
        record_dispute(&mut tx, &locked, payment).await?;
    }
    Ok(tx.commit().await?)
}

/// Like [`look_at`], for an unsigned one. `hint` is the transaction that it names.
pub(crate) async fn take_hint(
    app: &Arc<App>,
    api: GatewayApi,
    payment_id: String,
    hint: Option<String>,
) -> Result<(), Error> {
    let allows = |key: &str, rate| {
        app.throttle
            .allows(&format!("{api} {key}"), rate, app.store.now())
    };
    let snapshot = app.store.snapshot(&payment_id).await?;
    let order = snapshot.as_ref().map(|snapshot| &snapshot.order);
    let api = match order {
        // The provider's merchant accounts share one URL, and a payment that another gateway made
        // through one of them is that gateway's to report.
        Some(order) if capabilities::of(api).shares_account => {
            match order.gateway.filter(|own| own.provider() == api.provider()) {
                Some(own) => own,
                None => return Ok(()),
            }
        }
        None if app.config.is_legacy(&payment_id) => return Ok(()),
        _ => api,
    };
    let allowed = match order {
        Some(order) => {
            allows(order.id.as_str(), FOR_ONE_ORDER) && allows("all orders", FOR_ALL_ORDERS)
        }
        None => allows("all strangers", FOR_STRANGERS),
    };
    if !allowed {
        return Err(Error::Busy);
    }
    follow(app, api, payment_id, hint, snapshot).await
}

async fn follow(
    app: &Arc<App>,
    api: GatewayApi,
    payment_id: String,
    hint: Option<String>,
    snapshot: Option<OrderSnapshot>,
) -> Result<(), Error> {
    let shared = Arc::clone(app);
    let work = async move {
        match snapshot {
            Some(snapshot) => {
                let id = snapshot.order.id.clone();
                sync_or_defer(
                    &shared,
                    &id,
                    api,
                    SyncTrigger::Webhook(Box::new(snapshot), hint),
                )
                .await
            }
            None if shared.config.is_legacy(&payment_id) => Ok(()),
            None => report_unknown_payment(&shared, api, &payment_id).await,
        }
    };
    app.wait_or_continue(api, work).await
}

/// Never cancels: another system may share the store.
async fn report_unknown_payment(app: &App, api: GatewayApi, payment_id: &str) -> Result<(), Error> {
    let reports = app.gateways.get(api)?.inquire(payment_id, &[]).await?;
    let Some(report) = reports.iter().find(|report| report.unreturned() > 0) else {
        return Ok(());
    };
    let incident = Incident::UnknownPayment {
        gateway: api,
        amount: report.amount,
        payment_id: payment_id.to_owned(),
    };
    app.report(&format!("{}:{payment_id}", api.provider()), incident)
        .await
}
