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
