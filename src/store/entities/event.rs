//! A change that the merchant's app should learn of.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "events")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub serial: i64,
    pub id: String,
    pub event_type: String,
    pub customer_id: String,
    pub data: Json,
    pub position: Option<i64>,
    pub sequence: Option<i64>,
    pub created_at: Timestamp,
}

plain_entity!();
