//! One line of an order's or a customer's story.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "timeline")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub order_id: Option<OrderId>,
    pub customer_id: Option<String>,
    pub kind: String,
    pub detail: String,
    pub actor: String,
    pub at: Timestamp,
}

plain_entity!();
