//! A list of bank transfers to sellers.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::statement::AllLeftOut;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "transfer_sheets")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub left_out: AllLeftOut,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
