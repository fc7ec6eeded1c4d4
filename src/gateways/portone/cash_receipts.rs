//! Cash receipts. Each is issued at once, and can be cancelled only whole.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::PortOne;
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::ReceiptPurpose;
use crate::domain::money::Currency;
use crate::domain::text::storable_text;
use crate::gateways::cash_receipts::{
    CashReceipts, Progress, ReceiptCancel, ReceiptRequest, ShownReceipt,
};
use crate::gateways::{Blame, GatewayError, Outcome};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    cash_receipt: Receipt,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    /// The answer to an issue has none.
    status: Option<String>,
    issue_number: Option<String>,
    url: Option<String>,
}

impl Receipt {
    fn shown(self, id: &str) -> ShownReceipt {
        ShownReceipt {
            progress: match self.status.as_deref() {
                None | Some("ISSUED") => Progress::Done,
                Some(status @ ("ISSUE_FAILED" | "CANCELLED")) => {
                    Progress::Failed(status.to_owned())
                }
                Some(_) => Progress::UnderWay,
            },
            key: id.to_owned(),
            issue_number: self.issue_number.as_deref().map(storable_text),
            url: self.url.as_deref().map(storable_text),
        }
    }
}

impl PortOne {
    async fn receipt(&self, id: &str) -> Result<Option<ShownReceipt>, GatewayError> {
        let request = self.on_store(Method::GET, &["payments", id, "cash-receipt"]);
        match self.call::<Receipt>(request).await {
            Ok(receipt) => Ok(Some(receipt.shown(id))),
            Err(error) if error.is("CASH_RECEIPT_NOT_FOUND") => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

#[async_trait]
impl CashReceipts for PortOne {
    async fn issue_receipt(&self, request: &ReceiptRequest<'_>) -> Outcome<ShownReceipt> {
        let contract = self.contract(Some(request.route));
        let Some(channel) = contract.channel else {
            return Outcome::refused(Blame::Setup, "CHANNEL_NOT_FOUND");
        };
        let (name, items) = request.name;
        let body = json!({
            "storeId": self.store_id,
            "paymentId": request.id,
            "channelKey": channel.key,
            "type": match request.to.purpose {
                ReceiptPurpose::Personal => "PERSONAL",
                ReceiptPurpose::Business => "CORPORATE",
            },
            "orderName": contract.rules.order_name.fit(name, items),
            "currency": Currency::KRW,
            "amount": { "total": request.won, "taxFree": contract.tax_free_to_send(request.tax_free_won) },
            "customer": { "identityNumber": request.to.number.expose() },
            "paidAt": request.paid_at,
        });
        match self
            .call(self.post(&["cash-receipts"], request.id, body))
            .await
        {
            Ok(Issued { cash_receipt }) => Outcome::Done(cash_receipt.shown(request.id)),
            Err(error) => error
                .without(request.to.number.expose())
                .outcome(&["PG_PROVIDER"]),
        }
    }

    async fn find_receipt(
        &self,
        id: &str,
        _: Timestamp,
    ) -> Result<Option<ShownReceipt>, GatewayError> {
        self.receipt(id).await
    }

    /// Such as one that was issued in the console.
    async fn has_receipt_apart(&self, order_id: &str) -> Result<bool, GatewayError> {
        let shown = self.receipt(order_id).await?;
        Ok(shown.is_some_and(|shown| !matches!(shown.progress, Progress::Failed(_))))
    }

    fn cancels_parts(&self) -> bool {
        false
    }

    async fn cancel_receipt(&self, request: &ReceiptCancel<'_>) -> Outcome<Progress> {
        let path = ["payments", request.id, "cash-receipt", "cancel"];
        match self.call(self.on_store(Method::POST, &path)).await {
            Ok(IgnoredAny) => Outcome::Done(Progress::Done),
            // An earlier call has cancelled it, or someone in the console.
            Err(error) if error.is("CASH_RECEIPT_NOT_ISSUED") => Outcome::Done(Progress::Done),
            Err(error) => error.outcome(&["PG_PROVIDER", "CASH_RECEIPT_NOT_FOUND"]),
        }
    }

    /// A cancel that it accepts is made.
    async fn find_receipt_cancel(&self, _: &str, _: Timestamp) -> Result<Progress, GatewayError> {
        Ok(Progress::Done)
    }
}
