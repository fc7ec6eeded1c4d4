//! Cash receipts. An issue or a cancel takes up to two days, and only the list of its day shows its end.

use async_trait::async_trait;
use chrono::TimeDelta;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ORDER_NAME, Toss};
use crate::domain::calendar::{Timestamp, day_of};
use crate::domain::cash_receipt::ReceiptPurpose;
use crate::domain::text::storable_text;
use crate::gateways::cash_receipts::{
    CashReceipts, Progress, ReceiptCancel, ReceiptRequest, ShownReceipt,
};
use crate::gateways::transport::optional;
use crate::gateways::{GatewayError, Outcome};

const PAGE_SIZE: u16 = 500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    receipt_key: String,
    order_id: String,
    transaction_type: String,
    issue_status: String,
    requested_at: Timestamp,
    issue_number: Option<String>,
    receipt_url: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    failure: Option<ReceiptFailure>,
}

#[derive(Deserialize)]
struct ReceiptFailure {
    code: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    has_next: bool,
    last_cursor: Option<i64>,
    data: Vec<Receipt>,
}

impl Receipt {
    fn shown(self) -> ShownReceipt {
        ShownReceipt {
            progress: match self.issue_status.as_str() {
                "COMPLETED" => Progress::Done,
                "FAILED" => {
                    let code = self
                        .failure
                        .map_or(self.issue_status, |failure| failure.code);
                    Progress::Failed(storable_text(&code))
                }
                _ => Progress::UnderWay,
            },
            key: storable_text(&self.receipt_key),
            issue_number: self.issue_number.as_deref().map(storable_text),
            url: self.receipt_url.as_deref().map(storable_text),
        }
    }
}

impl Toss {
    /// The last `transaction_type` of `id` on the day of `since` or the next.
    async fn last_receipt(
        &self,
        id: &str,
        transaction_type: &str,
        since: Timestamp,
    ) -> Result<Option<ShownReceipt>, GatewayError> {
        let mut own = Vec::new();
        for day in [since, since + TimeDelta::days(1)].map(day_of) {
            let mut cursor = None;
            loop {
                let request = (self
                    .transport
                    .request(Method::GET, &["v1", "cash-receipts"]))
                .query(&[("requestDate", day)])
                .query(&[("limit", PAGE_SIZE)])
                .query(&[("cursor", cursor)]);
                let page: Page = self.call_with(&self.list_key, request).await?;
                own.extend(page.data.into_iter().filter(|receipt| {
                    receipt.order_id == id && receipt.transaction_type == transaction_type
                }));
                match page.last_cursor {
                    _ if !page.has_next => break,
                    next if next == cursor => return Err(self.about_another()),
                    next => cursor = next,
                }
            }
        }
        let last = own.into_iter().max_by_key(|receipt| receipt.requested_at);
        Ok(last.map(Receipt::shown))
    }

    /// Toss lists no errors for these calls, so only those that every call shares are a definite no.
    async fn post_receipt(&self, path: &[&str], key: &str, body: Value) -> Outcome<ShownReceipt> {
        match self
            .call_with(&self.list_key, self.post(path, key, body))
            .await
        {
            Ok(receipt) => Outcome::Done(Receipt::shown(receipt)),
            Err(error) => error.outcome(&[]),
        }
    }
}

#[async_trait]
impl CashReceipts for Toss {
    async fn issue_receipt(&self, request: &ReceiptRequest<'_>) -> Outcome<ShownReceipt> {
        let (name, items) = request.name;
        let body = json!({
            "orderId": request.id,
            "orderName": ORDER_NAME.fit(name, items),
            "amount": request.won,
            "taxFreeAmount": request.tax_free_won,
            "type": match request.to.purpose {
                ReceiptPurpose::Personal => "소득공제",
                ReceiptPurpose::Business => "지출증빙",
            },
            "customerIdentityNumber": request.to.number.expose(),
        });
        self.post_receipt(&["v1", "cash-receipts"], request.id, body)
            .await
    }

    async fn find_receipt(
        &self,
        id: &str,
        sent_at: Timestamp,
    ) -> Result<Option<ShownReceipt>, GatewayError> {
        self.last_receipt(id, "CONFIRM", sent_at).await
    }

    /// A payment lists all of its own.
    async fn has_receipt_apart(&self, _: &str) -> Result<bool, GatewayError> {
        Ok(false)
    }

    fn cancels_parts(&self) -> bool {
        true
    }

    async fn cancel_receipt(&self, request: &ReceiptCancel<'_>) -> Outcome<Progress> {
        let path = ["v1", "cash-receipts", request.key, "cancel"];
        let body = json!({ "amount": request.part });
        let outcome = self.post_receipt(&path, &request.tag, body).await;
        outcome.map(|cancel| cancel.progress)
    }

    async fn find_receipt_cancel(
        &self,
        id: &str,
        sent_at: Timestamp,
    ) -> Result<Progress, GatewayError> {
        let cancel = self.last_receipt(id, "CANCEL", sent_at).await?;
        Ok(cancel.map_or(Progress::UnderWay, |cancel| cancel.progress))
    }
}
