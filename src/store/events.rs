//! The event log's cursor.
//!
//! Serial numbers are drawn before a commit, so a reader that followed them could pass an event
//! that commits late. Events are instead numbered after their commit, by one transaction at a time.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::entities::event::{Column, Entity, Model};
use super::{Store, StoreError};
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
        Ok(Some(self.events_from(position, limit).await?))
    }

    /// Up to `limit` numbered events after `position`.
    pub(crate) async fn events_from(
        &self,
        position: i64,
        limit: u64,
    ) -> Result<Vec<Model>, StoreError> {
        let later = Entity::find()
            .filter(Column::Position.gt(position))
            .order_by_asc(Column::Position);
        Ok(later.limit(limit).all(&self.reader).await?)
    }

    /// Numbers a batch of events, and gives the last position.
    pub(crate) async fn last_event_position(&self) -> Result<i64, StoreError> {
        self.number_events().await?;
        let last = Entity::find()
            .filter(Column::Position.is_not_null())
            .order_by_desc(Column::Position);
        Ok(last
            .one(&self.reader)
            .await?
            .and_then(|event| event.position)
            .unwrap_or(0))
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
        if Entity::find()
            .filter(Column::Position.is_null())
            .one(&self.reader)
            .await?
            .is_none()
        {
            return Ok(());
        }
        let tx = self.begin(&Actor::System).await?;
        tx.lock_named("number events").await?;
        tx.db().execute_unprepared(NUMBER_A_BATCH).await?;
        tx.commit().await
    }
}
