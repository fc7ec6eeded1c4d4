//! Someone, usually an instructor, whose products the merchant sells.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::seller::{PayoutPeriod, SellerKind};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sellers")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub name: String,
    pub kind: SellerKind,
    pub payout_period: PayoutPeriod,
    pub refund_returns_fees: bool,
    /// In hundredths of a percent of sales.
    pub gateway_fee_bp: i32,
    pub platform_fee_bp: i32,
    /// With it the seller is paid through Toss, and without it by bank transfer.
    pub toss_seller_id: Option<String>,
    pub sealed_account: Option<String>,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
