//! One product in an order, with its share of the amount.

use sea_orm::entity::prelude::*;

use crate::domain::ids::OrderId;
use crate::domain::product::Product;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "order_items")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub order_id: OrderId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub position: i32,
    pub product: Product,
    pub amount: i64,
    /// The ticket or enrollment that an extension is for.
    pub extends: Option<String>,
    /// The bundle that it was sold in.
    pub bundle_id: Option<String>,
}

plain_entity!();
