//! Sends an order's pending refunds to the gateway, one at a time, and follows each to its end.
//!
//! Every round starts with a sync, which books a cancel that got through whatever became of its
//! reply. A cancel is sent only if that inquiry does not show it, and only on the balance that the
//! inquiry showed. So it cannot be made twice, even after the gateway has forgotten its key.

use chrono::TimeDelta;

use crate::domain::actor::Actor;
use crate::domain::cadence::urgent_interval;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::order::Failure;
use crate::domain::payment::{Method, Provider};
use crate::domain::report::{CancelState, Report};
use crate::flows::sync::sync;
use crate::flows::{App, Error, Next};
use crate::gateways::{Accepted, CancelRequest, GatewayError, Outcome};
use crate::steps::{OrderFile, incidents, orders, refunds};
use crate::store::entities::{order, refund};
use crate::store::{Tx, queries};

const OVERDUE_AFTER: TimeDelta = TimeDelta::hours(72);

pub(crate) async fn run(app: &App, id: &OrderId, provider: Provider) -> Result<Next, Error> {
    if !queries::refunds(app.store.reader(), id)
        .await?
        .iter()
        .any(refund::Model::is_pending)
    {
        return Ok(Next::Done);
    }
    let reports = sync(app, id, provider).await?;
    let order = app.order(id).await?;
    let (mut tx, mut file) = app.lock(&Actor::System, &order).await?;
    let Some(mut refund) = next_in_line(&file, provider) else {
        return Ok(Next::Done);
    };
    let report = report_on(&file, &refund, &reports, provider)?;

    let under_way = refund.cancel_id.is_some()
        || report
            .cancels
            .iter()
            .any(|cancel| cancel.state == CancelState::Requested);
    if refund.is_stalled() || under_way {
        let next = keep_waiting(&mut tx, &file, &refund).await?;
        file.commit(tx).await?;
        return Ok(next);
    }
    if report.method == Method::VirtualAccount {
        let failure = Failure::new(
            "refund_account_needed",
            "a virtual account's refund needs the buyer's bank account",
        );
        stall(tx, file, refund, failure).await?;
        return Ok(Next::At(app.store.now()));
    }
    refunds::begin_attempt(&mut tx, &mut file, &mut refund, report.balance).await?;
    file.commit(tx).await?;

    let request = CancelRequest {
        order_id: id,
        payment: report,
        amount: refund.amount,
        tax_free_amount: refund.tax_free_amount,
        reason: format!("환불 {}", refund.attempt_tag()),
        idempotency_key: refund.attempt_tag(),
    };
    match app.gateways.get(provider)?.cancel(&request).await {
        Outcome::Done(accepted) => note_accepted(app, &order, &refund, accepted).await?,
        Outcome::Refused(refusal) => {
            // The balance may have moved since the inquiry, even through an earlier call of ours.
            let again = sync(app, id, provider).await?;
            if again.iter().any(|now| {
                now.transaction_id == report.transaction_id && now.balance == report.balance
            }) {
                let failure = Failure::new(
                    "cancel_refused",
                    format!("{provider} refused the cancel ({})", refusal.detail),
                );
                if let Some((tx, file, refund)) = still_unanswered(app, &order, &refund).await? {
                    stall(tx, file, refund, failure).await?;
                }
            }
        }
        Outcome::Unknown(error) => return Err(error.into()),
    }
    Ok(Next::At(app.store.now()))
}

/// The refund in flight, else the oldest that can be sent, else one that waits for a person.
fn next_in_line(file: &OrderFile, provider: Provider) -> Option<refund::Model> {
    (file.refunds().iter())
        .filter(|refund| {
            refund.is_pending()
                && file
                    .payment(&refund.payment_id)
                    .is_ok_and(|payment| payment.gateway == provider)
        })
        .min_by_key(|refund| (refund.is_stalled(), refund.sent_at.is_none()))
        .cloned()
}

fn report_on<'a>(
    file: &OrderFile,
    refund: &refund::Model,
    reports: &'a [Report],
    provider: Provider,
) -> Result<&'a Report, GatewayError> {
    let found = reports.iter().find(|report| {
        file.payment_in(report)
            .is_some_and(|payment| payment.id == refund.payment_id)
    });
    found.ok_or_else(|| {
        GatewayError::Answered(
            provider,
            "without the payment that is to be refunded".to_owned(),
        )
    })
}

/// A cancel's failure raises no webhook, and a person may settle a stalled one in the console.
async fn keep_waiting(
    tx: &mut Tx,
    file: &OrderFile,
    refund: &refund::Model,
) -> Result<Next, Error> {
    let age = tx.now - refund.sent_at.unwrap_or(refund.created_at);
    if age >= OVERDUE_AFTER && !refund.is_stalled() {
        let summary = format!(
            "Refund {} of {} to customer {} has been pending at the gateway for 72 hours.",
            refund.id,
            refund.total(),
            file.order.customer_id,
        );
        incidents::open(
            tx,
            IncidentCause::RefundOverdue,
            &refund.id,
            Some(&refund.order_id),
            &summary,
        )
        .await?;
    }
    Ok(Next::At(tx.now + urgent_interval(age)))
}

/// Only an inquiry books a success. The reply just keeps the cancel from being sent again.
async fn note_accepted(
    app: &App,
    order: &order::Model,
    sent: &refund::Model,
    accepted: Accepted,
) -> Result<(), Error> {
    let Some((mut tx, mut file, refund)) = still_unanswered(app, order, sent).await? else {
        return Ok(());
    };
    if accepted.state == CancelState::Failed {
        return stall(tx, file, refund, Failure::cancel_failed()).await;
    }
    refunds::accept(&mut tx, &mut file, refund, &accepted.cancel_id).await?;
    Ok(file.commit(tx).await?)
}

/// Locks the order, unless the cancel's webhook has beaten its reply.
async fn still_unanswered(
    app: &App,
    order: &order::Model,
    sent: &refund::Model,
) -> Result<Option<(Tx, OrderFile, refund::Model)>, Error> {
    let (tx, file) = app.lock(&Actor::System, order).await?;
    let refund = file.refund(&sent.id)?;
    let unanswered =
        refund.is_pending() && refund.attempt == sent.attempt && refund.cancel_id.is_none();
    Ok(unanswered.then_some((tx, file, refund)))
}

async fn stall(
    mut tx: Tx,
    mut file: OrderFile,
    refund: refund::Model,
    failure: Failure,
) -> Result<(), Error> {
    refunds::stall(&mut tx, &mut file, refund, failure).await?;
    orders::follow_refunds(&mut tx, &mut file).await?;
    Ok(file.commit(tx).await?)
}
