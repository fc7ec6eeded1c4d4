//! The pipeline: brings an order in line with its gateway.
//!
//! A webhook, the browser's return, a charge's own reply, the recovery sweep and an operator all
//! come here, and none of them brings anything but the order's id.

mod cancels;
mod decide;
mod reversal;
mod unpaid;

use std::sync::Arc;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::cadence::SOON;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::payment::Api;
use crate::domain::report::{Report, Stage};
use crate::gateways::{Call, Health};
use crate::rules::registry::Fault;
use crate::steps::orders;
use crate::store::Tx;
use crate::store::entities::order;
use crate::store::job::Task;
use crate::store::queries;

/// An order changes a handful of times in its life, so losing this many races in a row is a fault.
const MAX_INQUIRIES: u32 = 5;

/// A gateway's answer, and how things stood just before we asked.
struct Inquiry {
    order: order::Model,
    api: Api,
    asked_at: Timestamp,
    by_webhook: bool,
    reports: Arc<[Report]>,
}

impl Inquiry {
    fn tell(&self, tx: &mut Tx) {
        if self.by_webhook {
            tx.note(&self.order.id, "webhook", format!("from {}", self.api));
        }
        let shown: Vec<_> = self.reports.iter().map(Report::to_string).collect();
        let shown = if shown.is_empty() {
            "no payment".to_owned()
        } else {
            shown.join("; ")
        };
        tx.note(
            &self.order.id,
            "inquiry",
            format!("{} shows {shown}", self.api),
        );
    }
}

/// Gives what the gateway said, once all that follows from it is committed.
pub(crate) async fn sync(app: &App, order_id: &OrderId, api: Api) -> Result<Arc<[Report]>, Error> {
    sync_with(app, order_id, api, Cue::Ours).await
}

/// What prompted a sync.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cue<'a> {
    Ours,
    /// With a transaction to look at too. It counts only if the gateway says that it is this order's.
    Webhook(Option<&'a str>),
}

#[tracing::instrument(name = "sync", skip_all, fields(%order_id))]
async fn sync_with(
    app: &App,
    order_id: &OrderId,
    api: Api,
    cue: Cue<'_>,
) -> Result<Arc<[Report]>, Error> {
    if api == Api::Bank {
        return Ok(Arc::default());
    }
    let (gateway, began) = (app.gateways.get(api)?, std::time::Instant::now());
    let hint = if let Cue::Webhook(hint) = cue {
        hint
    } else {
        None
    };
    let work = async {
        for _ in 0..MAX_INQUIRIES {
            let (order, asked_at) = (app.order(order_id).await?, app.store.now());
            let mut known = transaction_ids(app, &order, api).await?;
            known.extend(hint.map(str::to_owned));
            let answer = gateway.inquire(order.id_at_gateway(), &known).await;
            app.observe(order.route_at(api), Call::Inquiry, Health::of(&answer))
                .await;
            let inquiry = Inquiry {
                order,
                api,
                asked_at,
                reports: answer?.into(),
                by_webhook: cue != Cue::Ours,
            };
            let settled = match settle(app, &inquiry, None).await {
                // That transaction is rolled back whole. A second one decides what to do instead.
                Err(Error::Rule(Fault::Refused(why))) => settle(app, &inquiry, Some(&why)).await,
                other => other,
            };
            if settled? {
                return Ok(inquiry.reports);
            }
        }
        Err(Error::Busy)
    };
    let key = hint.map_or_else(
        || format!("{api}:{order_id}"),
        |hint| format!("{api}:{order_id}:{hint}"),
    );
    let result = app.locks.merged(key, Box::pin(work)).await;
    let outcome = match &result {
        Ok(_) => "done",
        Err(Error::Gateway(_)) => "gateway_error",
        Err(Error::Store(_)) => "database_error",
        Err(_) => "busy",
    };
    metrics::histogram!("hanbeon_sync_seconds", "gateway" => api.as_str(), "outcome" => outcome)
        .record(began.elapsed());
    result
}

/// The order's transactions at `api` that we know of.
async fn transaction_ids(app: &App, order: &order::Model, api: Api) -> Result<Vec<String>, Error> {
    // Every payment bumps the version, so an untouched order has none.
    let payments = if order.version > 0 {
        queries::payments(app.store.reader(), &order.id).await?
    } else {
        Vec::new()
    };
    let booked = payments
        .into_iter()
        .filter(|payment| payment.gateway == api)
        .map(|payment| payment.transaction_id);
    Ok(booked
        .chain(
            order
                .transaction_id
                .clone()
                .filter(|_| order.gateway == Some(api)),
        )
        .collect())
}

/// For callers that will not come back by themselves: if the sync fails, a job takes it over.
pub(crate) async fn sync_or_defer(
    app: &App,
    order_id: &OrderId,
    api: Api,
    cue: Cue<'_>,
) -> Result<(), Error> {
    let Err(error) = sync_with(app, order_id, api, cue).await else {
        return Ok(());
    };
    tracing::warn!(%order_id, %error, "sync did not finish");
    // Without a database there is no job to leave, and the sweep is still there.
    if !matches!(error, Error::Store(_)) {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue(Task::Sync.job(order_id, api), tx.now + SOON);
        if let Error::Gateway(error) = &error {
            tx.note(order_id, "inquiry", error.to_string());
        }
        tx.commit().await?;
    }
    Err(error)
}

/// The one transaction. False if the order moved since before the inquiry: the answer may then be
/// older than what another worker has recorded, and nothing is written.
async fn settle(app: &App, inquiry: &Inquiry, grants_refused: Option<&str>) -> Result<bool, Error> {
    let (mut tx, mut file) = app.lock(&Actor::System, &inquiry.order).await?;
    if file.order.version != inquiry.order.version {
        return Ok(false);
    }
    let before: Vec<_> = file
        .payments()
        .map(|payment| (payment.id.clone(), payment.decision))
        .collect();
    for report in inquiry.reports.iter() {
        // Two APIs of one provider can show the same payment. It is followed through its own.
        let own_api = file
            .payment_in(report)
            .map_or(report.api, |payment| payment.gateway);
        if own_api != inquiry.api {
            if report.stage == Stage::Captured && file.payment_in(report).is_none() {
                tx.enqueue_now(Task::Sync.job(&file.order.id, own_api));
            }
            continue;
        }
        if reversal::was_closed(&file, report) {
            continue;
        }
        reversal::record(&mut tx, &mut file, report).await?;
        decide::decide(app, &mut tx, &mut file, report, grants_refused).await?;
        cancels::record(&mut tx, &mut file, report).await?;
    }
    orders::follow_refunds(&mut tx, &mut file).await?;
    unpaid::conclude(app, &mut tx, &mut file, inquiry).await?;
    tx.preface(|tx| inquiry.tell(tx));
    file.commit(tx).await?;
    for payment in file
        .payments()
        .filter(|payment| !before.contains(&(payment.id.clone(), payment.decision)))
    {
        metrics::counter!("hanbeon_payments_total", "gateway" => payment.gateway.as_str(), "outcome" => payment.decision.as_str()).increment(1);
    }
    if file.order.status != inquiry.order.status {
        tracing::info!(order_id = %file.order.id, status = %file.order.status, "order moved");
    }
    Ok(true)
}

/// False for money that another installation may be handling: another store's, or live money seen
/// in test mode.
fn is_ours(app: &App, report: &Report) -> bool {
    report.own_store && (app.config.is_live() || !report.live)
}
