//! A bank can take a deposit back. The account then waits for it again.

use crate::domain::cadence::FIRST_LOOK;
use crate::domain::messages::{Failure, Incident, Note, StatusReason};
use crate::domain::order::Change;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::domain::report::{Report, Stage};
use crate::steps::{LockedOrder, access, incidents, orders, payments, refunds};
use crate::store::job::Task;
use crate::store::{StoreError, Tx};

/// An account that is closed after a reversal can look like a payment that was cancelled in full.
pub(super) fn was_closed(locked: &LockedOrder, report: &Report) -> bool {
    let reversed = locked
        .payment_in(report)
        .is_some_and(|payment| payment.decision == Decision::Reversed);
    reversed && report.stage == Stage::Captured && report.kept() == 0
}

pub(super) async fn record(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    report: &Report,
) -> Result<(), StoreError> {
    let booked = locked
        .payment_in(report)
        .filter(|payment| payment.decision != Decision::Reversed);
    let (Stage::AwaitingDeposit(deposit), Some(payment)) = (&report.stage, booked.cloned()) else {
        return Ok(());
    };
    let mut used = false;
    if payment.decision == Decision::Granted {
        used = access::in_force(tx, locked)
            .await?
            .iter()
            .any(|grant| grant.lessons_left < grant.lessons || grant.progress > 0);
        access::revoke_all(tx, locked, |grants| Note::RevokedByReversal { grants }).await?;
    }
    let refunded = locked
        .refunds_of(&payment)
        .any(|refund| refund.status == RefundStatus::Succeeded || refund.cancel_id.is_some());
    if used || refunded {
        let (customer_id, amount) = (locked.order.customer_id.clone(), payment.total());
        let incident = if refunded {
            Incident::ReversedAfterRefund {
                customer_id,
                amount,
            }
        } else {
            Incident::ReversedAfterUse {
                customer_id,
                amount,
            }
        };
        incidents::open(tx, &payment.id, Some(&payment.order_id), incident).await?;
    }
    if refunded {
        return Ok(());
    }
    let pending: Vec<_> = locked
        .refunds_of(&payment)
        .filter(|refund| refund.is_pending())
        .cloned()
        .collect();
    for refund in pending {
        refunds::fail(tx, locked, refund, Failure::DepositReversed).await?;
    }
    tx.note(
        &locked.order.id,
        &Note::DepositReversed {
            amount: payment.total(),
        },
    );
    payments::reverse(tx, locked, payment).await?;

    let watch = Task::Watch.job(&locked.order.id, report.api);
    tx.enqueue(watch, tx.now + FIRST_LOOK);
    if locked.payments().next().is_none() {
        (locked.order.paid_at, locked.order.deposit) = (None, Some(deposit.clone()));

        orders::advance(tx, locked, Change::Reverse, StatusReason::DepositReversed).await?;
    }
    if !locked.order.status.is_open() {
        tx.enqueue_now(Task::CloseAccount.job(&locked.order.id, report.api));
    }
    Ok(())
}
