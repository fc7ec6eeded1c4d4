//! A seller's statement.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::Failure;
use crate::domain::language::Lang;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::domain::statement::{HeldBecause, StatementStatus};
use crate::store::entities::statement;

/// Why a seller's money is not being paid.
#[derive(Serialize, ToSchema)]
pub(crate) struct HeldReason {
    reason: HeldBecause,
    /// What releases it.
    release: &'static str,
}

impl From<HeldBecause> for HeldReason {
    fn from(reason: HeldBecause) -> Self {
        Self {
            reason,
            release: reason.release(Lang::English),
        }
    }
}

/// What a seller is owed for one day or month, in won.
#[derive(Serialize, ToSchema)]
pub(crate) struct Statement {
    id: String,
    seller_id: String,
    /// The day of the sales, in Seoul, or the last of their month.
    day: String,
    payout_period: PayoutPeriod,
    /// The seller's, when its sales were paid.
    kind: SellerKind,
    status: StatementStatus,
    /// Set while something keeps it from being paid.
    held: Option<HeldReason>,
    sales: i64,
    refunds: i64,
    gateway_fee: i64,
    platform_fee: i64,
    /// What was set off from earlier statements, less what they fell short by.
    carried_in: i64,
    /// What was taken off because later refunds had lowered the seller's balance.
    set_off: i64,
    /// Withheld from a freelancer.
    income_tax: i64,
    local_tax: i64,
    /// What is transferred: sales, less refunds, fees, `set_off` and the two taxes, plus `carried_in`.
    amount: i64,
    /// Toss's id for the payout, or the bank transfer's reference.
    reference: Option<String>,
    failure: Option<Failure>,
    paid_at: Option<DateTime<Utc>>,
    /// Who recorded its transfer, or `system` for a payout by Toss.
    paid_by: Option<String>,
    /// Where it was sent, masked.
    account: Option<String>,
    /// The transfer sheet that it is on, or was paid from.
    sheet_id: Option<String>,
}

impl Statement {
    pub(crate) fn new(row: statement::Model, held: Option<HeldBecause>) -> Self {
        Self {
            payout_period: row.payout_period,
            kind: row.kind,
            held: held.map(Into::into),
            income_tax: row.income_tax,
            local_tax: row.local_tax,
            paid_by: row.paid_at.map(|_| row.updated_by),
            account: row.account,
            sheet_id: row.sheet_id,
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
