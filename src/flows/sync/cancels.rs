//! Records a payment's cancels: ours by the refund id in their reason, the gateway's own by its id
//! for them. Either way each is booked once.

use crate::domain::incident::IncidentCause;
use crate::domain::money::Money;
use crate::domain::order::Failure;
use crate::domain::payment::Decision;
use crate::domain::refund::{RefundCause, RefundStatus};
use crate::domain::report::{Cancel, CancelState, Report};
use crate::steps::{OrderFile, access, incidents, refunds};
use crate::store::entities::{payment, refund};
use crate::store::{StoreError, Tx};

pub(super) async fn record(
    tx: &mut Tx,
    file: &mut OrderFile,
    report: &Report,
) -> Result<(), StoreError> {
    let Some(payment) = file.payment_in(report).cloned() else {
        return Ok(());
    };
    let mut made_at_gateway = None;
    for cancel in &report.cancels {
        let booked = |refund: &refund::Model| {
            refund.status == RefundStatus::Succeeded
                && refund.cancel_id.as_ref() == Some(&cancel.id)
        };
        if refunds_of(file, &payment).any(booked) {
            continue;
        }
        let ours = refunds_of(file, &payment)
            .find(|refund| refund.is_pending() && is_for(refund, cancel))
            .cloned();
        match ours {
            Some(refund)
                if cancel.state != CancelState::Succeeded || refund.amount == cancel.amount =>
            {
                follow_ours(tx, file, refund, cancel).await?
            }
            _ if cancel.state != CancelState::Succeeded => {}
            _ => {
                if let Some(refund) = ours {
                    let failure = Failure::new(
                        "amount_differs",
                        "the gateway cancelled another amount, which is booked as its own refund",
                    );
                    refunds::fail(tx, file, refund, failure).await?;
                }
                book_theirs(tx, file, &payment, cancel).await?;
                made_at_gateway = Some(cancel);
            }
        }
    }
    let payment = file.payment(&payment.id)?;
    if let Some(cancel) = made_at_gateway {
        fail_overtaken(tx, file, &payment).await?;
        review_access(tx, file, &payment, cancel).await?;
    }
    if payment.decision == Decision::Rejected {
        return_the_rest(tx, file, &payment).await?;
    }
    if report.disputed {
        let summary = format!(
            "The buyer disputes the payment of {}. Answer it in the gateway's console.",
            payment.total()
        );
        incidents::open(
            tx,
            IncidentCause::PaymentDisputed,
            &payment.id,
            Some(&payment.order_id),
            &summary,
        )
        .await?;
    }
    Ok(())
}

fn refunds_of<'a>(
    file: &'a OrderFile,
    payment: &'a payment::Model,
) -> impl Iterator<Item = &'a refund::Model> {
    file.refunds()
        .iter()
        .filter(|refund| refund.payment_id == payment.id)
}

fn is_for(refund: &refund::Model, cancel: &Cancel) -> bool {
    cancel.reason.contains(&refund.id) || refund.cancel_id.as_ref() == Some(&cancel.id)
}

async fn follow_ours(
    tx: &mut Tx,
    file: &mut OrderFile,
    refund: refund::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    let is_current = cancel.reason.contains(&refund.attempt_tag())
        || refund.cancel_id.as_ref() == Some(&cancel.id);
    match cancel.state {
        CancelState::Succeeded => {
            refunds::succeed(
                tx,
                file,
                refund::Model {
                    cancel_id: Some(cancel.id.clone()),
                    ..refund
                },
            )
            .await
        }
        CancelState::Requested => refunds::accept(tx, file, refund, &cancel.id).await,
        CancelState::Failed if is_current => {
            refunds::stall(tx, file, refund, Failure::cancel_failed()).await
        }
        CancelState::Failed => Ok(()),
    }
}

async fn book_theirs(
    tx: &mut Tx,
    file: &mut OrderFile,
    payment: &payment::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    let mut refund = refunds::draft(
        tx,
        payment,
        RefundCause::Gateway,
        &cancel.reason,
        cancel.amount,
        cancel.tax_free_amount,
    );
    refund.cancel_id = Some(cancel.id.clone());
    if payment.decision == Decision::Granted {
        refund.shares = refunds::shares_of_cancel(file, cancel.amount, cancel.tax_free_amount);
    }
    refunds::succeed(tx, file, refund).await
}

/// Fails pending refunds, newest first, until the rest fit in what the gateway's cancel has left.
async fn fail_overtaken(
    tx: &mut Tx,
    file: &mut OrderFile,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    let mut pending: Vec<_> = refunds_of(file, payment)
        .filter(|refund| refund.is_pending())
        .cloned()
        .collect();
    while pending.iter().map(|refund| refund.amount).sum::<i64>() > payment.left()
        && let Some(refund) = pending.pop()
    {
        refunds::fail(
            tx,
            file,
            refund,
            Failure::new(
                "overtaken",
                "a cancel made at the gateway returned this money first",
            ),
        )
        .await?;
    }
    Ok(())
}

/// A full cancel ends the access. A partial one names no item, so a person must judge.
async fn review_access(
    tx: &mut Tx,
    file: &OrderFile,
    payment: &payment::Model,
    cancel: &Cancel,
) -> Result<(), StoreError> {
    if payment.decision != Decision::Granted {
        return Ok(());
    }
    if payment.left() == 0 {
        return access::revoke_all(tx, file, "the payment was cancelled at the gateway").await;
    }
    let summary = format!(
        "{} of customer {}'s {} was cancelled at the gateway ({}). It is booked, and no access has ended.",
        Money::new(cancel.amount, payment.currency),
        file.order.customer_id,
        payment.total(),
        cancel.reason,
    );
    incidents::open(
        tx,
        IncidentCause::PartialCancel,
        &cancel.id,
        Some(&payment.order_id),
        &summary,
    )
    .await
}

/// Every won of a rejected payment has gone back, or is in a pending refund.
async fn return_the_rest(
    tx: &mut Tx,
    file: &mut OrderFile,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    let counted =
        || refunds_of(file, payment).filter(|refund| refund.status != RefundStatus::Failed);
    let amount = payment.amount - counted().map(|refund| refund.amount).sum::<i64>();
    if amount <= 0 {
        return Ok(());
    }
    let tax_free_amount = (payment.tax_free_amount
        - counted().map(|refund| refund.tax_free_amount).sum::<i64>())
    .clamp(0, amount);
    let refund = refunds::draft(
        tx,
        payment,
        RefundCause::Automatic,
        "the payment could not be honoured",
        amount,
        tax_free_amount,
    );
    refunds::open(tx, file, &refund).await
}
