//! A cash receipt. Its buyer's number is never shown.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::cash_receipt::{ReceiptPurpose, ReceiptStatus};
use crate::domain::ids::OrderId;
use crate::store::entities::cash_receipt;

/// A cash receipt (현금영수증).
#[derive(Serialize, ToSchema)]
pub(crate) struct CashReceipt {
    id: String,
    order_id: OrderId,
    status: ReceiptStatus,
    /// Null unless hanbeon made it out to the buyer's own number.
    purpose: Option<ReceiptPurpose>,
    /// In won, less what has been cancelled of it.
    amount: i64,
    tax_free_amount: i64,
    /// The tax office's number for it, or your `reference` for one that was issued elsewhere.
    issue_number: Option<String>,
    url: Option<String>,
    created_at: DateTime<Utc>,
}

impl From<&cash_receipt::Model> for CashReceipt {
    fn from(row: &cash_receipt::Model) -> Self {
        let row = row.clone();
        Self {
            id: row.id,
            order_id: row.order_id,
            status: row.status,
            purpose: row.purpose,
            amount: row.amount,
            tax_free_amount: row.tax_free_amount,
            issue_number: row.issue_number,
            url: row.url,
            created_at: row.created_at,
        }
    }
}
