//! Sends an order's pending refunds to the gateway, one at a time, and follows each to its end.
//!
//! Every round starts with a sync, which books a cancel that got through whatever became of its
//! reply. A cancel is sent only if that inquiry does not show it, and only on the balance that the
//! inquiry showed. So it cannot be made twice, even after the gateway has forgotten its key.

use chrono::TimeDelta;

use crate::domain::actor::Actor;
use crate::domain::bank::BankAccount;
use crate::domain::cadence::urgent_interval;
use crate::domain::calendar::{BusinessDays, Timestamp};
use crate::domain::ids::OrderId;
use crate::domain::messages::{Failure, Incident, Note};
use crate::domain::money::Money;
use crate::domain::payment::{GatewayApi, Method};
use crate::domain::refund::RefundStatus;
use crate::domain::report::{CancelState, Report};
use crate::flows::sync::{sync, sync_to_compare};
use crate::flows::{App, Error, Next};
use crate::gateways::{Accepted, Blame, CancelRequest, GatewayError, Outcome, capabilities};
use crate::steps::{LockedOrder, incidents, orders, refunds};
use crate::store::entities::{order, refund};
use crate::store::{Tx, queries};

/// What the e-commerce act gives a merchant to refund.
const OVERDUE_BUSINESS_DAYS: usize = 3;
/// Longer than any call, so that a cancel which no inquiry shows after this was not made.
const UNANSWERED_FOR: TimeDelta = TimeDelta::minutes(5);
/// A cancel that is refused only for the moment goes to a person once the refund is this old.
const TRY_LATER_FOR: TimeDelta = TimeDelta::hours(3);

pub(crate) async fn run(app: &App, id: &OrderId, api: GatewayApi) -> Result<Next, Error> {
    let mut pending = queries::refunds(app.store.reader(), id).await?;
    pending.retain(refund::Model::is_pending);
    if pending.is_empty() {
        return Ok(Next::Done);
    }
    let asked_at = app.store.now();
    let next_deadline = flag_overdue(app, id, &pending).await?;
    let answer = sync_to_compare(app, id, api).await?;
    let order = app.order(id).await?;
    let (mut tx, mut locked) = app.lock(&Actor::System, &order).await?;
    let Some(mut refund) = next_in_line(&locked, api) else {
        return Ok(Next::Done);
    };
    if !capabilities::of(api).answers {
        if !refund.is_stalled() {
            stall(tx, locked, refund, Failure::PaidOffline).await?;
            return Ok(Next::At(asked_at));
        }
        return Ok(next_deadline.map_or(Next::Done, Next::At));
    }
    if answer.is_behind(&locked.order) {
        return Ok(Next::At(app.store.now()));
    }
    let report = report_on(&locked, &refund, &answer.reports, api)?;

    let under_way = refund.cancel_id.is_some()
        || report
            .cancels
            .iter()
            .any(|cancel| cancel.state == CancelState::Requested);
    if refund.is_stalled() || under_way {
        // A cancel's failure raises no webhook, and a person may settle a stalled one in the console.
        let next =
            asked_at + urgent_interval(asked_at - refund.sent_at.unwrap_or(refund.created_at));
        return Ok(Next::At(
            next_deadline.map_or(next, |deadline| deadline.min(next)),
        ));
    }
    let days = queries::business_days(tx.db()).await?;
    if let Some(failure) = reason_to_stall(app, &locked, &refund, report, deadline(&days, &refund))?
    {
        stall(tx, locked, refund, failure).await?;
        return Ok(Next::At(app.store.now()));
    }
    let account = refund
        .sealed_account
        .as_ref()
        .map(|sealed| app.cipher.open(&refund.id, sealed))
        .transpose()?;
    refunds::begin_attempt(&mut tx, &mut locked, &mut refund, report.balance).await?;
    let payer = queries::customer(tx.db(), &order.customer_id).await?;
    locked.commit(tx).await?;

    let request = CancelRequest {
        order_id: order.id_at_gateway(),
        payment: report,
        amount: refund.amount,
        tax_free_amount: report.tax_free_to_cancel(refund.amount, refund.tax_free_amount),
        cause: refund.cause,
        reason: &refund.reason,
        tag: refund.attempt_tag(),
        buyer: app.buyer(payer),
        account: account.as_ref().and_then(BankAccount::unpack),
    };
    match app.gateways.get(api)?.cancel(&request).await {
        Outcome::Done(accepted) => note_accepted(app, &order, &refund, accepted).await?,
        // After this wait the cancel is sent under a new key, which the gateway does not replay.
        Outcome::Refused(refusal)
            if refusal.blame == Blame::Timing && asked_at < refund.created_at + TRY_LATER_FOR =>
        {
            app.note_on_timeline(
                id,
                &Note::RefundPutOff {
                    id: refund.id.clone(),
                    words: refusal.detail,
                },
            )
            .await;
            return Ok(Next::At(
                refund.sent_at.unwrap_or(asked_at) + refunds::KEY_REUSE,
            ));
        }
        Outcome::Refused(refusal) => {
            // The balance may have moved since the inquiry, even through an earlier call of ours.
            let again = sync(app, id, api).await?;
            if again.iter().any(|now| {
                now.transaction_id == report.transaction_id && now.balance == report.balance
            }) {
                let failure = Failure::CancelRefused {
                    gateway: api,
                    words: refusal.detail,
                };
                if let Some((tx, locked, refund)) = still_unanswered(app, &order, &refund).await? {
                    stall(tx, locked, refund, failure).await?;
                }
            }
        }
        Outcome::Unknown(error) => {
            app.note_on_timeline(
                id,
                &Note::RefundUnknown {
                    id: refund.id.clone(),
                    error: (&error).into(),
                },
            )
            .await;
            return Err(error.into());
        }
    }
    Ok(Next::At(app.store.now()))
}

/// The refund in flight, else the oldest that can be sent, else one that waits for a person.
fn next_in_line(locked: &LockedOrder, api: GatewayApi) -> Option<refund::Model> {
    (locked.refunds().iter())
        .filter(|refund| {
            refund.is_pending()
                && locked
                    .payment(&refund.payment_id)
                    .is_ok_and(|payment| payment.gateway == api)
        })
        .min_by_key(|refund| (refund.is_stalled(), refund.sent_at.is_none()))
        .cloned()
}

fn report_on<'a>(
    locked: &LockedOrder,
    refund: &refund::Model,
    reports: &'a [Report],
    api: GatewayApi,
) -> Result<&'a Report, GatewayError> {
    let found = reports.iter().find(|report| {
        locked
            .payment_in(report)
            .is_some_and(|payment| payment.id == refund.payment_id)
    });
    found.ok_or_else(|| {
        GatewayError::Answered(api, "without the payment that is to be refunded".to_owned())
    })
}

/// Why the refund should go to a person and not to the gateway.
fn reason_to_stall(
    app: &App,
    locked: &LockedOrder,
    refund: &refund::Model,
    report: &Report,
    deadline: Timestamp,
) -> Result<Option<Failure>, Error> {
    let payment = locked.payment(&refund.payment_id)?;
    let cancelled = locked
        .refunds_of(&payment)
        .filter(|other| other.status == RefundStatus::Succeeded && other.transfer.is_none());
    let balance = payment.amount - cancelled.map(|other| other.amount).sum::<i64>();
    let window = app.config.cancel_window_days;
    let untried = refund.attempt == 1 && refund.sent_at.is_none();
    Ok(Some(
        if payment.method == Method::VirtualAccount && refund.sealed_account.is_none() {
            Failure::AccountNeeded
        } else if untried && refund.created_at - payment.paid_at > TimeDelta::days(window.into()) {
            Failure::TooOldToCancel { days: window }
        } else if refund.sent_at.is_some_and(|sent| {
            deadline <= app.store.now() && sent + UNANSWERED_FOR <= app.store.now()
        }) {
            // Whatever the gateway keeps answering, a person must be able to end the refund.
            Failure::CancelUnanswered
        } else if report.balance != balance && !report.discounted {
            // Such as after a cancel whose bank transfer failed: another would take the money twice.
            Failure::BalanceDiffers {
                theirs: Money::new(report.balance, payment.currency),
                ours: Money::new(balance, payment.currency),
            }
        } else {
            return Ok(None);
        },
    ))
}

fn deadline(days: &BusinessDays, refund: &refund::Model) -> Timestamp {
    days.later(refund.created_at, OVERDUE_BUSINESS_DAYS)
}

/// Opens an incident for each refund that is past its deadline, and gives the next one.
async fn flag_overdue(
    app: &App,
    id: &OrderId,
    pending: &[refund::Model],
) -> Result<Option<Timestamp>, Error> {
    let days = queries::business_days(app.store.reader()).await?;
    let now = app.store.now();
    let deadline = |refund: &refund::Model| deadline(&days, refund);
    if pending.iter().any(|refund| deadline(refund) <= now) {
        let (mut tx, locked) = app.lock(&Actor::System, &app.order(id).await?).await?;
        for refund in locked
            .refunds()
            .iter()
            .filter(|refund| refund.is_pending() && deadline(refund) <= now)
        {
            let incident = Incident::RefundOverdue {
                refund_id: refund.id.clone(),
                amount: refund.total(),
                customer_id: locked.order.customer_id.clone(),
                days: OVERDUE_BUSINESS_DAYS,
            };
            incidents::open(&mut tx, &refund.id, Some(id), incident).await?;
        }
        tx.commit().await?;
    }
    Ok(pending.iter().map(deadline).filter(|&at| now < at).min())
}

/// Only an inquiry books a success. The reply just keeps the cancel from being sent again.
async fn note_accepted(
    app: &App,
    order: &order::Model,
    sent: &refund::Model,
    accepted: Accepted,
) -> Result<(), Error> {
    let Some((mut tx, mut locked, refund)) = still_unanswered(app, order, sent).await? else {
        return Ok(());
    };
    if accepted.state == CancelState::Failed {
        return stall(tx, locked, refund, Failure::CancelFailed).await;
    }
    refunds::accept(&mut tx, &mut locked, refund, &accepted.cancel_id).await?;
    Ok(locked.commit(tx).await?)
}

/// Locks the order, unless the cancel's webhook has beaten its reply.
async fn still_unanswered(
    app: &App,
    order: &order::Model,
    sent: &refund::Model,
) -> Result<Option<(Tx, LockedOrder, refund::Model)>, Error> {
    let (tx, locked) = app.lock(&Actor::System, order).await?;
    let refund = locked.refund(&sent.id)?;
    let unanswered =
        refund.is_pending() && refund.attempt == sent.attempt && refund.cancel_id.is_none();
    Ok(unanswered.then_some((tx, locked, refund)))
}

async fn stall(
    mut tx: Tx,
    mut locked: LockedOrder,
    refund: refund::Model,
    failure: Failure,
) -> Result<(), Error> {
    refunds::stall(&mut tx, &mut locked, refund, failure).await?;
    orders::follow_refunds(&mut tx, &mut locked).await?;
    Ok(locked.commit(tx).await?)
}
