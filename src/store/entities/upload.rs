//! A file that an operator has chosen, kept until they have confirmed what is to be done with it.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "uploads")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub name: String,
    pub content: Vec<u8>,
    pub created_by: String,
    pub created_at: Timestamp,
}

plain_entity!();
