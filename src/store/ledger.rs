//! What the ledger adds up to. A balance is the last snapshot plus the entries since.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::ledger::Account;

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

pub(crate) async fn drop_snapshots_after(
    db: &impl ConnectionTrait,
    time: Timestamp,
) -> Result<(), StoreError> {
    sql::run(db, "DELETE FROM snapshots WHERE until > ?", [time.into()]).await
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

/// A seller's balance in won, as a positive amount if we owe them.
pub(crate) async fn owed_to_seller(
    db: &impl ConnectionTrait,
    seller_id: &str,
    now: Timestamp,
) -> Result<i64, StoreError> {
    let since = last_snapshot(db, now)
        .await?
        .unwrap_or(Timestamp::UNIX_EPOCH);
    let account = Account::Seller(seller_id.to_owned()).to_string();
    let sql = "
        SELECT -SUM(amount) FROM (
            SELECT balance AS amount FROM snapshots WHERE until = ? AND account = ? AND currency = 'KRW'
            UNION ALL
            SELECT amount FROM ledger_entries WHERE account LIKE 'seller:%' AND posted_at >= ? AND account = ? AND currency = 'KRW'
        ) AS parts";
    sql::sum(
        db,
        sql,
        [
            since.into(),
            account.as_str().into(),
            since.into(),
            account.as_str().into(),
        ],
    )
    .await
}
