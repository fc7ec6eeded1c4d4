//! What the ledger adds up to. A balance is the last snapshot plus the entries since.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;

/// Debits are positive, and credits negative.
#[derive(FromQueryResult, PartialEq, Serialize, ToSchema)]
pub(crate) struct Balance {
    pub account: String,
    pub currency: String,
    pub balance: i64,
}

/// A month's sales by one method, less its refunds.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct MethodTotals {
    /// A payment method, or `commission` for the platform's fees to sellers.
    method: String,
    currency: String,
    /// Without its VAT.
    taxable: i64,
    vat: i64,
    tax_free: i64,
    /// Sold for sellers, who declare it themselves.
    for_sellers: i64,
}

#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct Undelivered {
    pub currency: String,
    pub amount: i64,
}

#[derive(FromQueryResult)]
struct Moment {
    at: Timestamp,
}

pub(crate) async fn last_snapshot(
    db: &impl ConnectionTrait,
    by: Timestamp,
) -> Result<Option<Timestamp>, StoreError> {
    let sql = "SELECT until AS at FROM snapshots WHERE until <= ? ORDER BY until DESC LIMIT 1";
    Ok(sql::rows::<Moment>(db, sql, [by.into()])
        .await?
        .pop()
        .map(|moment| moment.at))
}

/// Of the entries before `until`.
pub(crate) async fn balances(
    db: &impl ConnectionTrait,
    until: Timestamp,
) -> Result<Vec<Balance>, StoreError> {
    added_up(
        db,
        last_snapshot(db, until)
            .await?
            .unwrap_or(Timestamp::UNIX_EPOCH)..until,
    )
    .await
}

/// The same, from the entries alone.
pub(crate) async fn recount(
    db: &impl ConnectionTrait,
    until: Timestamp,
) -> Result<Vec<Balance>, StoreError> {
    added_up(db, Timestamp::UNIX_EPOCH..until).await
}

async fn added_up(
    db: &impl ConnectionTrait,
    Range { start, end }: Range<Timestamp>,
) -> Result<Vec<Balance>, StoreError> {
    let sql = "
        SELECT account, currency, CAST(SUM(amount) AS BIGINT) AS balance FROM (
            SELECT account, currency, balance AS amount FROM snapshots WHERE until = ?
            UNION ALL SELECT account, currency, amount FROM ledger_entries WHERE posted_at >= ? AND posted_at < ?
        ) AS parts GROUP BY account, currency ORDER BY currency, account";
    sql::rows(db, sql, [start.into(), start.into(), end.into()]).await
}

pub(crate) async fn take_snapshot(
    db: &impl ConnectionTrait,
    until: Timestamp,
) -> Result<(), StoreError> {
    for Balance {
        account,
        currency,
        balance,
    } in balances(db, until).await?
    {
        let sql = "INSERT INTO snapshots (until, account, currency, balance) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
        sql::run(
            db,
            sql,
            [
                until.into(),
                account.into(),
                currency.into(),
                balance.into(),
            ],
        )
        .await?;
    }
    Ok(())
}

pub(crate) async fn by_method(
    db: &impl ConnectionTrait,
    month: &Range<Timestamp>,
) -> Result<Vec<MethodTotals>, StoreError> {
    let sql = "
        SELECT COALESCE(p.method, 'commission') AS method, e.currency,
            CAST(-SUM(CASE WHEN e.account = 'revenue' THEN e.amount ELSE 0 END) AS BIGINT) AS taxable,
            CAST(-SUM(CASE WHEN e.account = 'vat' THEN e.amount ELSE 0 END) AS BIGINT) AS vat,
            CAST(-SUM(CASE WHEN e.account = 'revenue_tax_free' THEN e.amount ELSE 0 END) AS BIGINT) AS tax_free,
            CAST(-SUM(CASE WHEN e.account LIKE 'seller:%' THEN e.amount ELSE 0 END) AS BIGINT) AS for_sellers
        FROM ledger_entries e LEFT JOIN payments p ON p.id = e.payment_id
        WHERE e.posted_at >= ? AND e.posted_at < ?
          AND (e.account IN ('revenue', 'vat', 'revenue_tax_free') OR (e.account LIKE 'seller:%' AND p.id IS NOT NULL))
        GROUP BY 1, 2 ORDER BY 2, 1";
    sql::rows(db, sql, [month.start.into(), month.end.into()]).await
}

/// What had been paid, at `at`, for lessons that could still be taken. A ticket that counts no
/// lessons is undelivered until it starts.
pub(crate) async fn undelivered(
    db: &impl ConnectionTrait,
    at: Timestamp,
) -> Result<Vec<Undelivered>, StoreError> {
    let sql = "
        SELECT currency, CAST(SUM(CASE WHEN lessons = 0 THEN paid / tickets ELSE paid * (lessons - used) / (lessons * tickets) END) AS BIGINT) AS amount
        FROM (
            SELECT o.currency, i.amount AS paid, g.lessons,
                (SELECT COUNT(*) FROM grants t WHERE t.order_id = g.order_id AND t.item = g.item AND t.kind = 'ticket') AS tickets,
                (SELECT COUNT(*) FROM lesson_uses u WHERE u.ticket_id = g.id AND NOT u.given_back AND u.updated_at < ?) + g.written_off AS used
            FROM grants g JOIN orders o ON o.id = g.order_id JOIN order_items i ON i.order_id = g.order_id AND i.position = g.item
            WHERE g.kind = 'ticket' AND o.external_id IS NULL AND g.created_at < ? AND g.valid_until > ?
              AND (g.revoked_at IS NULL OR g.revoked_at >= ?) AND (g.lessons > 0 OR g.valid_from >= ?)
        ) AS held GROUP BY currency ORDER BY currency";
    sql::rows(db, sql, [at; 5].map(Into::into)).await
}
