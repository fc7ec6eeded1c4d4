//! Cash receipts: one for each cash payment, for what is left of it. Payments are made on 1 April.

mod issuing;
mod missing;
mod refunds;

use crate::support::*;

const STAND_IN: &str = "0100001234";

fn route(gateway: &str) -> &'static str {
    if gateway == "toss" {
        "toss_direct"
    } else {
        "inicis"
    }
}

fn issuing_at(gateway: &str) -> Shop {
    let shop = shop_in_april();
    shop.redeploy(Shop::build().set("cash_receipts.route", route(gateway)));
    shop
}

fn with_number() -> Value {
    json!({ "cash_receipt": { "purpose": "personal", "number": RECEIPT_NUMBER } })
}

impl Shop {
    fn transfer(&self, products: &str, more: Value) -> Value {
        self.buy_with(products, with(&json!({ "method": "transfer" }), more))
    }

    fn pay_in_cash(&self, products: &str, more: Value) -> Value {
        let order = self.try_order(products, more).ok();
        let paid = json!({ "amount": order["amount"], "method": "cash", "reference": order["id"], "reason": "데스크" });
        let order = self.on_order(&order, "offline-payment", paid).ok();
        self.settle();
        order
    }

    /// Such as `issued 100000`.
    fn receipts(&self, order: &Value) -> Vec<String> {
        let all = self
            .api
            .list(&format!("/v1/orders/{}/cash-receipts", id(order)));
        let show = |receipt: &Value| format!("{} {}", text(&receipt["status"]), receipt["amount"]);
        all.iter().map(show).collect()
    }

    /// Long enough for Toss to complete one issue or cancel.
    fn wait_for_the_tax_office(&self) {
        self.pass(minutes(11));
        self.pass(hours(37));
        self.pass(minutes(11));
    }

    fn causes(&self) -> Value {
        each(&self.incidents(), "cause")
    }
}
