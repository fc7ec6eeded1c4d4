//! The number that a buyer gave for an order's cash receipt.

use sea_orm::entity::prelude::*;

use crate::domain::cash_receipt::ReceiptPurpose;
use crate::domain::ids::OrderId;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "cash_receipt_numbers")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub order_id: OrderId,
    pub customer_id: String,
    pub purpose: ReceiptPurpose,
    pub sealed_number: String,
}

plain_entity!();
