//! A seller's kind and fees from one moment on. Fees are in hundredths of a percent of sales.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::seller::SellerKind;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "seller_terms")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub seller_id: String,
    pub kind: SellerKind,
    pub refund_returns_fees: bool,
    pub gateway_fee_bp: i32,
    pub platform_fee_bp: i32,
    pub at: Timestamp,
    pub actor: String,
}

plain_entity!();

/// Among a seller's `terms`, which are oldest first.
pub(crate) fn in_force(terms: &[Model], at: Timestamp) -> Option<&Model> {
    terms.iter().rfind(|terms| terms.at <= at).or(terms.first())
}
