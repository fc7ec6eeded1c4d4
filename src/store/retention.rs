//! Deletes old rows that are no record of money.

use super::{Store, StoreError, sql};
use crate::domain::calendar::Timestamp;
use sea_orm::{ConnectionTrait, Value};

const ANSWERS: &str = "DELETE FROM idempotency_keys WHERE (actor, key) IN (SELECT actor, key FROM idempotency_keys WHERE created_at < ? LIMIT 5000)";
const NOTICES: &str = "DELETE FROM notices WHERE id IN (SELECT id FROM notices n WHERE due_at < ?
    AND NOT EXISTS (SELECT 1 FROM jobs j WHERE j.key = 'notice:' || n.id) LIMIT 5000)";
/// Each customer's last one stays, since their next `sequence` follows from it.
const EVENTS: &str = "DELETE FROM events WHERE serial IN (SELECT serial FROM events e WHERE created_at < ? AND position <= ?
    AND EXISTS (SELECT 1 FROM events later WHERE later.customer_id = e.customer_id AND later.sequence > e.sequence)
    AND id NOT IN (SELECT payload ->> 'event_id' FROM jobs WHERE key LIKE 'deliver:%') LIMIT 5000)";

impl Store {
    /// A batch of each kind from `before`. Events go up to the position that was `handed_out`. Says
    /// whether there were any.
    pub(crate) async fn delete_old_rows(
        &self,
        before: Timestamp,
        handed_out: i64,
    ) -> Result<bool, StoreError> {
        let (mut deleted, time) = (0, Value::from(before));
        for (delete, values) in [
            (ANSWERS, vec![time.clone()]),
            (NOTICES, vec![time.clone()]),
            (EVENTS, vec![time, handed_out.into()]),
        ] {
            deleted += self
                .writer
                .execute_raw(sql::statement(&self.writer, delete, values))
                .await?
                .rows_affected();
        }
        Ok(deleted > 0)
    }
}
