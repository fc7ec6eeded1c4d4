//! What a buyer does, in place of the browser SDK, which cannot run offline.

use chrono::TimeDelta;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::channels::{Channel, DEFAULT_FOR_PAYMENTS};
use super::methods::Card;
use super::payments::{self, Payment, Stage};
use super::{STORE_ID, installments, judge, refusal, refuse_window, webhooks};
use crate::sandbox::World;
use crate::sandbox::calls::Reply;
use crate::sandbox::control::{misuse, read};

/// The argument of `requestPayment`, with some fields of the sandbox's own. Like a real buyer, a
/// test may edit any of it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    payment_id: String,
    total_amount: i64,
    #[serde(default)]
    tax_free_amount: i64,
    currency: Option<String>,
    order_name: Option<String>,
    store_id: Option<String>,
    pay_method: Option<String>,
    #[serde(default)]
    customer: Customer,
    #[serde(default)]
    notice_urls: Vec<String>,
    #[serde(default)]
    outcome: Outcome,
    pg_message: Option<String>,
    installment_month: Option<i64>,
    #[serde(default)]
    reported_as_card: bool,
}

/// Where the buyer is: the fields that a payment's and a key's request share.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Visit {
    /// Without it, no PG's rule applies.
    pub device: Option<Device>,
    channel_key: Option<String>,
    live: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Device {
    Pc,
    Phone,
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

impl Visit {
    pub(super) fn channel(&self, world: &World, default_key: &str) -> Result<Channel, Reply> {
        let key = self.channel_key.as_deref().unwrap_or(default_key);
        Channel::find(key, self.live.unwrap_or(world.live))
    }
}

/// Refuses a request that its PG's window would not open for.
pub(in crate::sandbox) fn check(world: &World, checkout: &Value) -> Result<(), Reply> {
    let visit: Visit = read(checkout)?;
    if visit.device.is_none() {
        return Ok(());
    }
    let channel = visit.channel(world, DEFAULT_FOR_PAYMENTS)?;
    judge::payment(&channel, checkout, world.now()).map_err(refuse_window)
}

pub(in crate::sandbox) fn pay(world: &mut World, _: &str, checkout: Value) -> Result<Value, Reply> {
    check(world, &checkout)?;
    let (visit, request): (Visit, Request) = (read(&checkout)?, read(&checkout)?);
    if request.total_amount <= 0 || !(0..=request.total_amount).contains(&request.tax_free_amount) {
        return Err(misuse(
            "`totalAmount` must be positive, and `taxFreeAmount` within it",
        ));
    }
    if payments::is_paid(world, &request.payment_id) {
        return Err(refusal(409, "ALREADY_PAID"));
    }
    let (channel, total) = (
        visit.channel(world, DEFAULT_FOR_PAYMENTS)?,
        request.total_amount,
    );
    let method = method(world, &channel, &request, &checkout)?;
    let mut payment = Payment::new(world, &request.payment_id, total, channel, method);
    payment.stage = match request.outcome {
        Outcome::Approve if payment.is_virtual_account() => Stage::AccountIssued,
        Outcome::Approve => Stage::Paid,
        Outcome::Decline => Stage::Failed,
        Outcome::Pending => Stage::Pending,
    };
    let payment = Payment {
        obeys_pg: visit.device.is_some(),
        tax_free: payment.channel.tax.tax_free(total, request.tax_free_amount),
        pg_message: request.pg_message.unwrap_or(payment.pg_message),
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

/// The payment's `method`.
fn method(
    world: &World,
    channel: &Channel,
    request: &Request,
    checkout: &Value,
) -> Result<Value, Reply> {
    let month = installments::chosen_month(channel.pg, checkout, request.installment_month)
        .map_err(refuse_window)?;
    Ok(match request.pay_method.as_deref() {
        None | Some("CARD") => Card::new(None).payment_method(month),
        Some("TRANSFER") => json!({ "type": "PaymentMethodTransfer", "bank": "SHINHAN" }),
        Some("MOBILE") => json!({ "type": "PaymentMethodMobile" }),
        Some("EASY_PAY") => {
            let wallet =
                (!request.reported_as_card).then(|| channel.pg.wallet(checkout).to_owned());
            Card::new(wallet).payment_method(month)
        }
        Some("VIRTUAL_ACCOUNT") => {
            let expired_at = judge::deposit_deadline(checkout, world.now())
                .unwrap_or(world.now() + TimeDelta::days(3));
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
    })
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
