//! Commits the intent to issue or cancel a cash receipt with the money that causes it. A job does the rest.

use sea_orm::EntityTrait;

use super::LockedOrder;
use crate::domain::calendar::{Timestamp, at_hour, day_of};
use crate::domain::cash_receipt::{CASH, ReceiptStatus, Recipient};
use crate::domain::ids::OrderId;
use crate::domain::money::Currency;
use crate::domain::payment::Decision;
use crate::domain::refund::RefundStatus;
use crate::store::cipher::Cipher;
use crate::store::entities::{cash_receipt, cash_receipt_number, order, payment};
use crate::store::job::Job;
use crate::store::{StoreError, Tx, queries};

/// The next day's, in Seoul.
const REPORT_HOUR: u32 = 24 + 9;

pub(crate) fn is_cash(payment: &payment::Model) -> bool {
    CASH.contains(&payment.method) && payment.currency == Currency::KRW && payment.booked
}

pub(crate) fn next_report(now: Timestamp) -> Timestamp {
    at_hour(day_of(now), REPORT_HOUR)
}

/// What the payment's receipt should be for now, and how much of that is tax-free.
pub(crate) fn owed(locked: &LockedOrder, payment: &payment::Model) -> (i64, i64) {
    if payment.decision != Decision::Granted {
        return (0, 0);
    }
    let shares = locked.shares_after(&[RefundStatus::Succeeded]).into_iter();
    let tax_free = shares
        .filter(|share| share.tax_free)
        .map(|share| share.amount);
    (payment.left(), tax_free.sum::<i64>().min(payment.left()))
}

/// The payment's receipt that is not closed.
pub(crate) async fn current(
    tx: &Tx,
    payment: &payment::Model,
) -> Result<Option<cash_receipt::Model>, StoreError> {
    let mut all = queries::cash_receipts(tx.db(), &payment.order_id)
        .await?
        .into_iter();
    Ok(all.find(|row| row.payment_id == payment.id && !row.status.is_closed()))
}

/// Gives the payment's receipt that is not closed, which is a new `waiting` one if there was none.
pub(crate) async fn open(
    tx: &Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
) -> Result<cash_receipt::Model, StoreError> {
    if let Some(row) = current(tx, payment).await? {
        return Ok(row);
    }
    let (amount, tax_free_amount) = owed(locked, payment);
    let row = cash_receipt::Model {
        // Letters and digits, which every PG takes.
        id: OrderId::random().to_string(),
        order_id: payment.order_id.clone(),
        payment_id: payment.id.clone(),
        status: ReceiptStatus::Waiting,
        gateway: None,
        purpose: None,
        amount,
        tax_free_amount,
        receipt_key: None,
        issue_number: None,
        url: None,
        sent_at: None,
        cancel_amount: None,
        cancel_sent_at: None,
        cancel_accepted: false,
        created_at: tx.now,
    };
    tx.insert([row.clone()]).await?;
    Ok(row)
}

/// For a payment that has just been granted, or whose buyer has asked for a receipt.
pub(crate) async fn plan(
    tx: &mut Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    if !is_cash(payment) || payment.decision != Decision::Granted {
        return Ok(());
    }
    if tx.settings.issues_cash_receipts {
        open(tx, locked, payment).await?;
        follow(tx, payment);
    } else {
        tx.enqueue(Job::MissingCashReceipts, next_report(tx.now));
    }
    Ok(())
}

/// For a payment of which some has gone back, or that its bank has reversed.
pub(crate) fn follow(tx: &mut Tx, payment: &payment::Model) {
    if is_cash(payment) {
        tx.enqueue_now(Job::CashReceipt {
            order_id: payment.order_id.clone(),
            payment_id: payment.id.clone(),
        });
    }
}

/// Replaces any number that was given for the order.
pub(crate) async fn keep_number(
    tx: &Tx,
    cipher: &Cipher,
    order: &order::Model,
    to: &Recipient,
) -> Result<(), StoreError> {
    let row = cash_receipt_number::Model {
        order_id: order.id.clone(),
        customer_id: order.customer_id.clone(),
        purpose: to.purpose,
        sealed_number: cipher.seal(order.id.as_str(), &to.number)?,
    };
    if !tx.insert_new(row.clone()).await? {
        tx.update(&row).await?;
    }
    Ok(())
}

pub(crate) async fn recipient(
    tx: &Tx,
    cipher: &Cipher,
    order_id: &OrderId,
) -> Result<Option<Recipient>, StoreError> {
    let row = cash_receipt_number::Entity::find_by_id(order_id.clone())
        .one(tx.db())
        .await?;
    let open = |row: cash_receipt_number::Model| {
        let number = cipher.open(order_id.as_str(), &row.sealed_number)?;
        Ok(Recipient {
            purpose: row.purpose,
            number,
        })
    };
    row.map(open).transpose()
}
