//! Cash receipts that are asked for by API. An issue or a cancel ends 36 hours later. A repeated
//! `orderId` is issued again, and none shows on a payment, which are the harder readings.

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{input, invalid, local, refusal, stamp};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id};

const ENDS_AFTER: TimeDelta = TimeDelta::hours(36);

/// An issue or a cancel.
#[derive(Clone)]
pub(super) struct Entry {
    key: String,
    request: Request,
    /// The key of the issue that it cancels.
    cancels: Option<String>,
    issue_number: String,
    at: DateTime<Utc>,
    fails: bool,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Request {
    amount: i64,
    #[serde(default)]
    tax_free_amount: i64,
    order_id: String,
    order_name: String,
    #[serde(rename = "type")]
    kind: String,
    customer_identity_number: String,
}

impl Entry {
    pub(super) fn json(&self, now: DateTime<Utc>) -> Value {
        let (request, has_ended) = (&self.request, self.at + ENDS_AFTER <= now);
        json!({
            "receiptKey": self.key, "orderId": request.order_id, "orderName": request.order_name, "type": request.kind,
            "issueNumber": self.issue_number, "receiptUrl": format!("https://receipts.invalid/{}", self.key), "businessNumber": "0000000000",
            "transactionType": if self.cancels.is_some() { "CANCEL" } else { "CONFIRM" },
            "amount": request.amount, "taxFreeAmount": request.tax_free_amount,
            "issueStatus": match (has_ended, self.fails) {
                (false, _) => "IN_PROGRESS",
                (true, false) => "COMPLETED",
                (true, true) => "FAILED",
            },
            "failure": (has_ended && self.fails).then(|| json!({ "code": "NTS_REJECTED", "message": "국세청에서 거절했습니다." })),
            "customerIdentityNumber": request.customer_identity_number, "requestedAt": stamp(self.at),
        })
    }
}

fn add(world: &mut World, call: &Call, request: Request, cancels: Option<String>) -> Value {
    let entry = Entry {
        key: random_id("receipt"),
        request,
        cancels,
        issue_number: format!("{:09}", world.toss.receipts.len() + 1),
        at: world.now(),
        fails: call.effect == Some(Effect::Decline),
    };
    let shown = entry.json(world.now());
    world.toss.receipts.push(entry);
    shown
}

pub(super) fn issue(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Request = input(call)?;
    let number = &request.customer_identity_number;
    let is_sound = request.amount > 0
        && (0..=request.amount).contains(&request.tax_free_amount)
        && (6..=64).contains(&request.order_id.len())
        && request.order_name.chars().count() <= 100
        && ["소득공제", "지출증빙"].contains(&request.kind.as_str())
        && (1..=30).contains(&number.len())
        && number.bytes().all(|byte| byte.is_ascii_digit());
    if !is_sound {
        return Err(invalid("잘못된 요청입니다."));
    }
    Ok(add(world, call, request, None))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cancel {
    amount: Option<i64>,
}

pub(super) fn cancel(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let entries = || world.toss.receipts.iter().filter(|entry| !entry.fails);
    let issued = entries().find(|entry| entry.key == call.id && entry.cancels.is_none());
    let mut request = (issued.map(|entry| entry.request.clone()))
        .ok_or_else(|| refusal(404, "NOT_FOUND_CASH_RECEIPT", "현금영수증이 없습니다."))?;
    let earlier = entries().filter(|entry| entry.cancels.as_ref() == Some(&call.id));
    let left = request.amount - earlier.map(|entry| entry.request.amount).sum::<i64>();
    request.amount = input::<Cancel>(call)?.amount.unwrap_or(left);
    request.tax_free_amount = request.tax_free_amount.min(request.amount);
    if !(1..=left).contains(&request.amount) {
        return Err(invalid("취소할 수 없는 금액입니다."));
    }
    Ok(add(world, call, request, Some(call.id.clone())))
}

pub(super) fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let day: NaiveDate = call
        .param("requestDate")
        .ok_or_else(|| invalid("requestDate가 필요합니다."))?;
    let (after, limit) = (
        call.param("cursor").unwrap_or(0),
        call.param("limit").unwrap_or(100),
    );
    let mut rest = (1_usize..)
        .zip(&world.toss.receipts)
        .filter(|(cursor, entry)| after < *cursor && local(entry.at).date() == day);
    let page: Vec<_> = rest.by_ref().take(limit).collect();
    Ok(json!({
        "hasNext": rest.next().is_some(),
        "lastCursor": page.last().map(|(cursor, _)| cursor),
        "data": page.iter().map(|(_, entry)| entry.json(world.now())).collect::<Value>(),
    }))
}
