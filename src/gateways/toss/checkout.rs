//! What the browser SDK needs, for one of three calls on `TossPayments(clientKey)`:
//!
//! - `.payment({customerKey}).requestPayment(request)`, the old window;
//! - `.widgets({customerKey})`, with `setAmount(amount)` and then `requestPayment(request)`;
//! - `.payment({customerKey}).requestBillingAuth(request)`, for a card.

use chrono::SubsecRound;
use serde_json::{Value, json};

use super::{MAX_EMAIL_BYTES, ORDER_NAME, Toss};
use crate::domain::calendar::in_seoul;
use crate::domain::installments::Installments;
use crate::domain::payment::Method;
use crate::domain::tax::Tax;
use crate::gateways::Sale;
use crate::gateways::transport::without_nulls;

impl Toss {
    pub(super) fn browser_request(&self, sale: &Sale<'_>) -> Value {
        let buyer = &sale.buyer;
        let email = buyer.email(|email| email.len() <= MAX_EMAIL_BYTES);
        let amount = json!({ "currency": sale.amount.currency(), "value": sale.amount.minor() });
        let in_window = |field: Value| Some(field).filter(|_| !self.is_widget);
        let request = if sale.every_months.is_some() {
            json!({ "method": "CARD", "customerName": buyer.name(), "customerEmail": email })
        } else {
            let method = match sale.method {
                Method::Transfer => "TRANSFER",
                Method::VirtualAccount => "VIRTUAL_ACCOUNT",
                _ => "CARD",
            };
            let says_tax_free = self.tax == Some(Tax::Mixed) || sale.tax_free_amount > 0;
            let account = sale
                .account_due()
                .map(|due| json!({ "dueDate": in_seoul(due).trunc_subsecs(0) }));
            json!({
                "method": in_window(json!(method)),
                "amount": in_window(amount.clone()),
                "taxFreeAmount": says_tax_free.then_some(sale.tax_free_amount),
                "orderId": sale.order_id,
                "orderName": ORDER_NAME.name_of(sale),
                "customerName": buyer.name(),
                "customerEmail": email,
                "customerMobilePhone": buyer.phone(),
                "card": (self.is_widget || method == "CARD").then(|| self.card_options(sale)),
                "virtualAccount": account.and_then(in_window),
            })
        };
        without_nulls(json!({
            "clientKey": self.client_key,
            "customerKey": buyer.alias,
            "amount": self.is_widget.then_some(amount),
            "request": request,
        }))
    }

    /// Null if there are none. The widget's console chooses its wallets and instalments.
    fn card_options(&self, sale: &Sale<'_>) -> Value {
        let wallet = sale.method.wallet_code().filter(|_| !self.is_widget);
        // A wallet's own window does not show the months.
        let plan = sale.plan().filter(|_| !self.is_widget && wallet.is_none());
        let options = without_nulls(json!({
            "flowMode": wallet.map(|_| "DIRECT"),
            "easyPay": wallet,
            "cardInstallmentPlan": plan.and_then(Installments::fixed),
            "maxCardInstallmentPlan": plan.filter(|plan| plan.fixed().is_none()).map(Installments::months),
            "appScheme": sale.app_url(),
        }));
        if options == json!({}) {
            Value::Null
        } else {
            options
        }
    }
}
