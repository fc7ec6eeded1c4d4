//! Payments, inquiries and cancels.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{envelope, input, refusal};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::ConsoleCancel;
use crate::sandbox::faults::Effect;
use crate::sandbox::outbox::Webhook;
use crate::sandbox::{World, random_id, with};

pub(super) struct Payment {
    pub imp_uid: String,
    pub merchant_uid: String,
    pub paid: bool,
    pub amount: i64,
    pub tax_free_left: i64,
    pub customer_uid: Option<String>,
    pub live: bool,
    pub at: DateTime<Utc>,
    /// As `cancel_history` shows them.
    pub cancels: Vec<Value>,
    pub notice_url: Option<String>,
}

#[derive(Deserialize)]
struct Cancel {
    imp_uid: String,
    amount: Option<i64>,
    tax_free: Option<i64>,
    checksum: Option<i64>,
    reason: Option<String>,
}

impl Payment {
    fn cancelled(&self) -> i64 {
        self.cancels
            .iter()
            .filter_map(|cancel| cancel.get("amount")?.as_i64())
            .sum()
    }

    pub(super) fn status(&self) -> &'static str {
        match self.paid {
            false => "failed",
            true if self.cancelled() == self.amount => "cancelled",
            true => "paid",
        }
    }

    pub(super) fn json(&self) -> Value {
        let always = json!({
            "imp_uid": self.imp_uid,
            "merchant_uid": self.merchant_uid,
            "status": self.status(),
            "sandbox": !self.live,
            "amount": self.amount,
            "cancel_amount": self.cancelled(),
            "currency": "KRW",
            "pay_method": "card",
            "paid_at": if self.paid { self.at.timestamp() } else { 0 },
            "cancel_history": self.cancels,
        });
        with(
            always,
            json!({
                "customer_uid": self.customer_uid,
                "fail_reason": (!self.paid).then_some("한도 초과"),
                "receipt_url": self.paid.then(|| format!("https://receipts.invalid/{}", self.imp_uid)),
            }),
        )
    }
}

fn shown(payment: Option<&Payment>) -> Result<Value, Reply> {
    payment
        .map(Payment::json)
        .map(envelope)
        .ok_or_else(|| refusal(404, "존재하지 않는 결제정보입니다."))
}

fn search(world: &World, call: &Call, wanted: fn(&Payment) -> bool) -> Result<Value, Reply> {
    let mut matching = world
        .portone_v1
        .payments
        .iter()
        .filter(|payment| payment.merchant_uid == call.id && wanted(payment));
    let oldest_first = call
        .query
        .get("sorting")
        .is_some_and(|sorting| !sorting.starts_with('-'));
    shown(if oldest_first {
        matching.next()
    } else {
        matching.next_back()
    })
}

pub(super) fn by_order(world: &mut World, call: &Call) -> Result<Value, Reply> {
    search(world, call, |_| true)
}

pub(super) fn paid_by_order(world: &mut World, call: &Call) -> Result<Value, Reply> {
    search(world, call, |payment| payment.status() == "paid")
}

pub(super) fn by_uid(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let with_tests = call
        .query
        .get("include_sandbox")
        .is_some_and(|value| value == "true");
    shown(
        world
            .portone_v1
            .payments
            .iter()
            .rfind(|payment| payment.imp_uid == call.id && (payment.live || with_tests)),
    )
}

/// By the time of their last change.
pub(super) fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let window = call.param("from").unwrap_or(0)..=call.param("to").unwrap_or(i64::MAX);
    let changed_at = |payment: &Payment| {
        payment
            .cancels
            .last()
            .and_then(|cancel| cancel.get("cancelled_at")?.as_i64())
            .unwrap_or(payment.at.timestamp())
    };
    let wanted = |payment: &&Payment| {
        window.contains(&changed_at(payment))
            && ["all", payment.status()].contains(&call.id.as_str())
    };
    let all: Vec<_> = world.portone_v1.payments.iter().filter(wanted).collect();
    let page = call.param("page").unwrap_or(1_usize).max(1);
    let limit = call.param("limit").unwrap_or(20).clamp(1, 1_000);
    let list: Vec<_> = all
        .chunks(limit)
        .nth(page - 1)
        .unwrap_or_default()
        .iter()
        .map(|payment| payment.json())
        .collect();
    if list.is_empty() && page > 1 {
        return Err(refusal(400, "마지막 페이지를 지났습니다."));
    }
    let next = if page * limit < all.len() {
        page + 1
    } else {
        0
    };
    Ok(envelope(
        json!({ "total": all.len(), "previous": page - 1, "next": next, "list": list }),
    ))
}

/// It raises no webhook.
pub(super) fn cancel_by_api(world: &mut World, call: &Call) -> Result<Value, Reply> {
    if call.effect == Some(Effect::Decline) {
        return Err(refusal(200, "PG사가 취소를 거절했습니다."));
    }
    let at = cancel(world, input(call)?)?;
    shown(world.portone_v1.payments.get(at))
}

/// `id` is an `imp_uid`, or an order id for its latest payment.
pub(super) fn cancel_in_console(
    world: &mut World,
    id: &str,
    form: ConsoleCancel,
) -> Result<Value, Reply> {
    let latest = world
        .portone_v1
        .payments
        .iter()
        .rfind(|payment| payment.merchant_uid == id);
    let imp_uid = latest.map_or(id, |payment| &payment.imp_uid).to_owned();
    let at = cancel(
        world,
        Cancel {
            imp_uid,
            amount: form.amount,
            tax_free: form.tax_free_amount,
            checksum: None,
            reason: form.reason,
        },
    )?;
    if let Some(payment) = world.portone_v1.payments.get(at) {
        world.send(webhook(world, payment, "cancelled"));
    }
    Ok(json!({}))
}

/// Gives the payment's place in the list.
fn cancel(world: &mut World, request: Cancel) -> Result<usize, Reply> {
    let now = world.now().timestamp();
    let mut payments = world.portone_v1.payments.iter_mut().enumerate();
    let found = payments
        .rfind(|(_, payment)| payment.imp_uid == request.imp_uid && payment.status() == "paid");
    let (at, payment) = found.ok_or_else(|| refusal(200, "취소할 결제건이 존재하지 않습니다."))?;
    let left = payment.amount - payment.cancelled();
    let amount = request.amount.filter(|&amount| amount != 0).unwrap_or(left);
    let tax_free = request.tax_free.unwrap_or(if amount == left {
        payment.tax_free_left
    } else {
        0
    });
    let fits = (1..=left).contains(&amount)
        && (0..=payment.tax_free_left).contains(&tax_free)
        && amount - tax_free <= left - payment.tax_free_left;
    if !fits || request.checksum.is_some_and(|expected| expected != left) {
        return Err(refusal(200, "취소 가능 잔액이 맞지 않습니다."));
    }
    payment.tax_free_left -= tax_free;
    payment.cancels.push(json!({
        "cancellation_id": random_id("cancel"),
        "pg_tid": random_id("pg"),
        "amount": amount,
        "cancelled_at": now,
        "reason": request.reason.unwrap_or_else(|| "관리자 취소".to_owned()),
    }));
    Ok(at)
}

/// A payment's as JSON, and a cancel's as a form, so that both kinds are met.
pub(super) fn webhook(world: &World, payment: &Payment, status: &str) -> Webhook {
    let fields = [
        ("imp_uid", payment.imp_uid.as_str()),
        ("merchant_uid", &payment.merchant_uid),
        ("status", status),
    ];
    let (content_type, body) = match status {
        "paid" => (
            "application/json",
            fields.into_iter().collect::<Value>().to_string(),
        ),
        _ => (
            "application/x-www-form-urlencoded",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .finish(),
        ),
    };
    Webhook {
        order_id: payment.merchant_uid.clone(),
        event: status.to_owned(),
        url: payment
            .notice_url
            .clone()
            .unwrap_or_else(|| format!("{}/webhooks/portone-v1", world.service_url)),
        content_type,
        body,
        retry_minutes: &[],
        sign: |_, _| Vec::new(),
    }
}
