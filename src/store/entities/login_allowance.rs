//! How far a name has used up its tries to log in. Every process reads the same row.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "login_allowances")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: String,
    /// When it has all of them again.
    pub whole_at: Timestamp,
}

plain_entity!();
