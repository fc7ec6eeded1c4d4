//! Cancels, by API and in the console.

use serde::Deserialize;
use serde_json::{Value, json};

use super::judge::{self, Cancelled};
use super::payments::{self, Payment, Stage};
use super::{input, invalid, pg_refusal, refusal, refuse_call, vat, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::{ConsoleCancel, misuse};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, with};

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Outcome {
    Requested,
    Succeeded,
    Failed,
}

pub(super) struct Cancellation {
    pub id: String,
    pub outcome: Outcome,
    pub amount: i64,
    pub tax_free: i64,
    pub at: String,
    reason: String,
    trigger: &'static str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    reason: Option<String>,
    amount: Option<i64>,
    tax_free_amount: Option<i64>,
    current_cancellable_amount: Option<i64>,
    refund_account: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finish {
    status: Outcome,
}

impl Cancellation {
    pub(super) fn json(&self) -> Value {
        let cancellation = json!({
            "status": self.outcome,
            "id": self.id,
            "totalAmount": self.amount,
            "taxFreeAmount": self.tax_free,
            "vatAmount": vat(self.amount, self.tax_free),
            "reason": self.reason,
            "requestedAt": self.at,
            "trigger": self.trigger,
        });
        with(
            cancellation,
            json!({ "cancelledAt": (self.outcome == Outcome::Succeeded).then_some(&self.at) }),
        )
    }
}

pub(super) fn by_api(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Request = input(call)?;
    if request.reason.is_none() {
        return Err(invalid("`reason` is required"));
    }
    let now = world.now();
    let payment = payments::find(world, &call.id)?;
    if payment.stage == Stage::Paid
        && payment.is_virtual_account()
        && request.refund_account.is_none()
    {
        return Err(invalid("a virtual account's cancel needs `refundAccount`"));
    }
    if payment.obeys_pg && payment.stage == Stage::Paid {
        let cancels = payment.cancellations.iter();
        let cancelled = Cancelled {
            pay_method: payment.pay_method().to_owned(),
            total: payment.total,
            earlier_cancels: cancels.filter(|it| it.outcome != Outcome::Failed).count(),
            paid_at: payment.decided_at.parse().unwrap_or(now),
        };
        judge::cancel(payment.channel.pg, &cancelled, &call.body, now).map_err(refuse_call)?;
    }
    let outcome = match call.effect {
        Some(Effect::Decline) => return Err(pg_refusal("8178", "취소 가능 금액 부족")),
        Some(Effect::CancelRequested) => Outcome::Requested,
        Some(Effect::CancelFailed) => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    cancel(world, &call.id, request, outcome, "API")
}

pub(super) fn in_console(world: &mut World, id: &str, form: ConsoleCancel) -> Result<Value, Reply> {
    let request = Request {
        reason: form.reason,
        amount: form.amount,
        tax_free_amount: form.tax_free_amount,
        current_cancellable_amount: None,
        refund_account: None,
    };
    let outcome = if form.pending {
        Outcome::Requested
    } else {
        Outcome::Succeeded
    };
    cancel(
        world,
        id,
        request,
        outcome,
        if form.chargeback {
            "CHARGEBACK"
        } else {
            "CONSOLE"
        },
    )
}

/// Ends a cancel that was answered `REQUESTED`, or a virtual account's transfer.
pub(super) fn finish(
    world: &mut World,
    id: &str,
    Finish { status }: Finish,
) -> Result<Value, Reply> {
    let payment = payments::find(world, id)?;
    if ["PENDING", "FAILED"]
        .map(Value::from)
        .iter()
        .any(|open| payment.method.get("refundStatus") == Some(open))
    {
        set_refund_status(
            payment,
            if status == Outcome::Succeeded {
                "COMPLETED"
            } else {
                "FAILED"
            },
        );
        return Ok(json!({}));
    }
    let waiting = payment
        .cancellations
        .iter_mut()
        .find(|cancel| cancel.outcome == Outcome::Requested);
    waiting
        .ok_or_else(|| misuse("no cancel of this payment is REQUESTED"))?
        .outcome = status;
    announce(world, id, status)?;
    Ok(json!({}))
}

fn cancel(
    world: &mut World,
    id: &str,
    request: Request,
    outcome: Outcome,
    trigger: &'static str,
) -> Result<Value, Reply> {
    let at = world.stamp();
    let payment = payments::find(world, id)?;
    let (amount, tax_free) = check(payment, &request)?;
    let reason = request.reason.unwrap_or_else(|| "관리자 취소".to_owned());
    let cancellation = Cancellation {
        id: random_id("cancel"),
        outcome,
        amount,
        tax_free,
        at,
        reason,
        trigger,
    };
    let reply = json!({ "cancellation": cancellation.json() });
    payment.cancellations.push(cancellation);
    if payment.is_virtual_account() && outcome == Outcome::Succeeded {
        set_refund_status(payment, "PENDING");
    }
    announce(world, id, outcome)?;
    Ok(reply)
}

fn set_refund_status(payment: &mut Payment, status: &str) {
    payment.method = with(payment.method.take(), json!({ "refundStatus": status }));
}

/// The amount to cancel, and its tax-free part.
fn check(payment: &Payment, request: &Request) -> Result<(i64, i64), Reply> {
    let (gone, tax_free_gone) = payment.cancelled(&[Outcome::Succeeded, Outcome::Requested]);
    let (left, tax_free_left) = (payment.total - gone, payment.tax_free - tax_free_gone);
    let amount = request.amount.unwrap_or(left);
    let tax_free = request
        .tax_free_amount
        .unwrap_or(if request.amount.is_none() {
            tax_free_left
        } else {
            0
        });
    let conflict = if payment.stage != Stage::Paid {
        "PAYMENT_NOT_PAID"
    } else if left == 0 {
        "PAYMENT_ALREADY_CANCELLED"
    } else if amount <= 0 || tax_free < 0 {
        return Err(invalid("`amount` must be positive"));
    } else if request
        .current_cancellable_amount
        .is_some_and(|expected| expected != left)
    {
        "CANCELLABLE_AMOUNT_CONSISTENCY_BROKEN"
    } else if amount > left {
        "CANCEL_AMOUNT_EXCEEDS_CANCELLABLE_AMOUNT"
    } else if tax_free > amount {
        "SUM_OF_PARTS_EXCEEDS_CANCEL_AMOUNT"
    } else if tax_free > tax_free_left {
        "CANCEL_TAX_FREE_AMOUNT_EXCEEDS_CANCELLABLE_TAX_FREE_AMOUNT"
    } else if amount - tax_free > left - tax_free_left {
        "CANCEL_TAX_AMOUNT_EXCEEDS_CANCELLABLE_TAX_AMOUNT"
    } else {
        return Ok((amount, tax_free));
    };
    Err(refusal(409, conflict))
}

/// A failed cancel has no event.
fn announce(world: &mut World, id: &str, outcome: Outcome) -> Result<(), Reply> {
    let payment = payments::find(world, id)?;
    let whole = payment.cancelled(&[Outcome::Succeeded]).0 == payment.total;
    match outcome {
        Outcome::Requested => webhooks::raise(world, id, "CancelPending"),
        Outcome::Succeeded => webhooks::raise(
            world,
            id,
            if whole {
                "Cancelled"
            } else {
                "PartialCancelled"
            },
        ),
        Outcome::Failed => {}
    }
    Ok(())
}
