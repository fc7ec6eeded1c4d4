//! A coupon, under its code.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "coupons")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub coupon: Coupon,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
