//! The read that every sync starts with. Those that wait for it share one statement.

use std::time::Duration;

use super::batch_queue::{BatchQueue, Member};
use super::joins::{self, OrderSnapshot};
use super::{Store, StoreError};
use crate::domain::ids::OrderId;

/// By the order's id.
pub(super) type Lookups = BatchQueue<(), OrderSnapshot>;

impl Store {
    /// Of the order whose id, here or at its gateway, is `id`. The read begins after this call does.
    pub(crate) async fn snapshot(&self, id: &str) -> Result<Option<OrderSnapshot>, StoreError> {
        let read = async |members: Vec<Member<(), OrderSnapshot>>| {
            let ids: Vec<_> = members.iter().map(|member| member.key.as_str()).collect();
            let mut found = joins::readable_snapshots(&self.reader, ids).await?;
            for member in members {
                if let Some(snapshot) = found.remove(&member.key) {
                    member.answer(snapshot);
                }
            }
            Ok::<_, StoreError>(())
        };
        // Anyone can send an id, and one that PostgreSQL refuses would fail the others' statement.
        if id.parse::<OrderId>().is_ok()
            && let Some(snapshot) = self
                .lookups
                .join(id.to_owned(), (), Duration::ZERO, read)
                .await?
        {
            return Ok(Some(snapshot));
        }
        joins::snapshot(&self.reader, id).await
    }
}
