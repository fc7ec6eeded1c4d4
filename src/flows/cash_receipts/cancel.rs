//! Takes what has gone back off a receipt.

use super::{ASK_AGAIN_AFTER, LOOK_EVERY, Locked, REPEAT_FOR, missing};
use crate::domain::cash_receipt::{LONGEST_UNDER_WAY, ReceiptStatus};
use crate::domain::event::EventType;
use crate::domain::messages::{Incident, Note};
use crate::domain::money::Money;
use crate::flows::{App, Error, Next};
use crate::gateways::Outcome;
use crate::gateways::cash_receipts::{CashReceipts, Progress, ReceiptCancel};
use crate::steps::incidents;
use crate::store::entities::cash_receipt;
use crate::store::{StoreError, resources};

fn issuer<'a>(app: &'a App, receipt: &cash_receipt::Model) -> Result<&'a dyn CashReceipts, Error> {
    let api = receipt
        .gateway
        .ok_or(StoreError::Missing("cash receipt's gateway"))?;
    Ok(app.gateways.cash_receipts(api)?)
}

/// For a receipt of ours that is for too much. A cancel cannot say how much of a part is tax-free, so a
/// mixed receipt is cancelled whole, and the rest is issued anew.
pub(super) async fn begin(app: &App, mut locked: Locked) -> Result<Next, Error> {
    let (left, receipt) = (locked.owed().0, &mut locked.receipt);
    let can_keep_rest = issuer(app, receipt)?.cancels_parts()
        && [0, receipt.amount].contains(&receipt.tax_free_amount);
    receipt.cancel_amount = Some(receipt.amount - if can_keep_rest { left } else { 0 });
    (receipt.status, receipt.cancel_sent_at) = (ReceiptStatus::Canceling, Some(locked.tx.now));
    send(app, &locked.commit().await?).await
}

/// For a receipt that is `canceling`.
pub(super) async fn find_out(app: &App, locked: Locked) -> Result<Next, Error> {
    let (now, sent_at) = (locked.tx.now, locked.receipt.cancel_sent_at);
    let sent_at = sent_at.ok_or(StoreError::Missing("cash receipt's cancel"))?;
    if !locked.receipt.cancel_accepted && sent_at + REPEAT_FOR <= now {
        return leave_to_a_person(locked).await;
    }
    let receipt = locked.commit().await?;
    if !receipt.cancel_accepted {
        return send(app, &receipt).await;
    }
    let progress = issuer(app, &receipt)?
        .find_receipt_cancel(&receipt.id, sent_at)
        .await?;
    let locked = Locked::again(app, &receipt).await?;
    match progress {
        Progress::UnderWay if sent_at + LONGEST_UNDER_WAY * 2 <= now => {
            leave_to_a_person(locked).await
        }
        progress => record(locked, &progress).await,
    }
}

async fn send(app: &App, receipt: &cash_receipt::Model) -> Result<Next, Error> {
    let request = ReceiptCancel {
        id: &receipt.id,
        key: receipt.receipt_key.as_deref().unwrap_or(&receipt.id),
        part: receipt.cancel_amount.filter(|&part| part < receipt.amount),
        // Its amount falls with every cancel.
        tag: format!("{}-from-{}", receipt.id, receipt.amount),
    };
    match issuer(app, receipt)?.cancel_receipt(&request).await {
        Outcome::Done(progress) => record(Locked::again(app, receipt).await?, &progress).await,
        Outcome::Refused(_) => leave_to_a_person(Locked::again(app, receipt).await?).await,
        Outcome::Unknown(error) => {
            tracing::warn!(%error, "the result of a cash receipt's cancel is unknown");
            Ok(Next::At(app.store.now() + ASK_AGAIN_AFTER))
        }
    }
}

async fn record(mut locked: Locked, progress: &Progress) -> Result<Next, Error> {
    let (now, receipt) = (locked.tx.now, &mut locked.receipt);
    receipt.cancel_accepted = *progress == Progress::UnderWay;
    match progress {
        Progress::Failed(_) => return leave_to_a_person(locked).await,
        Progress::UnderWay => return locked.commit().await.map(|_| Next::At(now + LOOK_EVERY)),
        Progress::Done => {}
    }
    let cancelled = receipt.cancel_amount.take().unwrap_or(receipt.amount);
    receipt.amount -= cancelled;
    receipt.tax_free_amount = receipt.tax_free_amount.min(receipt.amount);
    receipt.status = match receipt.amount {
        0 => ReceiptStatus::Canceled,
        _ => ReceiptStatus::Issued,
    };
    let amount = Money::won(cancelled);
    locked
        .tx
        .note(&receipt.order_id, &Note::CashReceiptCanceled { amount });
    let (customer_id, resource) = (
        &locked.order.order.customer_id,
        resources::CashReceipt::from(&*receipt),
    );
    locked
        .tx
        .emit(EventType::CashReceiptCanceled, customer_id, resource);
    locked.commit().await.map(|_| Next::At(now))
}

/// No cancel is tried after this, since one that the person makes would then be made twice.
async fn leave_to_a_person(mut locked: Locked) -> Result<Next, Error> {
    locked.receipt.status = ReceiptStatus::Elsewhere;
    (locked.receipt.amount, locked.receipt.tax_free_amount) = locked.owed();
    let (left, number) = (
        Money::won(locked.receipt.amount),
        locked.receipt.issue_number.clone(),
    );
    let number = number.unwrap_or_else(|| locked.payment.order_id.to_string());
    // Each refund is told of, since it changes what should be left.
    let subject = format!("{}:{}", locked.payment.id, left.minor());
    let incident = Incident::CashReceiptStands { number, left };
    incidents::open(
        &mut locked.tx,
        &subject,
        Some(&locked.payment.order_id),
        incident,
    )
    .await?;
    locked.commit().await.map(|_| Next::Done)
}

/// For one that we did not issue. A gateway's own should follow its cancels, but some PGs leave it
/// standing, none hears of a refund by bank transfer, and no inquiry shows what is left of one.
pub(super) async fn of_anothers(app: &App, locked: Locked) -> Result<Next, Error> {
    let is_paid_back =
        (locked.order.refunds_of(&locked.payment)).any(|refund| refund.transfer.is_some());
    if locked.receipt.status == ReceiptStatus::Elsewhere || is_paid_back || locked.owed().0 > 0 {
        return leave_to_a_person(locked).await;
    }
    let payment = locked.payment.clone();
    let receipt = locked.commit().await?;
    let stands = missing::gateway_shows_one(app, &payment).await?;
    let mut locked = Locked::again(app, &receipt).await?;
    if stands {
        return leave_to_a_person(locked).await;
    }
    (locked.receipt.amount, locked.receipt.tax_free_amount) = (0, 0);
    locked.receipt.status = ReceiptStatus::Canceled;
    let now = locked.tx.now;
    locked.commit().await.map(|_| Next::At(now))
}
