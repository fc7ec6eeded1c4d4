//! An operator's authenticator app, and the codes that stand in for it.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "second_factors")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub operator: String,
    pub sealed_secret: String,
    /// The half minute of the last code that was taken. No code is taken twice.
    pub last_step: i64,
    /// The digests of those that are unused, with spaces between.
    pub recovery_codes: String,
}

plain_entity!();
