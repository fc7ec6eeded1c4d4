//! Ties a reconciliation to a `discrepancy` incident, which an earlier run may have opened.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "reconciliation_findings")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub reconciliation_id: String,
    /// The incident's.
    #[sea_orm(primary_key, auto_increment = false)]
    pub subject: String,
}

plain_entity!();
