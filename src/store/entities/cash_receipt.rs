//! A cash receipt, or the intent to issue one. One that fails or is cancelled is followed by a new row.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::{ReceiptPurpose, ReceiptStatus};
use crate::domain::ids::OrderId;
use crate::domain::payment::GatewayApi;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "cash_receipts")]
pub(crate) struct Model {
    /// Also its id at the gateway, since none says that an id can be used again after a cancel.
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub order_id: OrderId,
    pub payment_id: String,
    pub status: ReceiptStatus,
    /// Where we sent it.
    pub gateway: Option<GatewayApi>,
    /// `None` unless we sent it with the buyer's number.
    pub purpose: Option<ReceiptPurpose>,
    /// Less what has been cancelled of it.
    pub amount: i64,
    pub tax_free_amount: i64,
    /// The gateway's own name for it.
    pub receipt_key: Option<String>,
    /// The tax office's, or an operator's reference for one that was issued elsewhere.
    pub issue_number: Option<String>,
    pub url: Option<String>,
    pub sent_at: Option<Timestamp>,
    /// This and the next two are about the cancel that is under way.
    pub cancel_amount: Option<i64>,
    pub cancel_sent_at: Option<Timestamp>,
    pub cancel_accepted: bool,
    pub created_at: Timestamp,
}

plain_entity!();
