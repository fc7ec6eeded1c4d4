//! The argument of the browser SDK's `requestPayment` or `requestIssueBillingKey`.

use serde_json::{Value, json};

use super::{PortOne, without_nulls};
use crate::domain::payment::Method;
use crate::gateways::Sale;

impl PortOne {
    pub(super) fn browser_request(&self, sale: &Sale<'_>) -> Value {
        let on_route = self
            .channels
            .iter()
            .find(|channel| Some(channel.name.as_str()) == sale.route);
        let channel_key = on_route
            .or(self.channels.first())
            .map(|channel| &channel.key);
        let buyer = &sale.buyer;
        let customer = json!({
            "customerId": buyer.id, "fullName": buyer.name, "phoneNumber": buyer.phone, "email": buyer.email,
        });
        let wallet = sale.method.and_then(Method::wallet_code);
        let pay_method = match sale.method {
            Some(Method::Transfer) => "TRANSFER",
            Some(Method::VirtualAccount) => "VIRTUAL_ACCOUNT",
            _ if wallet.is_some() => "EASY_PAY",
            _ => "CARD",
        };
        let easy_pay = wallet.map(|wallet| json!({ "easyPayProvider": wallet }));
        without_nulls(if sale.recurring {
            json!({
                "storeId": self.store_id,
                "channelKey": channel_key,
                "billingKeyMethod": pay_method,
                "easyPay": easy_pay,
                "issueId": sale.order_id,
                "issueName": sale.name,
                "displayAmount": Some(sale.amount.minor()).filter(|&amount| amount > 0),
                "currency": sale.amount.currency(),
                "customer": customer,
            })
        } else {
            let account_due = sale
                .expires_at
                .filter(|_| sale.method == Some(Method::VirtualAccount));
            json!({
                "storeId": self.store_id,
                "channelKey": channel_key,
                "paymentId": sale.order_id,
                "orderName": sale.name,
                "totalAmount": sale.amount.minor(),
                "taxFreeAmount": (sale.tax_free_amount > 0).then_some(sale.tax_free_amount),
                "currency": sale.amount.currency(),
                "payMethod": pay_method,
                "easyPay": easy_pay,
                "virtualAccount": account_due.map(|due| json!({ "accountExpiry": { "dueDate": due } })),
                "customer": customer,
                "noticeUrls": [self.notice_url],
            })
        })
    }
}
