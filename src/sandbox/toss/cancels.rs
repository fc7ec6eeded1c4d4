//! Cancels, by API and in the console.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::payments::{self, Payment, Status};
use super::{input, invalid, refusal, stamp, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::{ConsoleCancel, misuse};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id};

pub(super) struct Cancel {
    pub key: String,
    pub amount: i64,
    pub tax_free: i64,
    pub status: &'static str,
    pub at: DateTime<Utc>,
    reason: String,
    balance_after: i64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Request {
    cancel_reason: String,
    cancel_amount: Option<i64>,
    tax_free_amount: Option<i64>,
    refundable_amount: Option<i64>,
    refund_receive_account: Option<RefundAccount>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RefundAccount {
    bank: String,
    account_number: String,
    holder_name: String,
}

#[derive(Deserialize)]
#[serde(tag = "status", rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Finish {
    Succeeded,
    Failed,
}

impl Cancel {
    pub(super) fn json(&self) -> Value {
        json!({
            "transactionKey": self.key, "cancelAmount": self.amount, "taxFreeAmount": self.tax_free, "cancelReason": self.reason,
            "canceledAt": stamp(self.at), "refundableAmount": self.balance_after, "cancelStatus": self.status,
        })
    }
}

pub(super) fn by_api(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Request = input(call)?;
    let payment = payments::find(world, &call.id)?;
    let digits = |text: &str, most| {
        (1..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    match &request.refund_receive_account {
        _ if request.cancel_reason.chars().count() > 200 => {
            return Err(invalid("취소 사유가 너무 깁니다."));
        }
        None if payment.account.is_some() && payment.status != Status::WaitingForDeposit => {
            return Err(refusal(
                400,
                "INVALID_REFUND_ACCOUNT_INFO",
                "환불 계좌가 필요합니다.",
            ));
        }
        Some(account)
            if !digits(&account.bank, 3)
                || !digits(&account.account_number, 20)
                || account.holder_name.is_empty() =>
        {
            return Err(refusal(
                400,
                "INVALID_REFUND_ACCOUNT_NUMBER",
                "잘못된 환불 계좌입니다.",
            ));
        }
        _ => {}
    }
    let status = match call.effect {
        Some(Effect::Decline) => {
            return Err(refusal(
                403,
                "EXCEED_MAX_REFUND_DUE",
                "환불 가능한 기간이 지났습니다.",
            ));
        }
        Some(Effect::CancelRequested) => "IN_PROGRESS",
        Some(Effect::CancelFailed) => "ABORTED",
        _ => "DONE",
    };
    cancel(world, &call.id, request, status)
}

pub(super) fn in_console(world: &mut World, id: &str, form: ConsoleCancel) -> Result<Value, Reply> {
    let request = Request {
        cancel_reason: form.reason.unwrap_or_else(|| "관리자 취소".to_owned()),
        cancel_amount: form.amount,
        tax_free_amount: form.tax_free_amount,
        ..Request::default()
    };
    cancel(
        world,
        id,
        request,
        if form.pending { "IN_PROGRESS" } else { "DONE" },
    )
}

/// Ends a cancel that is in progress, or a virtual account's transfer. Neither raises a webhook
/// that names its order.
pub(super) fn finish(world: &mut World, id: &str, end: Finish) -> Result<Value, Reply> {
    let payment = payments::find(world, id)?;
    let (status, refund_status) = match end {
        Finish::Succeeded => ("DONE", "COMPLETED"),
        Finish::Failed => ("ABORTED", "FAILED"),
    };
    match (
        payment
            .cancels
            .iter_mut()
            .find(|cancel| cancel.status == "IN_PROGRESS"),
        &mut payment.account,
    ) {
        (Some(cancel), _) => cancel.status = status,
        (None, Some(account)) if ["PENDING", "FAILED"].contains(&account.refund_status) => {
            account.refund_status = refund_status
        }
        _ => return Err(misuse("no cancel of this payment is under way")),
    }
    follow_cancels(payment);
    Ok(json!({}))
}

fn cancel(
    world: &mut World,
    id: &str,
    request: Request,
    status: &'static str,
) -> Result<Value, Reply> {
    let (at, silent) = (world.now(), world.toss.settings.silent_refunds);
    let payment = payments::find(world, id)?;
    let (amount, tax_free) = check(payment, &request)?;
    let (key, balance_after) = (random_id("txrd"), payment.left().0 - amount);
    payment.last_transaction_key = Some(key.clone());
    payment.cancels.push(Cancel {
        key,
        amount,
        tax_free,
        status,
        at,
        reason: request.cancel_reason,
        balance_after,
    });
    if let Some(account) = payment
        .account
        .as_mut()
        .filter(|_| payment.status != Status::WaitingForDeposit)
    {
        (account.refund_status, account.hides_refund) = ("PENDING", silent);
    }
    follow_cancels(payment);
    let (key, reply) = (payment.key.clone(), payment.json());
    webhooks::raise(world, &key);
    Ok(reply)
}

/// `CANCELED` is for a payment that went back in one go.
fn follow_cancels(payment: &mut Payment) {
    match payment
        .cancels
        .iter()
        .find(|cancel| cancel.status == "DONE")
    {
        Some(first) if first.amount == payment.total => payment.status = Status::Canceled,
        Some(_) => payment.status = Status::PartialCanceled,
        None => {}
    }
}

/// The amount to cancel, and its tax-free part.
fn check(payment: &Payment, request: &Request) -> Result<(i64, i64), Reply> {
    let (left, tax_free_left) = payment.left();
    let amount = request.cancel_amount.unwrap_or(left);
    let tax_free = request
        .tax_free_amount
        .unwrap_or(if request.cancel_amount.is_none() {
            tax_free_left
        } else {
            0
        });
    Err(if payment.status == Status::Canceled {
        refusal(400, "ALREADY_CANCELED_PAYMENT", "이미 취소된 결제입니다.")
    } else if request
        .refundable_amount
        .is_some_and(|expected| expected != left)
    {
        refusal(
            400,
            "NOT_MATCHES_REFUNDABLE_AMOUNT",
            "잔액이 일치하지 않습니다.",
        )
    } else if left == 0 || amount > left {
        refusal(403, "NOT_CANCELABLE_AMOUNT", "취소할 수 없는 금액입니다.")
    } else if payment.status == Status::WaitingForDeposit && amount < left {
        refusal(
            403,
            "NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT",
            "입금 전에는 부분 취소할 수 없습니다.",
        )
    } else if amount <= 0
        || !(0..=amount.min(tax_free_left)).contains(&tax_free)
        || amount - tax_free > left - tax_free_left
    {
        invalid("취소 금액이나 면세 금액이 잘못되었습니다.")
    } else {
        return Ok((amount, tax_free));
    })
}
