//! What the gateways say that they took.

use super::{Shop, Value, text};

#[derive(Debug)]
pub struct Capture {
    pub transaction_id: String,
    pub order_id: String,
    pub total: i64,
    pub kept: i64,
    pub by_billing_key: bool,
}

impl Shop {
    pub fn gateway_books(&self) -> Vec<Capture> {
        let list = |kind| {
            self.sandbox
                .http
                .list(&format!("/sandbox/{kind}/payments"))
                .into_iter()
        };
        let number = |value: &Value| value.as_i64().unwrap();
        let capture =
            |transaction: &Value, order: &Value, total: &Value, gone: i64, by_billing_key| {
                Capture {
                    transaction_id: text(transaction).into(),
                    order_id: text(order).into(),
                    total: number(total),
                    kept: number(total) - gone,
                    by_billing_key,
                }
            };
        let v2 = list("portone")
            .filter(|it| it["paidAt"].is_string())
            .map(|it| {
                capture(
                    &it["transactionId"],
                    &it["id"],
                    &it["amount"]["total"],
                    number(&it["amount"]["cancelled"]),
                    it["billingKey"].is_string(),
                )
            });
        let v1 = list("portone_v1")
            .filter(|it| it["status"] != "failed")
            .map(|it| {
                capture(
                    &it["imp_uid"],
                    &it["merchant_uid"],
                    &it["amount"],
                    number(&it["cancel_amount"]),
                    true,
                )
            });
        let toss = list("toss")
            .filter(|it| it["approvedAt"].is_string() && it["status"] != "WAITING_FOR_DEPOSIT")
            .map(|it| {
                let gone = number(&it["totalAmount"]) - number(&it["balanceAmount"]);
                capture(
                    &it["paymentKey"],
                    &it["orderId"],
                    &it["totalAmount"],
                    gone,
                    it["type"] == "BILLING",
                )
            });
        v2.chain(v1).chain(toss).collect()
    }
}

/// A cash receipt that a gateway has issued or is issuing, less its cancels.
pub struct Receipt {
    pub id: String,
    pub number: String,
    pub amount: i64,
    pub tax_free: i64,
}

impl Shop {
    pub fn gateway_receipts(&self) -> Vec<Receipt> {
        let won = |entry: &Value, field: &str| entry[field].as_i64().unwrap();
        let receipt = |entry: &Value, [id, number]: [&str; 2], cancelled: i64| Receipt {
            id: text(&entry[id]).to_owned(),
            number: text(&entry[number]).to_owned(),
            amount: won(entry, "amount") - cancelled,
            tax_free: won(entry, "taxFreeAmount").min(won(entry, "amount") - cancelled),
        };
        let mut at_portone = self.sandbox.http.list("/sandbox/portone/cash-receipts");
        at_portone.retain(|entry| entry["status"] == "ISSUED");
        let mut at_toss = self.sandbox.http.list("/sandbox/toss/cash-receipts");
        at_toss.retain(|entry| entry["issueStatus"] != "FAILED");
        let (issues, cancels): (Vec<_>, Vec<_>) = at_toss
            .iter()
            .partition(|entry| entry["transactionType"] == "CONFIRM");
        let at_toss = issues.into_iter().map(|issue| {
            let own = cancels
                .iter()
                .filter(|cancel| cancel["orderId"] == issue["orderId"]);
            receipt(
                issue,
                ["orderId", "customerIdentityNumber"],
                own.map(|cancel| won(cancel, "amount")).sum(),
            )
        });
        let at_portone = at_portone
            .iter()
            .map(|entry| receipt(entry, ["paymentId", "identityNumber"], 0));
        at_portone
            .chain(at_toss)
            .filter(|receipt| receipt.amount > 0)
            .collect()
    }

    /// The number, the amount and the tax-free amount of each.
    pub fn standing_receipts(&self) -> Vec<(String, i64, i64)> {
        let all = self.gateway_receipts().into_iter();
        all.map(|receipt| (receipt.number, receipt.amount, receipt.tax_free))
            .collect()
    }
}
