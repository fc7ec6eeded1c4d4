//! What a buyer and their bank do.

use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api_keys::KeyPair;
use super::limits::{self, FIXED_MONTHS, MAX_MONTHS};
use super::payments::{self, Account, Payment, Status};
use super::{invalid, webhooks};
use crate::sandbox::calls::Reply;
use crate::sandbox::control::{misuse, read};
use crate::sandbox::rules::number;
use crate::sandbox::{World, with};

/// An order's `checkout`, for the old window or the widget. Like a real buyer, a test may edit any
/// of it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checkout {
    request: Request,
    /// The argument of the widget's `setAmount`.
    amount: Option<Amount>,
    /// What the buyer picks in the widget.
    method: Option<String>,
    installment_month: Option<i64>,
}

/// The argument of `requestPayment`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: Option<String>,
    amount: Option<Amount>,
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
    due_date: Option<NaiveDateTime>,
    valid_hours: Option<u16>,
}

impl AccountRequest {
    fn deadline(self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        match self.due_date {
            Some(in_seoul) => in_seoul.and_utc().checked_sub_signed(TimeDelta::hours(9)),
            None => Some(now + TimeDelta::hours(self.valid_hours?.into())),
        }
    }
}

/// Gives what the redirect to `successUrl` would carry. No money moves.
pub(in crate::sandbox) fn authenticate(
    world: &mut World,
    _: &str,
    body: Value,
) -> Result<Value, Reply> {
    limits::check_payment(world, &body)?;
    let (checkout, key_pair) = (read::<Checkout>(&body)?, KeyPair::of_checkout(&body));
    let request = checkout.request;
    let (amount, method) = match key_pair {
        KeyPair::Widget => (checkout.amount, checkout.method.or(Some("CARD".to_owned()))),
        KeyPair::Api => (request.amount, request.method),
    };
    let (Amount { value: total }, method) = amount
        .zip(method)
        .ok_or_else(|| misuse("`request.amount` and `request.method` are required"))?;
    let installment_months = chosen_months(&body, &method, checkout.installment_month)?;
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
    let method = match method.as_str() {
        "CARD" if wallet.is_some() => "간편결제",
        "CARD" => "카드",
        "TRANSFER" => "계좌이체",
        "VIRTUAL_ACCOUNT" => "가상계좌",
        "MOBILE_PHONE" => "휴대폰",
        other => return Err(misuse(format!("the sandbox has no `method` {other}"))),
    };
    let asked = request
        .virtual_account
        .and_then(|account| account.deadline(world.now()));
    let account = (method == "가상계좌").then(|| Account {
        number: rand::random_range(10_u64.pow(13)..10_u64.pow(14)).to_string(),
        due_at: asked.unwrap_or(world.now() + TimeDelta::days(7)),
        refund_status: "NONE",
        hides_refund: false,
    });
    let payment = Payment {
        name: request.order_name,
        tax_free: world
            .toss
            .settings
            .tax
            .tax_free(total, request.tax_free_amount),
        installment_months,
        key_pair,
        method,
        wallet,
        account,
        ..Payment::new(world, &request.order_id, total)
    };
    let redirect =
        json!({ "paymentKey": payment.key, "orderId": payment.order_id, "amount": total });
    world.toss.payments.push(payment);
    let payment_type = (key_pair == KeyPair::Widget).then_some("NORMAL");
    Ok(with(redirect, json!({ "paymentType": payment_type })))
}

/// The months that the buyer pays in. A request that sets no bound offers all of Toss's plans.
fn chosen_months(checkout: &Value, method: &str, choice: Option<i64>) -> Result<i64, Reply> {
    let fixed = number(checkout, FIXED_MONTHS);
    let Some(months) = choice else {
        return Ok(fixed.unwrap_or(0));
    };
    let is_offered = limits::is_plan(months)
        && (months == 0 || method == "CARD")
        && fixed.is_none_or(|fixed| months == fixed)
        && number(checkout, MAX_MONTHS).is_none_or(|longest| months <= longest);
    is_offered
        .then_some(months)
        .ok_or_else(|| invalid("`installmentMonth` is not among the months offered"))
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
