//! What the browser SDK needs: `TossPayments(clientKey).payment({customerKey}).requestPayment(request)`,
//! or `requestBillingAuth(request)` for a card.

use chrono::SubsecRound;
use serde_json::{Value, json};

use super::Toss;
use crate::domain::calendar::in_seoul;
use crate::domain::payment::Method;
use crate::gateways::Sale;
use crate::gateways::transport::without_nulls;

impl Toss {
    pub(super) fn browser_request(&self, sale: &Sale<'_>) -> Value {
        let (method, wallet) = match sale.method.unwrap_or(Method::Card) {
            Method::Transfer => ("TRANSFER", None),
            Method::VirtualAccount => ("VIRTUAL_ACCOUNT", None),
            other => ("CARD", other.wallet_code()),
        };
        let account_due = sale
            .expires_at
            .filter(|_| sale.method == Some(Method::VirtualAccount));
        let buyer = &sale.buyer;
        let email = buyer.email.as_ref().filter(|email| email.len() <= 100);
        if sale.recurring {
            let request =
                json!({ "method": "CARD", "customerName": buyer.name, "customerEmail": email });
            return without_nulls(
                json!({ "clientKey": self.client_key, "customerKey": buyer.alias, "request": request }),
            );
        }
        without_nulls(json!({
            "clientKey": self.client_key,
            "customerKey": buyer.alias,
            "request": {
                "method": method,
                "amount": { "currency": sale.amount.currency(), "value": sale.amount.minor() },
                "taxFreeAmount": (sale.tax_free_amount > 0).then_some(sale.tax_free_amount),
                "orderId": sale.order_id,
                "orderName": sale.name,
                "customerName": buyer.name,
                "customerEmail": email,
                "customerMobilePhone": buyer.phone,
                "card": wallet.map(|wallet| json!({ "flowMode": "DIRECT", "easyPay": wallet })),
                "virtualAccount": account_due.map(|due| json!({ "dueDate": in_seoul(due).trunc_subsecs(0) })),
            },
        }))
    }
}
