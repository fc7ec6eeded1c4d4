//! What a gateway has said that it will deposit on a day, in won.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::payment::Provider;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "coming_deposits")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub provider: Provider,
    /// The file or the gateway that it was read from.
    pub source: String,
    /// The start of its day.
    pub due_at: Timestamp,
    pub gross: i64,
    pub fee: i64,
}

plain_entity!();
