//! A weekday on which Korean banks are closed.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "holidays")]
pub(crate) struct Model {
    /// As `2027-01-31`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub day: String,
    /// `None` for those that hanbeon came with.
    pub created_by: Option<String>,
}

plain_entity!();
