//! One comparison of our books with the gateways', or with a file.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "reconciliations")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub source: String,
    pub day: Option<String>,
    pub compared: i64,
    pub mended: i64,
    pub findings: i64,
    /// Why it is incomplete.
    pub error: Option<String>,
    /// The same as an [`ErrorCause`](crate::domain::messages::ErrorCause). Release 0.1 kept none.
    pub error_data: Option<Json>,
    pub created_at: Timestamp,
}

plain_entity!();
