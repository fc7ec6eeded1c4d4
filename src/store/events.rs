//! The event log's cursor.
//!
//! Serial numbers are drawn before a commit, so a reader that followed them could pass an event
//! that commits late. Events are instead numbered after their commit, by one transaction at a time.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::entities::event::{Column, Entity, Model};
use super::{Store, StoreError, sql};
use crate::domain::actor::Actor;

/// The batch is larger than any page, so a page is short only at the end of the log.
const NUMBER_A_BATCH: &str = "
UPDATE events SET position = batch.position, sequence = batch.sequence
FROM (
    SELECT serial,
        COALESCE((SELECT MAX(position) FROM events WHERE position IS NOT NULL), 0)
            + ROW_NUMBER() OVER (ORDER BY serial) AS position,
        COALESCE((SELECT MAX(sequence) FROM events
                  WHERE customer_id = waiting.customer_id AND sequence IS NOT NULL), 0)
            + ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY serial) AS sequence
    FROM (SELECT serial, customer_id FROM events WHERE position IS NULL ORDER BY serial LIMIT 1000) AS waiting
) AS batch
WHERE events.serial = batch.serial";

impl Store {
    /// Up to `limit` events after the one named, or `None` if there is no such event.
    pub(crate) async fn events_after(
        &self,
        after: Option<&str>,
        limit: u64,
    ) -> Result<Option<Vec<Model>>, StoreError> {
        self.number_events().await?;
        let position = match after {
            Some(id) => Entity::find()
                .filter(Column::Id.eq(id))
                .one(&self.reader)
                .await?
                .and_then(|event| event.position),
            None => Some(0),
        };
        let Some(position) = position else {
            return Ok(None);
        };
        Ok(Some(self.events_from(position, limit).await?.0))
    }

    /// Up to `limit` numbered events after `position`, and the position that they lead up to.
    pub(crate) async fn events_from(
        &self,
        position: i64,
        limit: u64,
    ) -> Result<(Vec<Model>, i64), StoreError> {
        let end = self.last_event_position().await?;
        let later = Entity::find()
            .filter(Column::Position.between(position + 1, end))
            .order_by_asc(Column::Position);
        let events = self.readable(later.limit(limit), Column::Id).await?;
        let is_full = u64::try_from(events.len()) == Ok(limit);
        let reached = events
            .last()
            .and_then(|last| last.position)
            .filter(|_| is_full);
        Ok((events, reached.unwrap_or(end)))
    }

    /// Numbers a batch of events, and gives the last position.
    pub(crate) async fn last_event_position(&self) -> Result<i64, StoreError> {
        self.number_events().await?;
        sql::sum(
            &self.reader,
            "SELECT MAX(position) FROM events WHERE position IS NOT NULL",
            [],
        )
        .await
    }

    /// Numbers every event that has been committed, and gives the last position.
    pub(crate) async fn end_of_events(&self) -> Result<i64, StoreError> {
        let mut end = 0;
        while let last = self.last_event_position().await?
            && last > end
        {
            end = last;
        }
        Ok(end)
    }

    async fn number_events(&self) -> Result<(), StoreError> {
        if sql::sum(
            &self.reader,
            "SELECT 1 FROM events WHERE position IS NULL LIMIT 1",
            [],
        )
        .await?
            == 0
        {
            return Ok(());
        }
        let tx = self.begin(&Actor::System).await?;
        tx.lock_named("number events").await?;
        tx.db().execute_unprepared(NUMBER_A_BATCH).await?;
        tx.commit().await
    }
}
