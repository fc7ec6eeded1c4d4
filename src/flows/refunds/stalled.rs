//! What a person can do about a refund that the gateway will not make.

use super::{find, pay_into};
use crate::domain::actor::Actor;
use crate::domain::bank::BankAccount;
use crate::domain::messages::{ErrorCode, Failure, Incident, Note};
use crate::domain::payment::Method;
use crate::domain::refund::RefundStatus;
use crate::flows::sync::sync;
use crate::flows::{App, Error};
use crate::steps::{LockedOrder, incidents, orders, refunds};
use crate::store::entities::refund;
use crate::store::{StoreError, Tx, queries};

/// Sends it again, to `account` if one is given. A refund that is not stalled is left as it is.
pub(crate) async fn retry(
    app: &App,
    actor: &Actor,
    id: &str,
    account: Option<BankAccount>,
) -> Result<(), Error> {
    let (mut tx, mut locked) = app
        .lock(actor, &app.order(&find(app, id).await?.order_id).await?)
        .await?;
    let mut refund = locked.refund(id)?;
    if !refund.is_stalled() {
        return if account.is_some() {
            Err(not_stalled(&refund))
        } else {
            Ok(())
        };
    }
    let payment = locked.payment(&refund.payment_id)?;
    if account.is_some() {
        tx.note(
            &refund.order_id,
            &Note::RefundAccountSet { id: id.to_owned() },
        );
    }
    pay_into(app, &mut refund, &payment, account)?;
    refunds::resume(&mut tx, &mut locked, refund).await?;
    commit(tx, locked).await
}

/// The merchant has paid it from their own bank account.
pub(crate) async fn record_transfer(
    app: &App,
    actor: &Actor,
    id: &str,
    reference: String,
    method: Method,
) -> Result<(), Error> {
    if find(app, id).await?.transfer.as_ref() == Some(&reference) {
        return Ok(());
    }
    let (mut tx, mut locked, mut refund) = lock_if_stalled(app, actor, id).await?;
    if method == Method::CardTerminal && locked.payment(&refund.payment_id)?.method != method {
        return Err(Error::invalid(
            "method",
            "can be `card_terminal` only for a payment that was taken there",
        ));
    }
    let (id, noted) = (id.to_owned(), reference.clone());
    let note = match method {
        Method::Transfer => Note::RefundTransferred {
            id,
            reference: noted,
        },
        _ => Note::RefundPaidBack {
            id,
            method,
            reference: noted,
        },
    };
    tx.note(&refund.order_id, &note);
    (refund.transfer, refund.returned_by) = (Some(reference), Some(method));
    refunds::succeed(&mut tx, &mut locked, refund).await?;
    commit(tx, locked).await
}

/// Gives the refund up, and its access back.
pub(crate) async fn withdraw(
    app: &App,
    actor: &Actor,
    id: &str,
    reason: &str,
) -> Result<(), Error> {
    let refund = find(app, id).await?;
    if !refund.cause.is_requested() {
        return Err(Error::Conflict(Failure::RefundIsOwed));
    }
    if refund.status == RefundStatus::Failed {
        return Ok(());
    }
    let (mut tx, mut locked, refund) = lock_if_stalled(app, actor, id).await?;
    refunds::fail(
        &mut tx,
        &mut locked,
        refund,
        Failure::RefundWithdrawn {
            reason: reason.to_owned(),
        },
    )
    .await?;
    commit(tx, locked).await
}

/// Locks a refund that is still stalled after a last look at the gateway.
async fn lock_if_stalled(
    app: &App,
    actor: &Actor,
    id: &str,
) -> Result<(Tx, LockedOrder, refund::Model), Error> {
    let refund = find(app, id).await?;
    let payments = queries::payments(app.store.reader(), &refund.order_id).await?;
    let payment = payments
        .iter()
        .find(|payment| payment.id == refund.payment_id)
        .ok_or(StoreError::Missing("payment"))?;
    if refund.is_stalled() {
        sync(app, &refund.order_id, payment.gateway).await?;
    }
    let (mut tx, locked) = app.lock(actor, &app.order(&refund.order_id).await?).await?;
    let refund = locked.refund(id)?;
    if !refund.is_stalled() {
        return Err(not_stalled(&refund));
    }
    let transfer_failed = refund.cancel_id.is_some()
        || refund
            .failure
            .as_ref()
            .is_some_and(|why| why.code() == ErrorCode::BalanceDiffers);
    if transfer_failed && payment.method == Method::VirtualAccount {
        let incident = Incident::FailedCancelRemains {
            amount: refund.total(),
        };
        incidents::open(&mut tx, id, Some(&refund.order_id), incident).await?;
    }
    Ok((tx, locked, refund))
}

fn not_stalled(refund: &refund::Model) -> Error {
    Error::Conflict(Failure::NotStalled {
        status: refund.status,
    })
}

async fn commit(mut tx: Tx, mut locked: LockedOrder) -> Result<(), Error> {
    orders::follow_refunds(&mut tx, &mut locked).await?;
    Ok(locked.commit(tx).await?)
}
