//! What a seller is owed for one day, and its payout. Amounts are in won.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::messages::Failure;
use crate::domain::statement::StatementStatus;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "statements")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub seller_id: String,
    /// Rises by one for each seller.
    pub number: i32,
    pub day: String,
    pub status: StatementStatus,
    pub sales: i64,
    pub refunds: i64,
    pub gateway_fee: i64,
    pub platform_fee: i64,
    pub carried_in: i64,
    /// What later refunds have taken off it before it was paid. The next statement carries that in.
    pub set_off: i64,
    pub amount: i64,
    /// Numbers its payouts. Another is made only after one has definitely failed.
    pub attempt: i32,
    pub sent_at: Option<Timestamp>,
    /// Toss's id for the payout, or the bank transfer's reference.
    pub reference: Option<String>,
    pub failure: Option<Failure>,
    pub paid_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();
