//! A connection that is out of its pool. It goes back only in a state that is known.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sea_orm::sqlx::postgres::{PgConnection, Postgres};
use sea_orm::sqlx::query::Query;
use sea_orm::sqlx::{self, AssertSqlSafe, Executor};
use sea_orm::{DbErr, ExecResult, QueryResult, RuntimeErr, Statement, Values};
use sea_query_sqlx::SqlxValues;
use tokio::sync::OwnedSemaphorePermit;

use super::pool::{Pool, Socket, TIMEOUTS};
use super::within;
use crate::store::deadline;

/// The codes of a connection that is lost, of a server that is going down, of a transaction that
/// it has ended for idling, and of a write to a standby.
const ENDS_A_CONNECTION: [&str; 4] = ["08", "57P", "25P03", "25006"];

pub(in crate::store) struct Connection {
    pool: Arc<Pool>,
    /// `None` during a call, so that a call which is given up closes it.
    socket: Option<Socket>,
    place: Option<OwnedSemaphorePermit>,
    in_transaction: bool,
    /// PostgreSQL answers the COMMIT of such a transaction by rolling back, with no error.
    has_failed: bool,
}

impl Connection {
    pub(super) const fn new(pool: Arc<Pool>, socket: Socket, place: OwnedSemaphorePermit) -> Self {
        Self {
            pool,
            socket: Some(socket),
            place: Some(place),
            in_transaction: false,
            has_failed: false,
        }
    }

    pub(in crate::store) async fn begin(&mut self) -> Result<(), DbErr> {
        let timeouts = TIMEOUTS.iter().filter(|_| self.pool.is_behind_pooler);
        let sql = timeouts.fold("BEGIN".to_owned(), |sql, (name, value)| {
            format!("{sql}; SET LOCAL {name} = '{value}'")
        });
        self.in_transaction = true;
        self.execute_unprepared(&sql).await.map(drop)
    }

    pub(in crate::store) async fn commit(&mut self) -> Result<(), DbErr> {
        if self.has_failed {
            return Err(DbErr::Custom(
                "an earlier statement of the transaction has failed".to_owned(),
            ));
        }
        self.execute_unprepared("COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }

    pub(in crate::store) async fn execute_unprepared(
        &mut self,
        sql: &str,
    ) -> Result<ExecResult, DbErr> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql.to_owned()));
        Ok(self.call(|socket| socket.execute(sql)).await?.into())
    }

    pub(in crate::store) async fn execute(
        &mut self,
        statement: Statement,
    ) -> Result<ExecResult, DbErr> {
        Ok(self
            .send(statement, |socket, query| socket.execute(query))
            .await?
            .into())
    }

    pub(in crate::store) async fn query(
        &mut self,
        statement: Statement,
    ) -> Result<Vec<QueryResult>, DbErr> {
        let rows = self
            .send(statement, |socket, query| socket.fetch_all(query))
            .await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }

    /// A statement takes two round trips. Behind a pooler only a transaction keeps them on one session.
    async fn send<T>(
        &mut self,
        Statement { sql, values, .. }: Statement,
        run: impl for<'a> FnOnce(
            &'a mut PgConnection,
            Query<'static, Postgres, SqlxValues>,
        ) -> BoxFuture<'a, sqlx::Result<T>>,
    ) -> Result<T, DbErr> {
        let values = SqlxValues(values.unwrap_or(Values(Vec::new())));
        let query =
            sqlx::query_with(AssertSqlSafe(sql), values).persistent(!self.pool.is_behind_pooler);
        let needs_transaction = self.pool.is_behind_pooler && !self.in_transaction;
        if needs_transaction {
            self.begin().await?;
        }
        let answer = self.call(|socket| run(socket, query)).await?;
        if needs_transaction {
            self.commit().await?;
        }
        Ok(answer)
    }

    async fn call<T>(
        &mut self,
        run: impl for<'a> FnOnce(&'a mut PgConnection) -> BoxFuture<'a, sqlx::Result<T>>,
    ) -> Result<T, DbErr> {
        let mut socket = self
            .socket
            .take()
            .ok_or_else(|| DbErr::Custom("the connection is closed".to_owned()))?;
        let result = within(deadline::current(), run(&mut socket.inner)).await;
        self.has_failed |= result.is_err();
        if result.as_ref().is_err_and(ends_a_connection) {
            self.pool.discard_all();
        } else {
            self.socket = Some(socket);
        }
        result.map_err(|error| DbErr::Query(RuntimeErr::SqlxError(error.into())))
    }
}

fn ends_a_connection(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_none_or(|code| {
        ENDS_A_CONNECTION
            .iter()
            .any(|class| code.starts_with(class))
    })
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(mut socket) = self.socket.take() else {
            return;
        };
        if !self.in_transaction {
            self.pool.put_back(socket);
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let (pool, place) = (Arc::clone(&self.pool), self.place.take());
            runtime.spawn(async move {
                if within(deadline::current(), socket.inner.execute("ROLLBACK"))
                    .await
                    .is_ok()
                {
                    pool.put_back(socket);
                }
                drop(place);
            });
        }
    }
}
