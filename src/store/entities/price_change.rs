//! A new price for all of a plan's subscribers.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "price_changes")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub product_id: String,
    pub price: i64,
    pub applies_from: Timestamp,
    /// Whether those who join the plan before `applies_from` have yet to be added.
    pub takes_more: bool,
    /// Whether the plan has a later one.
    pub replaced: bool,
    pub created_at: Timestamp,
    pub created_by: String,
}

plain_entity!();
