//! The database, the lock, and the shapes in which rows leave the service.

pub(crate) mod audit;
pub(crate) mod batch_queue;
pub(crate) mod cipher;
pub(crate) mod clock;
mod columns;
mod connect;
mod database;
pub(crate) mod deadline;
pub(crate) mod entities;
mod error;
pub(crate) mod events;
pub(crate) mod job;
pub(crate) mod joins;
mod learner_queues;
pub(crate) mod ledger;
pub(crate) mod lock;
pub(crate) mod marks;
pub(crate) mod month_end;
pub(crate) mod overview;
pub(crate) mod packed;
pub(crate) mod plan;
mod postgres;
pub(crate) mod postings;
pub(crate) mod queries;
pub(crate) mod queue;
mod redis_lock;
pub(crate) mod resources;
mod restores;
pub(crate) mod retention;
mod rotation;
mod rows;
pub(crate) mod sales_report;
mod schema;
pub(crate) mod scratch;
pub(crate) mod settings;
mod snapshots;
pub(crate) mod sql;
pub(crate) mod subscription_report;
mod tx;
mod unreadable;
mod write_set;

use std::sync::{Arc, OnceLock};

use self::clock::Clock;
use self::database::Database;
use self::learner_queues::LearnerQueues;
use self::plan::Link;
use self::queue::LaneNotifiers;
use self::tx::Settings;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;

pub(crate) use connect::OpenError;
pub(crate) use error::StoreError;
pub(crate) use tx::Tx;
pub(crate) use write_set::WriteSet;

pub(crate) struct Store {
    /// On SQLite a single connection, which makes every write wait its turn.
    writer: Database,
    reader: Database,
    clock: Clock,
    pub lanes: Vec<job::Lane>,
    settings: Arc<Settings>,
    lane_notifiers: Arc<LaneNotifiers>,
    learner_queues: Arc<LearnerQueues>,
    lookups: snapshots::Lookups,
    unknown_migration: OnceLock<String>,
    pub unreadable: unreadable::UnreadableRows,
    restores: restores::Restores,
}

impl Store {
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// For reads outside a transaction.
    pub(crate) const fn reader(&self) -> &Database {
        &self.reader
    }

    pub(crate) async fn begin(&self, actor: &Actor) -> Result<Tx, StoreError> {
        self.check_not_outdated()?;
        Ok(Tx::new(
            Link::Open(self.writer.begin().await?),
            self,
            actor.clone(),
        ))
    }

    /// An error unless the database answers, is this version's and takes writes.
    pub(crate) async fn check_writable(&self) -> Result<(), StoreError> {
        self.notice_newer_schema().await?;
        let read_only = "SELECT CASE current_setting('transaction_read_only') WHEN 'on' THEN 1 END";
        if let Database::Postgres(pool) = &self.writer
            && sql::sum(&self.writer, read_only, []).await? > 0
        {
            pool.discard_all();
            return Err(StoreError::ReadOnly);
        }
        Ok(())
    }

    pub(crate) async fn close(&self) -> Result<(), StoreError> {
        self.reader.close().await?;
        Ok(self.writer.close().await?)
    }
}
