//! Moves every encrypted value to the first key.

use sea_orm::FromQueryResult;

use super::cipher::Cipher;
use super::{Store, StoreError, sql};
use crate::domain::actor::Actor;

/// The table, its sealed column, the column that is authenticated with it, and the rest of its primary key.
const SEALED: &[[&str; 4]] = &[
    ["payment_methods", "sealed_key", "id", "id"],
    ["refunds", "sealed_account", "id", "id"],
    [
        "cash_receipt_numbers",
        "sealed_number",
        "order_id",
        "order_id",
    ],
    ["sellers", "sealed_account", "id", "id"],
    ["second_factors", "sealed_secret", "operator", "operator"],
    ["idempotency_keys", "sealed_answer", "key", "actor"],
];

#[derive(FromQueryResult)]
struct Row {
    owner: String,
    id: String,
    sealed: String,
}

impl Store {
    /// How many values the first key does not open. An error if no key opens one.
    pub(crate) async fn count_stale_secrets(&self, cipher: &Cipher) -> Result<usize, StoreError> {
        self.sweep(cipher, false).await
    }

    /// Opens one billing key, if there is any.
    pub(crate) async fn try_a_secret(&self, cipher: &Cipher) -> Result<(), StoreError> {
        let one = "SELECT id AS owner, id, sealed_key AS sealed FROM payment_methods WHERE sealed_key IS NOT NULL LIMIT 1";
        sql::rows::<Row>(&self.reader, one, [])
            .await?
            .iter()
            .try_for_each(|row| cipher.open(&row.id, &row.sealed).map(drop))
    }

    /// Gives how many there were.
    pub(crate) async fn reseal_secrets(&self, cipher: &Cipher) -> Result<usize, StoreError> {
        self.sweep(cipher, true).await
    }

    async fn sweep(&self, cipher: &Cipher, write: bool) -> Result<usize, StoreError> {
        let mut count = 0;
        for [table, column, id, owner] in SEALED {
            let select = format!(
                "SELECT {owner} AS owner, {id} AS id, {column} AS sealed FROM {table}
                 WHERE {column} IS NOT NULL AND ({owner}, {id}) > (?, ?) ORDER BY 1, 2 LIMIT 500"
            );
            // A value that a server has changed or erased meanwhile is left as it is.
            let update = format!(
                "UPDATE {table} SET {column} = ? WHERE {owner} = ? AND {id} = ? AND {column} = ?"
            );
            let mut after = [String::new(), String::new()];
            while let rows = sql::rows::<Row>(&self.reader, &select, after.map(Into::into)).await?
                && let Some(last) = rows.last()
            {
                after = [last.owner.clone(), last.id.clone()];
                let mut stale = Vec::new();
                for row in rows {
                    stale.extend(
                        cipher
                            .reseal(&row.id, &row.sealed)?
                            .map(|fresh| [fresh, row.owner, row.id, row.sealed]),
                    );
                }
                count += stale.len();
                if write && !stale.is_empty() {
                    let tx = self.begin(&Actor::CommandLine).await?;
                    for values in stale {
                        sql::run(tx.db(), &update, values.map(Into::into)).await?;
                    }
                    tx.commit().await?;
                }
            }
        }
        Ok(count)
    }
}
