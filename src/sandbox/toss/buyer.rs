//! What a buyer and their bank do.

use chrono::{NaiveDateTime, TimeDelta};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payments::{self, Account, Payment, Status};
use super::webhooks;
use crate::sandbox::World;
use crate::sandbox::calls::Reply;
use crate::sandbox::control::misuse;

/// An order's `checkout`. Like a real buyer, a test may edit any of it.
#[derive(Deserialize)]
pub(in crate::sandbox) struct Checkout {
    request: Request,
}

/// The argument of `requestPayment`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    amount: Amount,
    #[serde(default)]
    tax_free_amount: i64,
    order_id: String,
    order_name: String,
    #[serde(default)]
    card: Value,
    virtual_account: Option<AccountRequest>,
}

#[derive(Deserialize)]
struct Amount {
    value: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccountRequest {
    due_date: NaiveDateTime,
}

/// Gives what the redirect to `successUrl` would carry. No money moves.
pub(in crate::sandbox) fn authenticate(
    world: &mut World,
    _: &str,
    Checkout { request }: Checkout,
) -> Result<Value, Reply> {
    let total = request.amount.value;
    if total <= 0 || !(0..=total).contains(&request.tax_free_amount) {
        return Err(misuse(
            "`amount.value` must be positive, and `taxFreeAmount` within it",
        ));
    }
    let wallet = match request.card.get("easyPay").and_then(Value::as_str) {
        None => None,
        Some("KAKAOPAY") => Some("카카오페이"),
        Some("NAVERPAY") => Some("네이버페이"),
        Some("TOSSPAY") => Some("토스페이"),
        Some(_) => Some("삼성페이"),
    };
    let method = match request.method.as_str() {
        "CARD" if wallet.is_some() => "간편결제",
        "CARD" => "카드",
        "TRANSFER" => "계좌이체",
        "VIRTUAL_ACCOUNT" => "가상계좌",
        "MOBILE_PHONE" => "휴대폰",
        other => return Err(misuse(format!("the sandbox has no `method` {other}"))),
    };
    let asked = request.virtual_account.and_then(|account| {
        account
            .due_date
            .and_utc()
            .checked_sub_signed(TimeDelta::hours(9))
    });
    let account = (method == "가상계좌").then(|| Account {
        number: rand::random_range(10_u64.pow(13)..10_u64.pow(14)).to_string(),
        due_at: asked.unwrap_or(world.now() + TimeDelta::days(7)),
        refund_status: "NONE",
    });
    let payment = Payment {
        name: request.order_name,
        tax_free: request.tax_free_amount,
        method,
        wallet,
        account,
        ..Payment::new(world, &request.order_id, total)
    };
    let redirect =
        json!({ "paymentKey": payment.key, "orderId": payment.order_id, "amount": total });
    world.toss.payments.push(payment);
    Ok(redirect)
}

pub(super) fn deposit(world: &mut World, id: &str, _: IgnoredAny) -> Result<Value, Reply> {
    let now = world.now();
    move_account(world, id, Status::WaitingForDeposit, |payment| {
        payment.approve(now)
    })
}

/// The payment keeps its `approvedAt`; whether Toss clears it is unconfirmed.
pub(super) fn reverse(world: &mut World, id: &str, _: IgnoredAny) -> Result<Value, Reply> {
    move_account(world, id, Status::Done, |payment| {
        payment.status = Status::WaitingForDeposit
    })
}

fn move_account(
    world: &mut World,
    id: &str,
    from: Status,
    change: impl FnOnce(&mut Payment),
) -> Result<Value, Reply> {
    let payment = payments::find(world, id)?;
    if payment.account.is_none() || payment.status != from {
        return Err(misuse(format!(
            "that needs a virtual account that is {}",
            json!(from)
        )));
    }
    change(payment);
    let key = payment.key.clone();
    webhooks::raise(world, &key);
    Ok(json!({}))
}

pub(super) fn ask_for_cash_receipt(
    world: &mut World,
    id: &str,
    _: IgnoredAny,
) -> Result<Value, Reply> {
    let payment = payments::find(world, id)?;
    payment.cash_receipt =
        Some(json!({ "type": "소득공제", "issueNumber": "000000000", "amount": payment.total }));
    Ok(json!({}))
}
