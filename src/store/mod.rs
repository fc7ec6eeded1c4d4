//! The database, the lock, and the shapes in which rows leave the service.

pub(crate) mod audit;
pub(crate) mod cipher;
pub(crate) mod clock;
mod columns;
mod connect;
pub(crate) mod entities;
mod error;
pub(crate) mod events;
pub(crate) mod job;
pub(crate) mod joins;
pub(crate) mod ledger;
pub(crate) mod lock;
pub(crate) mod marks;
pub(crate) mod month_end;
pub(crate) mod overview;
pub(crate) mod queries;
pub(crate) mod queue;
mod redis_lock;
pub(crate) mod resources;
mod rotation;
pub(crate) mod scratch;
pub(crate) mod settings;
pub(crate) mod sql;
mod tx;
mod writes;

use std::sync::Arc;

use sea_orm::{DatabaseConnection, SqliteTransactionMode, TransactionOptions, TransactionTrait};

use self::clock::Clock;
use self::queue::LaneNotifiers;
use self::tx::Settings;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;

pub(crate) use connect::OpenError;
pub(crate) use error::StoreError;
pub(crate) use tx::Tx;

pub(crate) struct Store {
    /// On SQLite a single connection, which makes every write wait its turn.
    writer: DatabaseConnection,
    reader: DatabaseConnection,
    clock: Clock,
    pub lanes: Vec<job::Lane>,
    settings: Arc<Settings>,
    lane_notifiers: Arc<LaneNotifiers>,
}

impl Store {
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// For reads outside a transaction.
    pub(crate) const fn reader(&self) -> &DatabaseConnection {
        &self.reader
    }

    pub(crate) async fn begin(&self, actor: &Actor) -> Result<Tx, StoreError> {
        // A deferred SQLite transaction that reads and then writes fails under contention.
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..TransactionOptions::default()
        };
        let inner = self.writer.begin_with_options(options).await?;
        Ok(Tx::new(
            inner,
            self.now(),
            actor.clone(),
            Arc::clone(&self.settings),
            Arc::clone(&self.lane_notifiers),
        ))
    }

    /// Closing checkpoints SQLite's write-ahead log into the database file.
    pub(crate) async fn close(&self) -> Result<(), StoreError> {
        self.reader.close_by_ref().await?;
        Ok(self.writer.close_by_ref().await?)
    }
}
