//! What buyers and operators say about an order's receipt.

use crate::domain::actor::Actor;
use crate::domain::cash_receipt::{ReceiptStatus, Recipient};
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Failure, Note, Resolution, SupportAction};
use crate::domain::payment::Decision;
use crate::flows::support::Case;
use crate::flows::{App, Error};
use crate::steps::support::Action;
use crate::steps::{LockedOrder, cash_receipts, incidents};
use crate::store::entities::{cash_receipt, payment};
use crate::store::queries;

fn cash_payment(locked: &LockedOrder) -> Result<payment::Model, Error> {
    let payment = locked.payment_that_is(Decision::Granted).cloned();
    let is_owed = |payment: &payment::Model| cash_receipts::is_cash(payment) && payment.left() > 0;
    payment
        .filter(is_owed)
        .ok_or(Error::Conflict(Failure::NoCashPayment))
}

/// Gives the number for an order that is still to be paid, or whose receipt has not been sent.
pub(crate) async fn give_number(
    app: &App,
    actor: &Actor,
    id: &OrderId,
    to: &Recipient,
) -> Result<(), Error> {
    let (mut tx, locked) = app.lock(actor, &app.order(id).await?).await?;
    if !locked.order.status.is_open() {
        let payment = cash_payment(&locked)?;
        // It was taken before hanbeon issued receipts, so the merchant may have issued one.
        if matches!(actor, Actor::Buyer) && queries::cash_receipts(tx.db(), id).await?.is_empty() {
            return Err(Error::Conflict(Failure::ReceiptNeedsSupport));
        }
        cash_receipts::plan(&mut tx, &locked, &payment).await?;
        match cash_receipts::current(&tx, &payment).await? {
            // With a purpose, it does not wait out the pause after a failure.
            Some(receipt) if receipt.status == ReceiptStatus::Waiting => {
                let purpose = Some(to.purpose);
                tx.update(&cash_receipt::Model { purpose, ..receipt })
                    .await?;
            }
            Some(cash_receipt::Model { status, .. }) => {
                return Err(Error::Conflict(Failure::HasCashReceipt { status }));
            }
            None => {}
        }
    }
    cash_receipts::keep_number(&tx, &app.cipher, &locked.order, to).await?;
    tx.note(
        id,
        &Note::CashReceiptAsked {
            purpose: to.purpose,
        },
    );
    Ok(tx.commit().await?)
}

/// Records a receipt or a tax invoice that was issued elsewhere, so that we issue none. Safe to repeat.
pub(crate) async fn record_elsewhere(
    app: &App,
    case: &Case<'_>,
    id: &OrderId,
    reference: &str,
) -> Result<(), Error> {
    let (mut tx, locked) = app.lock(case.actor, &app.order(id).await?).await?;
    let payment = cash_payment(&locked)?;
    let mut receipt = cash_receipts::open(&tx, &locked, &payment).await?;
    match receipt.status {
        ReceiptStatus::Waiting => {}
        ReceiptStatus::Elsewhere if receipt.issue_number.as_deref() == Some(reference) => {
            return Ok(());
        }
        status => return Err(Error::Conflict(Failure::HasCashReceipt { status })),
    }
    (receipt.status, receipt.purpose) = (ReceiptStatus::Elsewhere, None);
    (receipt.amount, receipt.tax_free_amount) = cash_receipts::owed(&locked, &payment);
    receipt.issue_number = Some(reference.to_owned());
    tx.update(&receipt).await?;
    let action = SupportAction::RecordedCashReceipt {
        reference: reference.to_owned(),
    };
    let note = Note::BySupport {
        action: action.clone(),
        reason: case.reason.to_owned(),
    };
    let causes = [IncidentCause::CashReceiptFailed];
    incidents::resolve(&tx, &causes, &payment.id, &Resolution::By { note }).await?;
    Action {
        action,
        customer_id: &locked.order.customer_id,
        order_id: Some(id),
        reason: case.reason,
    }
    .record(&mut tx);
    Ok(tx.commit().await?)
}
