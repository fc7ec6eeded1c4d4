//! A seller's fees from one moment on, in hundredths of a percent of sales.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "seller_terms")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub seller_id: String,
    pub gateway_fee_bp: i32,
    pub platform_fee_bp: i32,
    pub at: Timestamp,
    pub actor: String,
}

plain_entity!();
