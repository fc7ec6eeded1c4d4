//! The ledger read back as postings, a page at a time, for the accountant's workbook.

use std::collections::BTreeMap;
use std::ops::Range;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, FromQueryResult, QueryFilter};

use super::entities::ledger_entry::{Column, Entity, Model};
use super::sales_report::{EARNED, TaxSplit};
use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::{CASH, ReceiptPurpose, ReceiptStatus};
use crate::domain::ledger::{Account, PostingKind};
use crate::domain::money::Currency;
use crate::domain::payment::{Method, Provider};
use crate::domain::refund::RefundCause;

const PAGE: usize = 2_000;

/// A sale, a refund or a reversal, and what it credited.
#[derive(FromQueryResult)]
pub(crate) struct OfPayment {
    /// Of its first entry.
    pub id: i64,
    pub posted_at: Timestamp,
    pub kind: PostingKind,
    pub currency: Currency,
    pub order_id: String,
    pub method: Method,
    pub provider: Provider,
    pub paid_at: Timestamp,
    pub customer: String,
    pub product: Option<String>,
    pub items: i64,
    pub refund_cause: Option<RefundCause>,
    #[sea_orm(nested)]
    pub earned: TaxSplit,
}

/// The sales, or else what took sales back, that follow the time and the entry `after`.
pub(crate) async fn of_payments(
    db: &impl ConnectionTrait,
    sales: bool,
    after: (Timestamp, i64),
    until: Timestamp,
) -> Result<Vec<OfPayment>, StoreError> {
    let kinds = if sales {
        "'sale'"
    } else {
        "'refund', 'reversal'"
    };
    let sql = format!("
        SELECT t.*, p.order_id, p.method, p.provider, p.paid_at,
            (SELECT COALESCE(c.name, c.id) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = p.order_id) AS customer,
            (SELECT i.product ->> 'name' FROM order_items i WHERE i.order_id = p.order_id ORDER BY i.position LIMIT 1) AS product,
            (SELECT COUNT(*) FROM order_items i WHERE i.order_id = p.order_id) AS items,
            (SELECT r.cause FROM refunds r WHERE r.id = t.refund_id) AS refund_cause
        FROM (
            SELECT a.id, a.posted_at, a.kind, a.currency, a.payment_id, a.refund_id, {EARNED}
            FROM (
                SELECT * FROM ledger_entries f
                WHERE f.posted_at >= ? AND (f.posted_at > ? OR f.id > ?) AND f.posted_at < ? AND f.kind IN ({kinds})
                  AND (SELECT COUNT(*) FROM ledger_entries s WHERE s.payment_id = f.payment_id AND s.posting_id = f.posting_id AND s.id < f.id) = 0
                ORDER BY f.posted_at, f.id LIMIT {PAGE}
            ) AS a CROSS JOIN ledger_entries e WHERE e.payment_id = a.payment_id AND e.posting_id = a.posting_id
            GROUP BY 1, 2, 3, 4, 5, 6
        ) AS t CROSS JOIN payments p WHERE p.id = t.payment_id ORDER BY t.posted_at, t.id");
    sql::rows(
        db,
        &sql,
        [after.0.into(), after.0.into(), after.1.into(), until.into()],
    )
    .await
}

/// A posting, in won, that is about no one payment.
pub(crate) struct OfReference {
    pub kind: PostingKind,
    pub reference: String,
    pub posted_at: Timestamp,
    pub recorded_at: Option<Timestamp>,
    entries: Vec<Model>,
}

impl OfReference {
    pub(crate) fn lines(&self) -> impl Iterator<Item = (Account, i64)> {
        self.entries
            .iter()
            .filter_map(|entry| Some((Account::named(&entry.account)?, entry.amount)))
    }

    pub(crate) fn debit(&self, account: &Account) -> i64 {
        self.lines()
            .filter(|(own, _)| own == account)
            .map(|(_, amount)| amount)
            .sum()
    }
}

/// Oldest first.
pub(crate) async fn of_references(
    db: &impl ConnectionTrait,
    kinds: &[PostingKind],
    span: Range<Timestamp>,
) -> Result<Vec<OfReference>, StoreError> {
    let entries = Entity::find()
        .filter(Column::PaymentId.is_null())
        .filter(Column::PostedAt.gte(span.start))
        .filter(Column::PostedAt.lt(span.end))
        .filter(Column::Kind.is_in(kinds.iter().copied()));
    let mut postings = BTreeMap::new();
    for entry in entries.all(db).await? {
        let reference = entry.reference.clone().unwrap_or_default();
        let key = (entry.posted_at, reference.clone(), entry.posting_id.clone());
        let new = OfReference {
            kind: entry.kind,
            reference,
            posted_at: entry.posted_at,
            recorded_at: entry.recorded_at,
            entries: Vec::new(),
        };
        postings.entry(key).or_insert(new).entries.push(entry);
    }
    Ok(postings.into_values().collect())
}

/// A cash payment, and its receipt as that is now.
#[derive(FromQueryResult)]
pub(crate) struct CashPayment {
    pub id: String,
    pub paid_at: Timestamp,
    pub order_id: String,
    pub method: Method,
    pub amount: i64,
    pub refunded_amount: i64,
    pub status: Option<ReceiptStatus>,
    pub purpose: Option<ReceiptPurpose>,
    pub receipt_amount: Option<i64>,
    pub sent_at: Option<Timestamp>,
    /// With no receipt now, that of one that was cancelled.
    pub issue_number: Option<String>,
}

/// Those that follow the time and the payment `after`.
pub(crate) async fn cash_payments(
    db: &impl ConnectionTrait,
    after: (Timestamp, &str),
    until: Timestamp,
) -> Result<Vec<CashPayment>, StoreError> {
    let methods = CASH.map(|method| format!("'{method}'")).join(", ");
    let sql = format!("
        SELECT p.id, p.paid_at, p.order_id, p.method, p.amount, p.refunded_amount,
            c.status, c.purpose, c.amount AS receipt_amount, c.sent_at,
            COALESCE(c.issue_number, (SELECT MAX(o.issue_number) FROM cash_receipts o WHERE o.order_id = p.order_id AND o.payment_id = p.id AND c.id IS NULL)) AS issue_number
        FROM payments p LEFT JOIN cash_receipts c ON c.order_id = p.order_id AND c.payment_id = p.id AND c.status NOT IN ('canceled', 'failed')
        WHERE p.paid_at >= ? AND (p.paid_at > ? OR p.id > ?) AND p.paid_at < ?
          AND p.method IN ({methods}) AND p.currency = 'KRW' AND p.decision = 'granted' AND p.booked
        ORDER BY p.paid_at, p.id LIMIT {PAGE}");
    sql::rows(
        db,
        &sql,
        [after.0.into(), after.0.into(), after.1.into(), until.into()],
    )
    .await
}
