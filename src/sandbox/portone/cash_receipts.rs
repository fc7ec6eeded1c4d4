//! Cash receipts for money that was taken outside PortOne. A `paymentId` serves once, even after a
//! cancel, which is the harder reading.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{MERCHANT_ID, STORE_ID, channels, input, invalid, pg_refusal, refusal};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, with};

pub(super) struct Receipt {
    request: Request,
    channel: Value,
    issue_number: String,
    issued_at: String,
    cancelled_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    payment_id: String,
    channel_key: String,
    #[serde(rename = "type")]
    kind: String,
    order_name: String,
    currency: String,
    amount: Amount,
    customer: Customer,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Amount {
    total: i64,
    #[serde(default)]
    tax_free: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Customer {
    identity_number: String,
}

impl Receipt {
    fn url(&self) -> String {
        format!("https://receipts.invalid/{}", self.issue_number)
    }

    fn json(&self) -> Value {
        let request = &self.request;
        let issued = json!({
            "status": "ISSUED", "merchantId": MERCHANT_ID, "storeId": STORE_ID, "paymentId": request.payment_id, "channel": self.channel,
            "amount": request.amount.total, "taxFreeAmount": request.amount.tax_free, "currency": request.currency, "orderName": request.order_name,
            "isManual": true, "type": request.kind, "issueNumber": self.issue_number, "url": self.url(), "issuedAt": self.issued_at,
        });
        match &self.cancelled_at {
            Some(at) => with(issued, json!({ "status": "CANCELLED", "cancelledAt": at })),
            None => issued,
        }
    }

    /// With the number, which PortOne's own answers leave out.
    pub(super) fn in_full(&self) -> Value {
        with(
            self.json(),
            json!({ "identityNumber": self.request.customer.identity_number }),
        )
    }
}

pub(super) fn issue(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Request = input(call)?;
    let channel = channels::Channel::find(&request.channel_key, world.live)?.json();
    let Amount { total, tax_free } = request.amount;
    if total < 1
        || !(0..=total).contains(&tax_free)
        || !["PERSONAL", "CORPORATE"].contains(&request.kind.as_str())
    {
        return Err(invalid("`amount` or `type` is wrong"));
    }
    if find(world, &request.payment_id).is_ok() {
        return Err(refusal(409, "CASH_RECEIPT_ALREADY_ISSUED"));
    }
    if call.effect == Some(Effect::Decline) {
        let number = &request.customer.identity_number;
        return Err(pg_refusal(
            "7001",
            &format!("발급할 수 없는 번호입니다: {number}"),
        ));
    }
    let receipt = Receipt {
        request,
        channel,
        issue_number: format!("{:09}", world.portone.receipts.len() + 1),
        issued_at: world.stamp(),
        cancelled_at: None,
    };
    let summary = json!({ "issueNumber": receipt.issue_number, "url": receipt.url(), "pgReceiptId": random_id("receipt") });
    world.portone.receipts.push(receipt);
    Ok(json!({ "cashReceipt": summary }))
}

fn find<'a>(world: &'a mut World, payment_id: &str) -> Result<&'a mut Receipt, Reply> {
    let mut all = world.portone.receipts.iter_mut();
    let found = all.find(|receipt| receipt.request.payment_id == payment_id);
    found.ok_or_else(|| refusal(404, "CASH_RECEIPT_NOT_FOUND"))
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    Ok(find(world, &call.id)?.json())
}

pub(super) fn cancel(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let now = world.stamp();
    let receipt = find(world, &call.id)?;
    if receipt.cancelled_at.is_some() {
        return Err(refusal(404, "CASH_RECEIPT_NOT_ISSUED"));
    }
    if call.effect == Some(Effect::Decline) {
        return Err(pg_refusal("7002", "취소할 수 없는 현금영수증입니다."));
    }
    receipt.cancelled_at = Some(now.clone());
    Ok(json!({ "cancelledAmount": receipt.request.amount.total, "cancelledAt": now }))
}
