//! A seller's statement.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::Failure;
use crate::domain::statement::StatementStatus;
use crate::store::entities::statement;

/// What a seller is owed for one day, in won.
#[derive(Serialize, ToSchema)]
pub(crate) struct Statement {
    id: String,
    seller_id: String,
    /// The day of the sales, in Seoul.
    day: String,
    status: StatementStatus,
    sales: i64,
    refunds: i64,
    gateway_fee: i64,
    platform_fee: i64,
    /// What was set off from earlier statements, less what they fell short by.
    carried_in: i64,
    /// What was taken off because later refunds had lowered the seller's balance.
    set_off: i64,
    /// Sales, less refunds, fees and `set_off`, plus `carried_in`.
    amount: i64,
    /// Toss's id for the payout, or the bank transfer's reference.
    reference: Option<String>,
    failure: Option<Failure>,
    paid_at: Option<DateTime<Utc>>,
}

impl From<statement::Model> for Statement {
    fn from(row: statement::Model) -> Self {
        Self {
            id: row.id,
            seller_id: row.seller_id,
            day: row.day,
            status: row.status,
            sales: row.sales,
            refunds: row.refunds,
            gateway_fee: row.gateway_fee,
            platform_fee: row.platform_fee,
            carried_in: row.carried_in,
            set_off: row.set_off,
            amount: row.amount,
            reference: row.reference,
            failure: row.failure.map(Into::into),
            paid_at: row.paid_at,
        }
    }
}
