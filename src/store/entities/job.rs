//! Work to do at or after `run_at`. The row is deleted when the work is done.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "jobs")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub key: String,
    pub lane: String,
    pub payload: Json,
    pub run_at: Timestamp,
    /// Rises when the job is enqueued again, so that a worker which started earlier keeps the row.
    pub revision: i64,
    pub failures: i32,
    pub lease: Option<String>,
    pub leased_until: Option<Timestamp>,
}

plain_entity!();
