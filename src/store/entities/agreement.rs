//! A buyer's agreement to an order's terms, as they were shown.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::sale_terms::SaleTerms;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "agreements")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub order_id: OrderId,
    pub terms: SaleTerms,
    pub agreed_at: Timestamp,
    pub recorded_by: String,
}

plain_entity!();
