//! Records a payment's cancels: ours by the refund id in their reason, the gateway's own by its id
//! for them. Either way each is booked once.

use crate::domain::access::SubscriptionStatus;
use crate::domain::cancel_meaning::{Meaning, Step, classify};
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, Incident};
use crate::domain::money::Money;
use crate::domain::payment::Decision;
use crate::domain::refund::{RefundCause, RefundStatus};
use crate::domain::report::{Cancel, CancelState, Report, Stage};
use crate::steps::{LockedOrder, incidents, refunds, subscriptions};
use crate::store::entities::{payment, refund, subscription};
use crate::store::{StoreError, Tx, queries};

pub(super) async fn record(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    report: &Report,
) -> Result<(), StoreError> {
    let booked = locked
        .payment_in(report)
        .filter(|_| report.stage == Stage::Captured);
    let Some(payment_id) = booked.map(|payment| payment.id.clone()) else {
        return Ok(());
    };
    for cancel in &report.cancels {
        let payment = locked.payment(&payment_id)?;
        record_one(tx, locked, &payment, cancel).await?;
    }
    let payment = locked.payment(&payment_id)?;
    if payment.decision == Decision::Rejected {
        refunds::return_the_rest(tx, locked, &payment).await?;
    }
    if report.disputed {
        record_dispute(tx, locked, &payment).await?;
    }
    Ok(())
}

async fn record_one(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &payment::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    let refunds: Vec<_> = locked.refunds_of(payment).cloned().collect();
    let known: Vec<_> = refunds.iter().map(refund::Model::as_known).collect();
    let (at, step) = match classify(cancel, &known) {
        Meaning::Nothing => return Ok(()),
        Meaning::RefundedTwice => return report_twice(tx, payment, cancel).await,
        Meaning::Theirs => return record_theirs(tx, locked, payment, cancel).await,
        Meaning::Ours(at, step) => (at, step),
    };
    let mut refund = refunds
        .into_iter()
        .nth(at)
        .ok_or(StoreError::Missing("refund"))?;
    match step {
        Step::Made => {
            refund.cancel_id = Some(cancel.id.clone());
            refunds::succeed(tx, locked, refund).await
        }
        Step::OtherAmountMade => {
            refunds::fail(tx, locked, refund, Failure::OtherAmountCancelled).await?;
            record_theirs(tx, locked, payment, cancel).await
        }
        Step::Accepted => refunds::accept(tx, locked, refund, &cancel.id).await,
        Step::Failed if refund.cause == RefundCause::Gateway => {
            let incident = Incident::TheirCancelFailed {
                amount: refund.total(),
            };
            incidents::open(tx, &refund.id, Some(&refund.order_id), incident).await?;
            refunds::fail(tx, locked, refund, Failure::CancelFailed).await
        }
        Step::Failed => refunds::stall(tx, locked, refund, Failure::CancelFailed).await,
    }
}

/// One that is still under way becomes a pending refund, which is followed like any other: its end
/// may raise no webhook.
async fn record_theirs(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &payment::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    if cancel.state == CancelState::Failed {
        return Ok(());
    }
    // Only a bank transfer of ours can leave the gateway with more to cancel than we have.
    let amount = cancel.amount.min(payment.left());
    if amount < cancel.amount {
        report_twice(tx, payment, cancel).await?;
    }
    if amount == 0 {
        return Ok(());
    }
    // The gateway's figure, as far as the sale allows: PortOne V1 gives none, and a merchant id
    // may have taxed the payment otherwise than we sold it.
    let tax_free_amount = cancel
        .tax_free_amount
        .max(amount - (payment.left() - tax_free_left(locked, payment)))
        .min(tax_free_left(locked, payment))
        .clamp(0, amount);
    make_room(tx, locked, payment, amount, tax_free_amount).await?;
    let mut refund = refunds::draft(
        tx,
        payment,
        RefundCause::Gateway,
        &cancel.reason,
        amount,
        tax_free_amount,
    );
    refund.cancel_id = Some(cancel.id.clone());
    if payment.decision == Decision::Granted {
        refund.shares = refunds::shares_of_cancel(locked, amount, refund.tax_free_amount);
    }
    match cancel.state {
        CancelState::Succeeded => refunds::succeed(tx, locked, refund).await?,
        _ => refunds::open(tx, locked, &refund).await?,
    }
    let Some(mut subscription) = subscription_paid_by(tx, locked, payment).await? else {
        return Ok(());
    };
    // Where the gateway does not say who cancelled, a whole payment may have been charged back.
    let may_be_forced =
        amount == payment.left() && subscription.status != SubscriptionStatus::Canceled;
    if cancel.is_chargeback.unwrap_or(may_be_forced) {
        subscriptions::stop_after_dispute(tx, &mut subscription, payment).await?;
    }
    Ok(())
}

/// Safe to repeat.
pub(in crate::flows) async fn record_dispute(
    tx: &mut Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    if incidents::was_ever_open(tx, IncidentCause::PaymentDisputed, &payment.id).await? {
        return Ok(());
    }
    if let Some(mut subscription) = subscription_paid_by(tx, locked, payment).await? {
        subscriptions::stop_after_dispute(tx, &mut subscription, payment).await?;
    }
    let incident = Incident::Disputed {
        amount: payment.total(),
    };
    incidents::open(tx, &payment.id, Some(&payment.order_id), incident).await
}

async fn subscription_paid_by(
    tx: &Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
) -> Result<Option<subscription::Model>, StoreError> {
    match locked
        .order
        .subscription_id
        .as_ref()
        .filter(|_| payment.decision == Decision::Granted)
    {
        Some(id) => queries::subscription(tx.db(), id).await.map(Some),
        None => Ok(None),
    }
}

fn tax_free_left(locked: &LockedOrder, payment: &payment::Model) -> i64 {
    let made = locked
        .refunds_of(payment)
        .filter(|refund| refund.status == RefundStatus::Succeeded);
    payment.tax_free_amount - made.map(|refund| refund.tax_free_amount).sum::<i64>()
}

async fn report_twice(
    tx: &mut Tx,
    payment: &payment::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    let incident = Incident::RefundedTwice {
        amount: Money::new(cancel.amount, payment.currency),
    };
    incidents::open(tx, &cancel.id, Some(&payment.order_id), incident).await
}

/// Fails pending refunds, newest first, until the rest fit beside the gateway's cancel, in their
/// taxable and tax-free parts both.
async fn make_room(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &payment::Model,
    amount: i64,
    tax_free_amount: i64,
) -> Result<(), StoreError> {
    let tax_free_room = (tax_free_left(locked, payment) - tax_free_amount).max(0);
    let fit = |pending: &[refund::Model]| {
        let (all, tax_free) = pending.iter().fold((0, 0), |(all, tax_free), refund| {
            (all + refund.amount, tax_free + refund.tax_free_amount)
        });
        let room = payment.left() - amount;
        // One that the gateway has accepted fits by the gateway's own word.
        let accepted = pending
            .last()
            .is_some_and(|refund| refund.cancel_id.is_some());
        all <= room
            && (accepted || (tax_free <= tax_free_room && all - tax_free <= room - tax_free_room))
    };
    let mut pending: Vec<_> = locked
        .refunds_of(payment)
        .filter(|refund| refund.is_pending())
        .cloned()
        .collect();
    pending.sort_by_key(|refund| refund.cancel_id.is_none());
    while !fit(&pending)
        && let Some(refund) = pending.pop()
    {
        let failure = Failure::Overtaken;
        refunds::fail(tx, locked, refund, failure).await?;
    }
    Ok(())
}
