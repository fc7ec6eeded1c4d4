//! What a buyer does, in place of the browser SDK, which cannot run offline.

use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payments::{self, Payment, Stage};
use super::{STORE_ID, channel, refusal, webhooks};
use crate::sandbox::World;
use crate::sandbox::calls::Reply;
use crate::sandbox::control::misuse;

/// The argument of `requestPayment`, with two fields of the sandbox's own. Like a real buyer, a
/// test may edit any of it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::sandbox) struct Request {
    payment_id: String,
    total_amount: i64,
    #[serde(default)]
    tax_free_amount: i64,
    currency: Option<String>,
    order_name: Option<String>,
    store_id: Option<String>,
    channel_key: Option<String>,
    pay_method: Option<String>,
    #[serde(default)]
    easy_pay: Value,
    #[serde(default)]
    virtual_account: Value,
    #[serde(default)]
    customer: Customer,
    #[serde(default)]
    notice_urls: Vec<String>,
    #[serde(default)]
    outcome: Outcome,
    live: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Customer {
    pub customer_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    #[default]
    Approve,
    Decline,
    Pending,
}

pub(in crate::sandbox) fn pay(
    world: &mut World,
    _: &str,
    request: Request,
) -> Result<Value, Reply> {
    if request.total_amount <= 0 || !(0..=request.total_amount).contains(&request.tax_free_amount) {
        return Err(misuse(
            "`totalAmount` must be positive, and `taxFreeAmount` within it",
        ));
    }
    if payments::is_paid(world, &request.payment_id) {
        return Err(refusal(409, "ALREADY_PAID"));
    }
    let channel = channel(
        request.channel_key.as_deref(),
        request.live.unwrap_or(world.live),
    )?;
    let mut payment = Payment::new(world, &request.payment_id, request.total_amount, channel);
    if let Some(method) = method(world, &request)? {
        payment.method = method;
    }
    payment.stage = match request.outcome {
        Outcome::Approve if payment.is_virtual_account() => Stage::AccountIssued,
        Outcome::Approve => Stage::Paid,
        Outcome::Decline => Stage::Failed,
        Outcome::Pending => Stage::Pending,
    };
    let payment = Payment {
        tax_free: request.tax_free_amount,
        currency: request.currency.map_or(payment.currency, |code| {
            code.trim_start_matches("CURRENCY_").to_owned()
        }),
        name: request.order_name.unwrap_or(payment.name),
        store_id: request.store_id.unwrap_or_else(|| STORE_ID.to_owned()),
        customer_id: request.customer.customer_id,
        notice_urls: request.notice_urls,
        ..payment
    };
    let result = json!({ "paymentId": payment.id, "txId": payment.transaction_id });
    payments::record(world, payment);
    Ok(result)
}

/// `None` for a card.
fn method(world: &World, request: &Request) -> Result<Option<Value>, Reply> {
    Ok(Some(match request.pay_method.as_deref() {
        None | Some("CARD") => return Ok(None),
        Some("TRANSFER") => json!({ "type": "PaymentMethodTransfer", "bank": "SHINHAN" }),
        Some("MOBILE") => json!({ "type": "PaymentMethodMobile" }),
        Some("EASY_PAY") => json!({
            "type": "PaymentMethodEasyPay",
            "provider": request.easy_pay.get("easyPayProvider").unwrap_or(&json!("KAKAOPAY")),
        }),
        Some("VIRTUAL_ACCOUNT") => {
            let asked = request
                .virtual_account
                .pointer("/accountExpiry/dueDate")
                .and_then(|due| due.as_str()?.parse().ok());
            let expired_at: DateTime<Utc> = asked.unwrap_or(world.now() + TimeDelta::days(3));
            json!({
                "type": "PaymentMethodVirtualAccount",
                "bank": "SHINHAN",
                "accountNumber": rand::random_range(10_u64.pow(13)..10_u64.pow(14)).to_string(),
                "remitteeName": "샌드박스",
                "issuedAt": world.stamp(),
                "expiredAt": expired_at,
            })
        }
        Some(other) => return Err(misuse(format!("the sandbox has no `payMethod` {other}"))),
    }))
}

pub(super) fn deposit(world: &mut World, id: &str, _: IgnoredAny) -> Result<Value, Reply> {
    let now = world.stamp();
    let payment = payments::find(world, id)?;
    if payment.stage != Stage::AccountIssued {
        return Err(refusal(409, "PAYMENT_NOT_WAITING_FOR_DEPOSIT"));
    }
    (payment.stage, payment.decided_at) = (Stage::Paid, now);
    webhooks::raise(world, id, "Paid");
    Ok(json!({}))
}

pub(super) fn dispute(world: &mut World, id: &str, _: IgnoredAny) -> Result<Value, Reply> {
    let dispute =
        json!({ "status": "UNRESOLVED", "reason": "본인 거래 아님", "createdAt": world.stamp() });
    payments::find(world, id)?.disputes.push(dispute);
    webhooks::raise(world, id, "DisputeCreated");
    Ok(json!({}))
}

pub(super) fn ask_for_cash_receipt(
    world: &mut World,
    id: &str,
    _: IgnoredAny,
) -> Result<Value, Reply> {
    let now = world.stamp();
    let payment = payments::find(world, id)?;
    payment.cash_receipt = Some(
        json!({ "status": "ISSUED", "issueNumber": "000000000", "totalAmount": payment.total, "currency": payment.currency, "issuedAt": now }),
    );
    Ok(json!({}))
}
