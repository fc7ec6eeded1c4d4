//! Schedules: each is one charge at a later time.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::{self, Charge};
use super::list::Query;
use super::{MERCHANT_ID, STORE_ID, input, invalid, judge, payments, refusal, refuse_call};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::{World, random_id, with};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Status {
    Scheduled,
    Succeeded,
    Failed,
    Revoked,
}

pub(in crate::sandbox) struct Schedule {
    id: String,
    pub(super) payment_id: String,
    pub(super) charge: Charge,
    pub(super) status: Status,
    customer_id: Option<String>,
    time_to_pay: DateTime<Utc>,
    created_at: String,
    ended_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Create {
    payment: Charge,
    time_to_pay: DateTime<Utc>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    billing_key: Option<String>,
    from: Option<DateTime<Utc>>,
    until: Option<DateTime<Utc>>,
    status: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Revoke {
    billing_key: Option<String>,
    schedule_ids: Vec<String>,
}

impl Schedule {
    pub(super) fn json(&self) -> Value {
        let by_status = match self.status {
            Status::Scheduled => json!({}),
            Status::Revoked => json!({ "revokedAt": self.ended_at }),
            Status::Succeeded | Status::Failed => {
                json!({ "startedAt": self.ended_at, "completedAt": self.ended_at })
            }
        };
        let common = json!({
            "status": self.status,
            "id": self.id,
            "merchantId": MERCHANT_ID,
            "storeId": STORE_ID,
            "paymentId": self.payment_id,
            "billingKey": self.charge.billing_key,
            "orderName": self.charge.order_name,
            "customer": with(json!({}), json!({ "id": self.customer_id })),
            "customData": "",
            "totalAmount": self.charge.amount.total,
            "taxFreeAmount": self.charge.amount.tax_free,
            "currency": self.charge.currency,
            "isCulturalExpense": false,
            "isEscrow": false,
            "createdAt": self.created_at,
            "timeToPay": self.time_to_pay,
        });
        with(common, by_status)
    }
}

pub(super) fn create(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let Create {
        payment: charge,
        time_to_pay,
    } = input(call)?;
    keys::check(world, &call.id, &charge, "ALREADY_PAID_OR_WAITING")?;
    let key = keys::usable(world, &charge.billing_key)?;
    if let Some(payment) = call.body.get("payment").filter(|_| key.obeys_pg) {
        judge::schedule(&key.channel, &call.id, payment).map_err(refuse_call)?;
    }
    let schedule = Schedule {
        id: random_id("schedule"),
        payment_id: call.id.clone(),
        customer_id: key.customer_id.clone(),
        charge,
        status: Status::Scheduled,
        time_to_pay,
        created_at: world.stamp(),
        ended_at: None,
    };
    let reply = json!({ "schedule": { "id": schedule.id } });
    world.portone.schedules.push(schedule);
    Ok(reply)
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    Ok(find(world, &call.id)?.json())
}

/// Without a window it lists the past 90 days, as PortOne does.
pub(super) fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let Query::<Filter> { page, filter } = input(call)?;
    let until = filter.until.unwrap_or(world.now());
    let window = filter
        .from
        .or(until.checked_sub_signed(TimeDelta::days(90)))
        .unwrap_or(until)..=until;
    let matching: Vec<_> = (world.portone.schedules.iter())
        .filter(|schedule| window.contains(&schedule.time_to_pay))
        .filter(|schedule| {
            filter
                .billing_key
                .as_ref()
                .is_none_or(|key| *key == schedule.charge.billing_key)
        })
        .filter(|schedule| {
            filter.status.is_empty() || filter.status.contains(&json!(schedule.status))
        })
        .map(Schedule::json)
        .collect();
    page.of(&matching)
}

/// All or nothing.
pub(super) fn revoke(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let Revoke {
        billing_key,
        schedule_ids: mut ids,
    } = input(call)?;
    if ids.is_empty() {
        let key = billing_key
            .as_ref()
            .ok_or_else(|| invalid("`billingKey` or `scheduleIds` is required"))?;
        let waiting = |schedule: &&Schedule| {
            schedule.status == Status::Scheduled && schedule.charge.billing_key == *key
        };
        ids = world
            .portone
            .schedules
            .iter()
            .filter(waiting)
            .map(|schedule| schedule.id.clone())
            .collect();
    }
    for id in &ids {
        let schedule = find(world, id)?;
        match schedule.status {
            _ if billing_key
                .as_ref()
                .is_some_and(|key| *key != schedule.charge.billing_key) =>
            {
                return Err(refusal(404, "PAYMENT_SCHEDULE_NOT_FOUND"));
            }
            Status::Scheduled => {}
            Status::Revoked => return Err(refusal(409, "PAYMENT_SCHEDULE_ALREADY_REVOKED")),
            Status::Succeeded | Status::Failed => {
                return Err(refusal(409, "PAYMENT_SCHEDULE_ALREADY_PROCESSED"));
            }
        }
    }
    for id in &ids {
        end(world, id, Status::Revoked);
    }
    Ok(json!({ "revokedScheduleIds": ids, "revokedAt": world.stamp() }))
}

/// Faults on `portone.charge` apply to these charges too.
pub(in crate::sandbox) fn run_due(world: &mut World) {
    let now = world.now();
    let due = world
        .portone
        .schedules
        .iter()
        .filter(|schedule| schedule.status == Status::Scheduled && schedule.time_to_pay <= now);
    let due: Vec<_> = due
        .map(|schedule| {
            (
                schedule.id.clone(),
                schedule.payment_id.clone(),
                schedule.charge.clone(),
            )
        })
        .collect();
    for (id, payment_id, charge) in due {
        let effect = world.take_fault("portone.charge", &payment_id);
        let paid = !payments::is_paid(world, &payment_id)
            && keys::take(
                world,
                &payment_id,
                charge,
                Some(id.clone()),
                effect.as_ref(),
            )
            .is_ok();
        end(
            world,
            &id,
            if paid {
                Status::Succeeded
            } else {
                Status::Failed
            },
        );
    }
}

fn find<'a>(world: &'a mut World, id: &str) -> Result<&'a mut Schedule, Reply> {
    let found = world
        .portone
        .schedules
        .iter_mut()
        .find(|schedule| schedule.id == id);
    found.ok_or_else(|| refusal(404, "PAYMENT_SCHEDULE_NOT_FOUND"))
}

fn end(world: &mut World, id: &str, status: Status) {
    let now = world.stamp();
    if let Ok(schedule) = find(world, id) {
        (schedule.status, schedule.ended_at) = (status, Some(now));
    }
}
