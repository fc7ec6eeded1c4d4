//! A transaction that has no connection: a plan. Its steps read what was fetched for them beforehand,
//! and what they write becomes a [`WriteSet`](super::WriteSet). A step that needs more fails, and
//! nothing has happened.

use std::collections::HashMap;
use std::sync::Arc;

use sea_orm::{ConnectionTrait, DbBackend, DbErr, ExecResult, QueryResult, Statement};

use super::database::Transaction;
use super::entities::{customer, grant, seller_terms, subscription};
use super::{StoreError, Tx, joins, queries};

/// What the steps of one plain payment read.
pub(crate) struct ReadAhead {
    /// Unless they are the learner.
    pub payer: Option<customer::Model>,
    pub grants: Vec<grant::Model>,
    pub subscriptions: Vec<subscription::Model>,
    /// By seller, oldest first.
    pub seller_terms: Arc<HashMap<String, Vec<seller_terms::Model>>>,
}

/// What a transaction's statements go to.
#[expect(private_interfaces, reason = "only the store opens a transaction")]
pub(crate) enum Link {
    Open(Transaction),
    Plan(Box<ReadAhead>),
}

impl Link {
    fn open(&self) -> Result<&Transaction, DbErr> {
        match self {
            Self::Open(transaction) => Ok(transaction),
            Self::Plan(_) => Err(needs_the_database()),
        }
    }

    pub(super) async fn commit(self) -> Result<(), DbErr> {
        match self {
            Self::Open(transaction) => transaction.commit().await,
            Self::Plan(_) => Err(needs_the_database()),
        }
    }
}

fn needs_the_database() -> DbErr {
    DbErr::Custom("a plan cannot reach the database".to_owned())
}

impl Tx {
    /// What was read ahead is out of date once the plan has written something.
    fn read_ahead(&self) -> Option<&ReadAhead> {
        match self.db() {
            Link::Plan(read) if !self.has_planned_rows() => Some(read),
            _ => None,
        }
    }

    pub(crate) const fn is_a_plan(&self) -> bool {
        matches!(self.db(), Link::Plan(_))
    }

    /// For a step that has effects besides its writes, and so must run only once.
    pub(crate) fn refuse_to_plan(&self) -> Result<(), StoreError> {
        Ok(self.db().open().map(drop)?)
    }

    pub(crate) async fn payer(&self, id: &str) -> Result<customer::Model, StoreError> {
        match self
            .read_ahead()
            .and_then(|read| read.payer.as_ref())
            .filter(|payer| payer.id == id)
        {
            Some(payer) => Ok(payer.clone()),
            None => queries::customer(self.db(), id).await,
        }
    }

    /// Of the learner whose order is locked. Oldest first.
    pub(crate) async fn grants_and_subscriptions(
        &self,
        learner_id: &str,
    ) -> Result<(Vec<grant::Model>, Vec<subscription::Model>), StoreError> {
        match self.read_ahead() {
            Some(read) => Ok((read.grants.clone(), read.subscriptions.clone())),
            None => joins::grants_and_subscriptions(self.db(), [learner_id]).await,
        }
    }

    /// Oldest first.
    pub(crate) async fn seller_terms(
        &self,
        seller_id: &str,
    ) -> Result<Vec<seller_terms::Model>, StoreError> {
        match self
            .read_ahead()
            .and_then(|read| read.seller_terms.get(seller_id))
        {
            Some(terms) => Ok(terms.clone()),
            None => queries::seller_terms(self.db(), seller_id).await,
        }
    }
}

#[async_trait::async_trait]
impl ConnectionTrait for Link {
    /// A plan says PostgreSQL, so that no step takes SQLite's one writer for its lock.
    fn get_database_backend(&self) -> DbBackend {
        match self {
            Self::Open(transaction) => transaction.get_database_backend(),
            Self::Plan(_) => DbBackend::Postgres,
        }
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.open()?.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.open()?.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.open()?.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.open()?.query_all_raw(statement).await
    }
}
