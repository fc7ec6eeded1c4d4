//! Either database, as sea-orm's queries take it.

use std::sync::Arc;

use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr, ExecResult,
    QueryResult, RuntimeErr, SqliteTransactionMode, Statement, TransactionOptions,
    TransactionTrait,
};
use tokio::sync::Mutex;

use super::postgres::{Connection, Pool};

#[derive(Clone)]
pub(crate) enum Database {
    Sqlite(DatabaseConnection),
    Postgres(Arc<Pool>),
}

/// Dropping it rolls back.
pub(super) enum Transaction {
    Sqlite(DatabaseTransaction),
    Postgres(Box<Mutex<Connection>>),
}

impl Database {
    pub(super) async fn begin(&self) -> Result<Transaction, DbErr> {
        match self {
            Self::Sqlite(db) => {
                // A deferred transaction that reads and then writes fails under contention.
                let options = TransactionOptions {
                    sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
                    ..TransactionOptions::default()
                };
                db.begin_with_options(options)
                    .await
                    .map(Transaction::Sqlite)
            }
            Self::Postgres(pool) => {
                let mut connection = acquire(pool).await?;
                connection.begin().await?;
                Ok(Transaction::Postgres(Box::new(connection.into())))
            }
        }
    }

    /// How many transactions that write can be open at once.
    pub(super) fn writers(&self) -> usize {
        match self {
            Self::Sqlite(_) => 1,
            Self::Postgres(pool) => pool.size,
        }
    }

    /// Closing checkpoints SQLite's write-ahead log into the database file.
    pub(super) async fn close(&self) -> Result<(), DbErr> {
        match self {
            Self::Sqlite(db) => db.close_by_ref().await?,
            Self::Postgres(pool) => pool.close().await,
        }
        Ok(())
    }
}

impl Transaction {
    pub(super) async fn commit(self) -> Result<(), DbErr> {
        match self {
            Self::Sqlite(tx) => tx.commit().await,
            Self::Postgres(mut connection) => connection.get_mut().commit().await,
        }
    }
}

async fn acquire(pool: &Arc<Pool>) -> Result<Connection, DbErr> {
    pool.acquire()
        .await
        .map_err(|error| DbErr::Conn(RuntimeErr::SqlxError(error.into())))
}

/// `$connection` makes PostgreSQL's connection out of that variant's `$postgres`.
macro_rules! takes_queries {
    ($name:ty, $postgres:ident => $connection:expr) => {
        #[async_trait::async_trait]
        impl ConnectionTrait for $name {
            fn get_database_backend(&self) -> DbBackend {
                match self {
                    Self::Sqlite(_) => DbBackend::Sqlite,
                    Self::Postgres(_) => DbBackend::Postgres,
                }
            }

            async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
                match self {
                    Self::Sqlite(db) => db.execute_raw(statement).await,
                    Self::Postgres($postgres) => $connection.execute(statement).await,
                }
            }

            async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
                match self {
                    Self::Sqlite(db) => db.execute_unprepared(sql).await,
                    Self::Postgres($postgres) => $connection.execute_unprepared(sql).await,
                }
            }

            async fn query_one_raw(
                &self,
                statement: Statement,
            ) -> Result<Option<QueryResult>, DbErr> {
                match self {
                    Self::Sqlite(db) => db.query_one_raw(statement).await,
                    Self::Postgres($postgres) => {
                        Ok($connection.query(statement).await?.into_iter().next())
                    }
                }
            }

            async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
                match self {
                    Self::Sqlite(db) => db.query_all_raw(statement).await,
                    Self::Postgres($postgres) => $connection.query(statement).await,
                }
            }
        }
    };
}

takes_queries!(Database, pool => acquire(pool).await?);
takes_queries!(Transaction, connection => connection.lock().await);
