//! What has been done, once, for a payment, a refund or a customer.

use std::collections::HashSet;

use sea_orm::ConnectionTrait;

use super::sql::{self, Id, repeated};
use super::{StoreError, Tx};

/// Its gateway, or the bank, agrees about it.
pub(crate) const RECONCILED: &str = "reconciled";
/// Its deposit has been booked.
pub(crate) const DEPOSITED: &str = "deposited";
/// Their old system's schedules are being revoked, and ours are not booked yet.
pub(crate) const ACTIVATING: &str = "activating";

/// Gives those of `ids` that did not have the mark.
pub(crate) async fn set(
    tx: &Tx,
    mark: &'static str,
    mut ids: Vec<&str>,
) -> Result<HashSet<String>, StoreError> {
    ids.sort_unstable();
    let rows = repeated(&format!("(?, '{mark}')"), ids.len());
    let sql =
        format!("INSERT INTO marks (id, mark) VALUES {rows} ON CONFLICT DO NOTHING RETURNING id");
    let new: Vec<Id> = sql::rows(tx.db(), &sql, ids.into_iter().map(Into::into)).await?;
    Ok(new.into_iter().map(|row| row.id).collect())
}

/// For a mark that differs from row to row.
pub(crate) async fn set_one(tx: &Tx, mark: String, id: &str) -> Result<(), StoreError> {
    let sql = "INSERT INTO marks (id, mark) VALUES (?, ?) ON CONFLICT DO NOTHING";
    sql::run(tx.db(), sql, [id.into(), mark.into()]).await
}

pub(crate) async fn is_set(
    db: &impl ConnectionTrait,
    mark: &str,
    id: &str,
) -> Result<bool, StoreError> {
    let sql = "SELECT COUNT(*) FROM marks WHERE id = ? AND mark = ?";
    Ok(sql::sum(db, sql, [id.into(), mark.into()]).await? > 0)
}

pub(crate) async fn clear(tx: &Tx, mark: &str, id: &str) -> Result<(), StoreError> {
    sql::run(
        tx.db(),
        "DELETE FROM marks WHERE id = ? AND mark = ?",
        [id.into(), mark.into()],
    )
    .await
}
