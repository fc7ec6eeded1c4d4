//! A transaction's connection, which sends PostgreSQL several writes as one statement.
//!
//! A round trip costs more than the row that it carries. So a write whose result nobody reads is
//! held back until the next read or the commit, and a read always sees the writes before it. SQLite
//! has no round trips, and takes each write at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sea_orm::sea_query::{
    CommonTableExpression, DeleteStatement, Expr, InsertStatement, Query, UpdateStatement,
    WithClause,
};
use sea_orm::{ConnectionTrait, DbBackend, DbErr, ExecResult, QueryResult, Statement};

use super::database::Transaction;

/// Keeps a joined statement well under PostgreSQL's 65,535 parameters.
const MAX_JOINED_ROWS: usize = 100;

pub(super) enum Write {
    Insert {
        rows: usize,
        insert: InsertStatement,
    },
    /// It is an error unless this changes exactly one row.
    Update(UpdateStatement),
    Delete(DeleteStatement),
}

pub(crate) struct Writer {
    inner: Transaction,
    joins: bool,
    /// At most one write a table: the parts of a statement do not see each other's rows.
    queued: Mutex<Vec<(&'static str, Write)>>,
}

impl Writer {
    pub(super) fn new(inner: Transaction) -> Self {
        Self {
            joins: inner.get_database_backend() == DbBackend::Postgres,
            inner,
            queued: Mutex::default(),
        }
    }

    pub(super) const fn stop_joining(&mut self) {
        self.joins = false;
    }

    pub(super) async fn write(&self, table: &'static str, write: Write) -> Result<(), DbErr> {
        if !self.joins || matches!(write, Write::Insert { rows, .. } if rows > MAX_JOINED_ROWS) {
            self.flush().await?;
            return self.send_alone(write).await;
        }
        if self.queued().iter().any(|(queued, _)| *queued == table) {
            self.flush().await?;
        }
        self.queued().push((table, write));
        Ok(())
    }

    pub(super) async fn commit(self) -> Result<(), DbErr> {
        self.flush().await?;
        self.inner.commit().await
    }

    fn queued(&self) -> MutexGuard<'_, Vec<(&'static str, Write)>> {
        self.queued.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn flush(&self) -> Result<(), DbErr> {
        let mut queued = std::mem::take(&mut *self.queued());
        if queued.len() > 1 {
            return self.send_joined(queued).await;
        }
        match queued.pop() {
            Some((_, write)) => self.send_alone(write).await,
            None => Ok(()),
        }
    }

    async fn send_alone(&self, write: Write) -> Result<(), DbErr> {
        match write {
            Write::Insert { insert, .. } => self.inner.execute(&insert).await.map(drop),
            Write::Delete(delete) => self.inner.execute(&delete).await.map(drop),
            Write::Update(update) => {
                updated(self.inner.execute(&update).await?.rows_affected() == 1)
            }
        }
    }

    /// `WITH orders_ AS (UPDATE …), payments_ AS (INSERT …) SELECT` whether each update hit its row.
    /// Foreign keys are checked when the whole statement ends, so the parts may refer to each other.
    async fn send_joined(&self, writes: Vec<(&'static str, Write)>) -> Result<(), DbErr> {
        let (mut parts, mut all_hit) = (WithClause::new(), "TRUE".to_owned());
        for (table, write) in writes {
            let mut part = CommonTableExpression::new();
            part.table_name(format!("{table}_"));
            match write {
                Write::Insert { insert, .. } => part.query(insert),
                Write::Delete(delete) => part.query(delete),
                Write::Update(mut update) => {
                    all_hit += &format!(" AND (SELECT COUNT(*) FROM {table}_) = 1");
                    update.returning(Query::returning().expr(Expr::cust("1")));
                    part.query(update)
                }
            };
            parts.cte(part);
        }
        let joined = parts.query(Query::select().expr(Expr::cust(all_hit)).take());
        match self.inner.query_one(&joined).await? {
            Some(answer) => updated(answer.try_get_by_index(0)?),
            None => updated(false),
        }
    }
}

fn updated(hit: bool) -> Result<(), DbErr> {
    hit.then_some(()).ok_or(DbErr::RecordNotUpdated)
}

#[async_trait::async_trait]
impl ConnectionTrait for Writer {
    fn get_database_backend(&self) -> DbBackend {
        self.inner.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.flush().await?;
        self.inner.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.flush().await?;
        self.inner.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.flush().await?;
        self.inner.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.flush().await?;
        self.inner.query_all_raw(statement).await
    }
}
