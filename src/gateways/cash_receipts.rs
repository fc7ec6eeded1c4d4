//! What hanbeon needs of a gateway that issues cash receipts.

use async_trait::async_trait;

use super::{GatewayError, Outcome};
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::Recipient;

#[async_trait]
pub(crate) trait CashReceipts: Send + Sync {
    /// Safe to repeat for a day: the gateway issues one for an id.
    async fn issue_receipt(&self, request: &ReceiptRequest<'_>) -> Outcome<ShownReceipt>;

    /// The one that was first asked for under `id` at `sent_at`, or in the day after.
    async fn find_receipt(
        &self,
        id: &str,
        sent_at: Timestamp,
    ) -> Result<Option<ShownReceipt>, GatewayError>;

    /// Whether one of its own payments has a receipt that the payment's report may not show.
    async fn has_receipt_apart(&self, order_id: &str) -> Result<bool, GatewayError>;

    /// Whether [`Self::cancel_receipt`] takes a `part`.
    fn cancels_parts(&self) -> bool;

    /// Safe to repeat for a day under one `tag`.
    async fn cancel_receipt(&self, request: &ReceiptCancel<'_>) -> Outcome<Progress>;

    /// How far the last cancel of `id` has come, which was first asked for at `sent_at` and accepted.
    async fn find_receipt_cancel(
        &self,
        id: &str,
        sent_at: Timestamp,
    ) -> Result<Progress, GatewayError>;
}

pub(crate) struct ReceiptRequest<'a> {
    pub id: &'a str,
    pub route: &'a str,
    /// The first item's name, and how many there are.
    pub name: (&'a str, usize),
    pub won: i64,
    pub tax_free_won: i64,
    pub to: &'a Recipient,
    pub paid_at: Timestamp,
}

pub(crate) struct ReceiptCancel<'a> {
    pub id: &'a str,
    pub key: &'a str,
    /// `None` for all of it.
    pub part: Option<i64>,
    pub tag: String,
}

pub(crate) struct ShownReceipt {
    pub progress: Progress,
    pub key: String,
    pub issue_number: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Progress {
    UnderWay,
    Done,
    /// With the gateway's code.
    Failed(String),
}
