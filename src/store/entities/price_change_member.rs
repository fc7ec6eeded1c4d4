//! A subscription that a price change is for.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "price_change_members")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub price_change_id: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub subscription_id: String,
    /// When its terms are to be changed. `None` once they are, or never will be.
    pub try_at: Option<Timestamp>,
}

plain_entity!();
