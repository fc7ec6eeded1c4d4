//! Something that happened to a subscription, which a month's report adds up.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::money::Currency;
use crate::domain::mrr::Movement;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "subscription_movements")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub subscription_id: String,
    pub kind: Movement,
    pub currency: Currency,
    pub amount: i64,
    pub at: Timestamp,
}

plain_entity!();
