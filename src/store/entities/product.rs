//! The catalogue as it is now.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::product::Product;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "products")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub product: Product,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
