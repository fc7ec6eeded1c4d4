//! A refund's life: opened, sent, then succeeded, failed or stalled until a person acts.

use chrono::TimeDelta;

use super::{LockedOrder, access, incidents, notices};
use crate::domain::event::EventType;
use crate::domain::ids::new_id;
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::{Account, Posting};
use crate::domain::messages::{Failure, Incident, Note, OwnReason, RefundReason, Resolution};
use crate::domain::payment::{Decision, Provider};
use crate::domain::refund::{RefundCause, RefundStatus, Shares, spread};
use crate::domain::text::storable_words;
use crate::store::entities::{payment, refund};
use crate::store::job::Task;
use crate::store::{StoreError, Tx, resources};

/// A gateway may replay an error for as long as it keeps the key, so a key is not reused for ever.
/// A new one is safe, because every cancel is conditional on the balance.
pub(crate) const KEY_REUSE: TimeDelta = TimeDelta::hours(1);

const WHILE_PENDING: &[IncidentCause] =
    &[IncidentCause::RefundStalled, IncidentCause::RefundOverdue];

/// A pending refund of `payment`. Nothing is written yet.
pub(crate) fn draft(
    tx: &Tx,
    payment: &payment::Model,
    cause: RefundCause,
    reason: &str,
    amount: i64,
    tax_free_amount: i64,
) -> refund::Model {
    refund::Model {
        id: new_id("rf"),
        order_id: payment.order_id.clone(),
        payment_id: payment.id.clone(),
        status: RefundStatus::Pending,
        cause,
        reason: storable_words(reason),
        currency: payment.currency,
        amount,
        tax_free_amount,
        shares: Shares::default(),
        ends_access: false,
        sealed_account: None,
        transfer: None,
        returned_by: None,
        attempt: 1,
        expected_balance: None,
        sent_at: None,
        cancel_id: None,
        failure: None,
        finished_at: None,
        created_at: tx.now,
        created_by: tx.by(),
    }
}

/// Writes a drafted refund, and the job that sends it.
pub(crate) async fn open(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    refund: &refund::Model,
) -> Result<(), StoreError> {
    tx.note(
        &refund.order_id,
        &Note::RefundOpened {
            id: refund.id.clone(),
            amount: refund.total(),
            reason: RefundReason(refund.reason.clone()),
        },
    );
    tx.emit(
        EventType::RefundCreated,
        &locked.order.customer_id,
        resources::Refund::from(refund),
    );
    tx.enqueue_now(Task::Refund.job(
        &refund.order_id,
        locked.payment(&refund.payment_id)?.gateway,
    ));
    locked.put_refund(tx, refund).await
}

/// Every won of a rejected payment has gone back, or is in a pending refund.
pub(crate) async fn return_the_rest(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    let counted = || {
        locked
            .refunds_of(payment)
            .filter(|refund| refund.status != RefundStatus::Failed)
    };
    let amount = payment.amount - counted().map(|refund| refund.amount).sum::<i64>();
    if amount <= 0 {
        return Ok(());
    }
    let tax_free_amount = (payment.tax_free_amount
        - counted().map(|refund| refund.tax_free_amount).sum::<i64>())
    .clamp(0, amount);
    let refund = draft(
        tx,
        payment,
        RefundCause::Automatic,
        OwnReason::NotHonoured.as_str(),
        amount,
        tax_free_amount,
    );
    open(tx, locked, &refund).await
}

/// Records the intent to send, with its idempotency key and the balance that it relies on.
pub(crate) async fn begin_attempt(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    refund: &mut refund::Model,
    balance: i64,
) -> Result<(), StoreError> {
    match refund.sent_at {
        Some(at) if refund.expected_balance == Some(balance) && tx.now - at < KEY_REUSE => {
            return Ok(());
        }
        Some(_) => refund.attempt += 1,
        None => {}
    }
    (refund.sent_at, refund.expected_balance) = (Some(tx.now), Some(balance));
    tx.note(
        &refund.order_id,
        &Note::RefundSent {
            id: refund.id.clone(),
            attempt: refund.attempt,
        },
    );
    locked.put_refund(tx, refund).await
}

/// The gateway has the cancel on record. From here on it is followed, and never sent again.
pub(crate) async fn accept(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut refund: refund::Model,
    cancel_id: &str,
) -> Result<(), StoreError> {
    if refund.cancel_id.as_deref() == Some(cancel_id) {
        return Ok(());
    }
    refund.cancel_id = Some(cancel_id.to_owned());
    tx.note(
        &refund.order_id,
        &Note::RefundAccepted {
            id: refund.id.clone(),
            cancel_id: cancel_id.to_owned(),
        },
    );
    locked.put_refund(tx, &refund).await
}

/// The money has reached the buyer.
pub(crate) async fn succeed(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut refund: refund::Model,
) -> Result<(), StoreError> {
    let mut payment = locked.payment(&refund.payment_id)?;
    let source = match refund.returned_by {
        Some(method) => Account::holding(Provider::Bank, method),
        None => payment.account(),
    };
    let before = locked.shares_after(&[RefundStatus::Succeeded]);
    refund.failure = None;
    finish(tx, locked, &mut refund, RefundStatus::Succeeded).await?;
    payment.refunded_amount += refund.amount;
    locked.put_payment(tx, &payment).await?;
    let posting = match payment.decision {
        Decision::Granted => Posting::refund(
            &source,
            &before,
            &locked.shares_after(&[RefundStatus::Succeeded]),
        ),
        _ => Posting::return_owed(source, refund.amount),
    };
    tx.post(&posting, &payment, Some(&refund.id));
    super::cash_receipts::follow(tx, &payment);
    notices::of_refund(tx, locked, &refund).await?;
    if payment.decision == Decision::Granted && refund.cause == RefundCause::Gateway {
        review_access(tx, locked, &payment, &refund).await?;
    }
    Ok(())
}

/// A full cancel at the gateway ends the access. A partial one names no item, so a person must judge.
async fn review_access(
    tx: &mut Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
    refund: &refund::Model,
) -> Result<(), StoreError> {
    if payment.left() == 0 {
        return access::revoke_all(tx, locked, |grants| Note::RevokedByCancel { grants }).await;
    }
    let incident = Incident::PartialCancel {
        cancelled: refund.total(),
        customer_id: locked.order.customer_id.clone(),
        paid: payment.total(),
        reason: RefundReason(refund.reason.clone()),
    };
    incidents::open(tx, &refund.id, Some(&payment.order_id), incident).await
}

/// The refund will never be made.
pub(crate) async fn fail(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut refund: refund::Model,
    failure: Failure,
) -> Result<(), StoreError> {
    refund.failure = Some(failure);
    finish(tx, locked, &mut refund, RefundStatus::Failed).await
}

async fn finish(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    refund: &mut refund::Model,
    status: RefundStatus,
) -> Result<(), StoreError> {
    (refund.status, refund.finished_at, refund.sealed_account) = (status, Some(tx.now), None);
    if refund.ends_access {
        access::end_or_unfreeze(tx, locked, refund).await?;
    }
    let (id, amount, cause) = (refund.id.clone(), refund.total(), refund.cause);
    let (note, event) = match refund.failure.clone() {
        Some(why) => (
            Note::RefundFailed {
                id,
                amount,
                cause,
                why,
            },
            EventType::RefundFailed,
        ),
        None => {
            let reason = RefundReason(refund.reason.clone());
            (
                Note::RefundSucceeded {
                    id,
                    amount,
                    cause,
                    reason,
                },
                EventType::RefundSucceeded,
            )
        }
    };
    tx.note(&refund.order_id, &note);
    tx.emit(
        event,
        &locked.order.customer_id,
        resources::Refund::from(&*refund),
    );
    incidents::resolve(tx, WHILE_PENDING, &refund.id, &Resolution::By { note }).await?;
    locked.put_refund(tx, refund).await
}

/// The gateway will not make the refund as it stands. It stays pending, and waits for a person.
pub(crate) async fn stall(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut refund: refund::Model,
    failure: Failure,
) -> Result<(), StoreError> {
    if refund.is_stalled() {
        return Ok(());
    }
    let incident = Incident::RefundStalled {
        refund_id: refund.id.clone(),
        amount: refund.total(),
        customer_id: locked.order.customer_id.clone(),
        why: failure.clone(),
    };
    incidents::open(tx, &refund.id, Some(&refund.order_id), incident).await?;
    refund.failure = Some(failure);
    locked.put_refund(tx, &refund).await
}

/// Sends a stalled refund again, as a new attempt.
pub(crate) async fn resume(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut refund: refund::Model,
) -> Result<(), StoreError> {
    refund.attempt += 1;
    refund.failure = None;
    refund.cancel_id = None;
    refund.sent_at = None;
    refund.expected_balance = None;
    tx.note(
        &refund.order_id,
        &Note::RefundRetried {
            id: refund.id.clone(),
        },
    );
    incidents::resolve(
        tx,
        &[IncidentCause::RefundStalled],
        &refund.id,
        &Resolution::Retried,
    )
    .await?;
    tx.enqueue_now(Task::Refund.job(
        &refund.order_id,
        locked.payment(&refund.payment_id)?.gateway,
    ));
    locked.put_refund(tx, &refund).await
}

/// The items' shares of a cancel that names none. Pending refunds keep theirs if there is room.
pub(crate) fn shares_of_cancel(locked: &LockedOrder, amount: i64, tax_free_amount: i64) -> Shares {
    let unreserved = locked.shares_after(&[RefundStatus::Succeeded, RefundStatus::Pending]);
    let fits = unreserved.iter().map(|share| share.amount).sum::<i64>() >= amount;
    let left = if fits {
        unreserved
    } else {
        locked.shares_after(&[RefundStatus::Succeeded])
    };
    Shares(spread(amount, tax_free_amount, &left))
}

/// Books the sale of a payment that had been held. What was cancelled meanwhile now falls on the
/// items, and only the rest is earned.
pub(super) async fn book_late_sale(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    let counted = locked
        .refunds_of(payment)
        .filter(|refund| refund.status != RefundStatus::Failed);
    for mut refund in counted.cloned().collect::<Vec<_>>() {
        refund.shares = shares_of_cancel(locked, refund.amount, refund.tax_free_amount);
        locked.put_refund(tx, &refund).await?;
        if refund.status == RefundStatus::Succeeded {
            review_access(tx, locked, payment, &refund).await?;
        }
    }
    tx.post(
        &Posting::sale(
            &Account::RefundsOwed,
            &locked.shares_after(&[RefundStatus::Succeeded]),
        ),
        payment,
        None,
    );
    Ok(())
}
