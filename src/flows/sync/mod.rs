//! The pipeline: brings an order in line with its gateway.
//!
//! A webhook, the browser's return, a charge's own reply, the recovery sweep and an operator all
//! come here, and none of them brings anything but the order's id.

mod batch;
mod cancels;
mod decide;
mod reversal;
mod route_health;
mod tax;
mod unpaid;

pub(super) use self::batch::Batches;
pub(super) use self::cancels::record_dispute;

use std::sync::Arc;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::cadence::FIRST_INQUIRY_DELAY;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Note, Seen, Trouble};
use crate::domain::order::OrderStatus;
use crate::domain::payment::{Decision, GatewayApi, Method};
use crate::domain::report::{CancelState, Report, Stage};
use crate::gateways::{Call, GatewayError, Health, capabilities};
use crate::rules::registry::Fault;
use crate::steps::{LockedOrder, orders};
use crate::store::entities::{order, payment};
use crate::store::job::Task;
use crate::store::joins::OrderSnapshot;
use crate::store::lock::LockScope;
use crate::store::{Tx, queries};

/// An order changes a handful of times in its life, so losing this many races in a row is a fault.
pub(crate) const MAX_INQUIRIES: u32 = 5;
/// In business days. A transfer takes 2, and after 3 a person hears that the refund is overdue.
const SILENT_TRANSFER_DAYS: usize = 5;

/// A gateway's answer, and how things stood just before we asked.
pub(super) struct Inquiry {
    order: order::Model,
    payments: Vec<payment::Model>,
    api: GatewayApi,
    asked_at: Timestamp,
    by_webhook: bool,
    reports: Arc<[Report]>,
}

impl Inquiry {
    /// Whether the answer only repeats the payment that the order was granted for, which needs no
    /// transaction. A deposit never counts: it can have been reversed and made again meanwhile.
    fn is_old_news(&self) -> bool {
        let ([payment], [report]) = (&*self.payments, &*self.reports) else {
            return false;
        };
        let granted = self.order.status == OrderStatus::Paid
            && !self.order.unanswered
            && payment.decision == Decision::Granted
            && payment.method != Method::VirtualAccount;
        let same = payment.gateway == report.api && payment.transaction_id == report.transaction_id;
        granted
            && same
            && report.stage == Stage::Captured
            && report.cancels.is_empty()
            && !report.disputed
    }

    fn add_to_timeline(&self, tx: &mut Tx) {
        if self.by_webhook {
            tx.note(&self.order.id, &Note::Webhook { gateway: self.api });
        }
        let mut seen: Vec<_> = self.reports.iter().map(Seen::from).collect();
        if seen.is_empty() {
            seen.push(Seen::Nothing);
        }
        tx.note(
            &self.order.id,
            &Note::Inquired {
                gateway: self.api,
                seen,
            },
        );
    }
}

/// What the gateway said, and the version of the order whose rows agreed with it.
#[derive(Clone, Default)]
pub(crate) struct Answer {
    pub reports: Arc<[Report]>,
    /// `None` for a bank, which is never asked.
    version: Option<i64>,
}

impl Answer {
    /// Whether the rows may know of something that happened after it.
    pub(crate) fn is_behind(&self, order: &order::Model) -> bool {
        self.version.is_some_and(|version| version != order.version)
    }
}

/// Gives what the gateway said, once all that follows from it is committed.
pub(crate) async fn sync(
    app: &App,
    order_id: &OrderId,
    api: GatewayApi,
) -> Result<Arc<[Report]>, Error> {
    Ok(sync_to_compare(app, order_id, api).await?.reports)
}

/// The same, for a caller that goes on to compare it with the order's rows.
pub(crate) async fn sync_to_compare(
    app: &App,
    order_id: &OrderId,
    api: GatewayApi,
) -> Result<Answer, Error> {
    sync_with(app, order_id, api, SyncTrigger::Ours).await
}

/// What prompted a sync.
pub(crate) enum SyncTrigger {
    Ours,
    /// With how the order stood when it came, and perhaps a transaction to look at too. That counts
    /// only if the gateway says that it is this order's.
    Webhook(Box<OrderSnapshot>, Option<String>),
}

#[tracing::instrument(name = "sync", skip_all, fields(%order_id))]
async fn sync_with(
    app: &App,
    order_id: &OrderId,
    api: GatewayApi,
    trigger: SyncTrigger,
) -> Result<Answer, Error> {
    if !capabilities::of(api).answers {
        return Ok(Answer::default());
    }
    let (gateway, began) = (app.gateways.get(api)?, std::time::Instant::now());
    let (snapshot, hint) = match trigger {
        SyncTrigger::Ours => (None, None),
        SyncTrigger::Webhook(snapshot, hint) => (Some(*snapshot), hint),
    };
    let key = match &hint {
        Some(hint) => format!("{api}:{order_id}:{hint}"),
        None => format!("{api}:{order_id}"),
    };
    // A webhook for a paid order is nearly always a repeat, which is not worth two calls to Redis.
    let lock_scope = match &snapshot {
        Some(snapshot) if snapshot.order.status == OrderStatus::Paid => LockScope::ThisProcess,
        _ => LockScope::EveryProcess,
    };
    let work = async |waited: bool| {
        let by_webhook = snapshot.is_some();
        let mut at_hand = snapshot.filter(|_| !waited);
        for _ in 0..MAX_INQUIRIES {
            let OrderSnapshot { order, payments } = match at_hand.take() {
                Some(snapshot) => snapshot,
                None => app
                    .store
                    .snapshot(order_id.as_str())
                    .await?
                    .ok_or(Error::NotFound("order"))?,
            };
            let asked_at = app.store.now();
            let mut known = transaction_ids(&order, &payments, api);
            known.extend(hint.clone());
            let answer = gateway.inquire(order.id_at_gateway(), &known).await;
            app.observe(order.route_at(api), Call::Inquiry, Health::of(&answer))
                .await;
            if let Err(GatewayError::Unreadable(_, field)) = &answer {
                let trouble = Trouble::Unreadable {
                    field: field.clone(),
                };
                app.observe_buyer(order.route_at(api), &order, Err(trouble))
                    .await;
            }
            let inquiry = Arc::new(Inquiry {
                order,
                payments,
                api,
                asked_at,
                reports: end_silent_transfers(app, answer?).await?.into(),
                by_webhook,
            });
            let version = if inquiry.is_old_news() {
                Some(inquiry.order.version)
            } else {
                act_on(app, &inquiry).await?
            };
            if version.is_some() {
                let reports = Arc::clone(&inquiry.reports);
                return Ok(Answer { reports, version });
            }
        }
        Err(Error::Busy)
    };
    let result = app
        .locks
        .merged(key, lock_scope, |waited| Box::pin(work(waited)))
        .await;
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

/// Toss may never report the bank transfer behind a virtual account's cancel. It does report one
/// that fails, so after [`SILENT_TRANSFER_DAYS`] its word that the cancel is done is taken.
async fn end_silent_transfers(app: &App, mut reports: Vec<Report>) -> Result<Vec<Report>, Error> {
    for cancel in reports.iter_mut().flat_map(|report| &mut report.cancels) {
        if let Some(since) = cancel.silent_since {
            let days = queries::business_days(app.store.reader()).await?;
            if days.later(since, SILENT_TRANSFER_DAYS) <= app.store.now() {
                cancel.state = CancelState::Succeeded;
            }
        }
    }
    Ok(reports)
}

/// The order's transactions at `api` that we know of.
fn transaction_ids(
    order: &order::Model,
    payments: &[payment::Model],
    api: GatewayApi,
) -> Vec<String> {
    let booked = payments
        .iter()
        .filter(|payment| payment.gateway == api)
        .map(|payment| &payment.transaction_id);
    let confirmed = order
        .transaction_id
        .as_ref()
        .filter(|_| order.gateway == Some(api));
    booked.chain(confirmed).cloned().collect()
}

/// For callers that will not come back by themselves: if the sync fails, a job takes it over.
pub(crate) async fn sync_or_defer(
    app: &App,
    order_id: &OrderId,
    api: GatewayApi,
    trigger: SyncTrigger,
) -> Result<(), Error> {
    let Err(error) = sync_with(app, order_id, api, trigger).await else {
        return Ok(());
    };
    tracing::warn!(%order_id, %error, "sync did not finish");
    // Without a database there is no job to leave, and the sweep is still there.
    if !matches!(error, Error::Store(_)) {
        let mut tx = app.store.begin(&Actor::System).await?;
        tx.enqueue(Task::Sync.job(order_id, api), tx.now + FIRST_INQUIRY_DELAY);
        if let Error::Gateway(error) = &error {
            tx.note(
                order_id,
                &Note::InquiryFailed {
                    error: error.into(),
                },
            );
        }
        tx.commit().await?;
    }
    Err(error)
}

/// Gives the order's version afterwards, or `None` if it moved since before the inquiry: the answer
/// may then be older than what another worker has recorded, and nothing is written.
async fn act_on(app: &App, inquiry: &Arc<Inquiry>) -> Result<Option<i64>, Error> {
    let settled = match batch::settle(app, inquiry).await {
        Some(locked) => Some(locked),
        // A transaction whose grants are refused is rolled back whole. The next one sends the money back, or holds it.
        None => match settle_alone(app, inquiry, None).await {
            Err(Error::Rule(Fault::Refused(why))) => settle_alone(app, inquiry, Some(&why)).await?,
            other => other?,
        },
    };
    let Some(locked) = settled else {
        return Ok(None);
    };
    let is_known = |payment: &payment::Model| {
        inquiry
            .payments
            .iter()
            .any(|known| known.id == payment.id && known.decision == payment.decision)
    };
    for payment in locked.payments().filter(|payment| !is_known(payment)) {
        metrics::counter!("hanbeon_payments_total", "gateway" => payment.gateway.as_str(), "outcome" => payment.decision.as_str()).increment(1);
    }
    if let Some((route, fared)) = route_health::how_the_buyer_fared(inquiry, &locked) {
        app.observe_buyer(route, &locked.order, fared).await;
    }
    if locked.order.status != inquiry.order.status {
        tracing::info!(order_id = %locked.order.id, status = %locked.order.status, "order moved");
    }
    Ok(Some(locked.order.version))
}

/// In a transaction of its own. `None` if the order has moved.
async fn settle_alone(
    app: &App,
    inquiry: &Inquiry,
    grants_refused: Option<&str>,
) -> Result<Option<LockedOrder>, Error> {
    let (mut tx, mut locked) = app.lock(&Actor::System, &inquiry.order).await?;
    if locked.order.version != inquiry.order.version {
        return Ok(None);
    }
    settle(app, &mut tx, &mut locked, inquiry, grants_refused).await?;
    tx.commit().await?;
    Ok(Some(locked))
}

/// All that follows from a gateway's answer, for a payment that is alone and for one of a batch.
async fn settle(
    app: &App,
    tx: &mut Tx,
    locked: &mut LockedOrder,
    inquiry: &Inquiry,
    grants_refused: Option<&str>,
) -> Result<(), Error> {
    for report in inquiry.reports.iter() {
        // Two APIs of one provider can show the same payment. It is followed through its own.
        let own_api = locked
            .payment_in(report)
            .map_or(report.api, |payment| payment.gateway);
        if own_api != inquiry.api {
            if report.stage == Stage::Captured && locked.payment_in(report).is_none() {
                tx.enqueue_now(Task::Sync.job(&locked.order.id, own_api));
            }
            continue;
        }
        if reversal::was_closed(locked, report) {
            continue;
        }
        reversal::record(tx, locked, report).await?;
        decide::decide(app, tx, locked, report, grants_refused).await?;
        cancels::record(tx, locked, report).await?;
    }
    orders::follow_refunds(tx, locked).await?;
    unpaid::conclude(app, tx, locked, inquiry).await?;
    tx.prepend_notes(|tx| inquiry.add_to_timeline(tx));
    Ok(locked.save(tx).await?)
}

/// False for money that another installation may be handling: another store's, or live money seen
/// in test mode.
fn is_ours(app: &App, report: &Report) -> bool {
    report.own_store && (app.config.is_live() || !report.live)
}
