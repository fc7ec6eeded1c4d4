//! What the ledger adds up to. A balance is the last snapshot plus the entries since.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, Tx, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::ledger::{Account, Posting};
use crate::domain::money::Currency;

/// Debits are positive, and credits negative.
#[derive(FromQueryResult, PartialEq, Serialize, ToSchema)]
pub(crate) struct Balance {
    pub account: String,
    #[schema(value_type = String)]
    pub currency: Currency,
    pub balance: i64,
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

pub(crate) async fn take_snapshot(tx: &Tx, until: Timestamp) -> Result<(), StoreError> {
    lock_snapshots(tx).await?;
    let db = tx.db();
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

/// For a posting, in won, that is booked `at` an earlier time.
pub(super) async fn add_to_snapshots(
    tx: &Tx,
    posting: &Posting,
    at: Timestamp,
) -> Result<(), StoreError> {
    lock_snapshots(tx).await?;
    let sql = "
        INSERT INTO snapshots (until, account, currency, balance)
        SELECT DISTINCT until, CAST(? AS TEXT), 'KRW', CAST(? AS BIGINT) FROM snapshots WHERE until > ?
        ON CONFLICT (until, account, currency) DO UPDATE SET balance = snapshots.balance + excluded.balance";
    for (account, amount) in posting.lines() {
        sql::run(
            tx.db(),
            sql,
            [account.to_string().into(), amount.into(), at.into()],
        )
        .await?;
    }
    Ok(())
}

/// Keeps out postings to earlier days until the transaction ends.
pub(crate) async fn lock_snapshots(tx: &Tx) -> Result<(), StoreError> {
    tx.lock_named("snapshots").await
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
