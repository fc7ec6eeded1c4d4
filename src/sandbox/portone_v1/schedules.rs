//! Schedules, as an old system books them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::keys::{self, Charge};
use super::{envelope, input, refusal};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::{World, with};

const LONGEST_WINDOW_SECONDS: i64 = 90 * 24 * 3_600;

#[derive(Deserialize)]
pub(in crate::sandbox) struct Schedule {
    #[serde(flatten)]
    charge: Charge,
    schedule_at: i64,
    #[serde(skip)]
    revoked: bool,
    /// Its payment's status, once it has run.
    #[serde(skip)]
    result: Option<Value>,
}

#[derive(Deserialize)]
struct Request {
    customer_uid: String,
    #[serde(default)]
    schedules: Vec<Schedule>,
}

impl Schedule {
    const fn is_waiting(&self) -> bool {
        !self.revoked && self.result.is_none()
    }

    pub(super) fn json(&self) -> Value {
        let status = match (self.revoked, &self.result) {
            (true, _) => "revoked",
            (_, Some(_)) => "executed",
            _ => "scheduled",
        };
        let Charge {
            customer_uid,
            merchant_uid,
            amount,
            ..
        } = &self.charge;
        let always = json!({ "customer_uid": customer_uid, "merchant_uid": merchant_uid, "amount": amount, "schedule_at": self.schedule_at });
        with(
            always,
            json!({ "schedule_status": status, "payment_status": self.result }),
        )
    }
}

pub(super) fn create(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let Request {
        customer_uid,
        mut schedules,
    } = input(call)?;
    if !world.portone_v1.keys.contains_key(&customer_uid) {
        return Err(refusal(200, "등록된 빌링키가 없습니다."));
    }
    for schedule in &mut schedules {
        schedule.charge.customer_uid = Some(customer_uid.clone());
    }
    let booked = schedules.iter().map(Schedule::json).collect();
    world.portone_v1.schedules.extend(schedules);
    Ok(envelope(booked))
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let found = world
        .portone_v1
        .schedules
        .iter()
        .find(|schedule| schedule.charge.merchant_uid == call.id);
    found
        .map(Schedule::json)
        .map(envelope)
        .ok_or_else(|| refusal(404, "예약된 결제가 없습니다."))
}

pub(super) fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let window = call
        .param::<i64>("schedule_from")
        .zip(call.param::<i64>("schedule_to"))
        .filter(|(from, to)| to.saturating_sub(*from) <= LONGEST_WINDOW_SECONDS);
    let (from, to) = window.ok_or_else(|| refusal(400, "조회 기간이 잘못되었습니다."))?;
    let page = call.param("page").unwrap_or(1_usize);
    let limit = call.param("limit").unwrap_or(20_usize).clamp(1, 1_000);
    let due = world
        .portone_v1
        .schedules
        .iter()
        .filter(|schedule| (from..=to).contains(&schedule.schedule_at));
    Ok(envelope(
        due.skip(page.saturating_sub(1).saturating_mul(limit))
            .take(limit)
            .map(Schedule::json)
            .collect(),
    ))
}

/// All of a key's. Having none to revoke is a refusal.
pub(super) fn revoke(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let key = Some(input::<Request>(call)?.customer_uid);
    let theirs = world
        .portone_v1
        .schedules
        .iter_mut()
        .filter(|schedule| schedule.is_waiting() && schedule.charge.customer_uid == key);
    let revoked: Vec<_> = theirs
        .map(|schedule| {
            schedule.revoked = true;
            schedule.json()
        })
        .collect();
    if revoked.is_empty() {
        Err(refusal(200, "취소할 예약결제 기록이 존재하지 않습니다."))
    } else {
        Ok(envelope(revoked.into()))
    }
}

pub(in crate::sandbox) fn run_due(world: &mut World) {
    let now = world.now().timestamp();
    let mut schedules = std::mem::take(&mut world.portone_v1.schedules);
    for due in schedules
        .iter_mut()
        .filter(|schedule| schedule.is_waiting() && schedule.schedule_at <= now)
    {
        let effect = world.take_fault("portone_v1.charge", &due.charge.merchant_uid);
        due.result = keys::take(world, due.charge.clone(), effect.as_ref())
            .get("status")
            .cloned();
    }
    world.portone_v1.schedules = schedules;
}
