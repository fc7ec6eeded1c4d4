//! Billing keys, and charging them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payments::{self, Payment};
use super::{envelope, input, refusal};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, with};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Issue {
    customer_uid: Option<String>,
    customer_id: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Charge {
    pub customer_uid: Option<String>,
    pub merchant_uid: String,
    pub amount: u32,
    #[serde(default)]
    tax_free: u32,
    notice_url: Option<String>,
}

pub(super) fn issue(world: &mut World, _: &str, request: Issue) -> Result<Value, Reply> {
    let uid = request
        .customer_uid
        .unwrap_or_else(|| random_id("billing-key"));
    let now = world.now().timestamp();
    let key = json!({
        "customer_uid": uid, "pg_provider": "html5_inicis", "pg_id": "sandbox", "sandbox": !world.live,
        "card_name": "현대카드", "card_number": "400000******0000", "inserted": now, "updated": now,
    });
    world.portone_v1.keys.insert(
        uid.clone(),
        with(key, json!({ "customer_id": request.customer_id })),
    );
    Ok(json!({ "customer_uid": uid }))
}

fn not_found() -> Reply {
    refusal(404, "등록된 빌링키가 없습니다.")
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    world
        .portone_v1
        .keys
        .get(&call.id)
        .cloned()
        .map(envelope)
        .ok_or_else(not_found)
}

pub(super) fn delete(world: &mut World, call: &Call) -> Result<Value, Reply> {
    revoke(world, &call.id, IgnoredAny).map(envelope)
}

/// V1 has no webhook for this.
pub(super) fn revoke(world: &mut World, uid: &str, _: IgnoredAny) -> Result<Value, Reply> {
    world.portone_v1.keys.remove(uid).ok_or_else(not_found)
}

/// A decline is a success whose payment is `failed`.
pub(super) fn charge(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Charge = input(call)?;
    if !request
        .customer_uid
        .as_ref()
        .is_some_and(|uid| world.portone_v1.keys.contains_key(uid))
    {
        return Err(refusal(200, "등록된 빌링키가 없습니다."));
    }
    Ok(envelope(take(world, request, call.effect.as_ref())))
}

/// A payment that the merchant's server did not make: in the browser, or by an old system.
pub(super) fn pay(world: &mut World, _: &str, request: Charge) -> Result<Value, Reply> {
    Ok(take(world, request, None))
}

pub(super) fn take(world: &mut World, request: Charge, effect: Option<&Effect>) -> Value {
    let payment = Payment {
        imp_uid: random_id("imp"),
        merchant_uid: request.merchant_uid,
        paid: effect != Some(&Effect::Decline),
        amount: if let Some(&Effect::AlterAmount { amount }) = effect {
            amount
        } else {
            request.amount.into()
        },
        tax_free_left: request.tax_free.into(),
        customer_uid: request.customer_uid,
        live: world.live,
        at: world.now(),
        cancels: Vec::new(),
        notice_url: request.notice_url,
    };
    if payment.paid {
        world.send(payments::webhook(world, &payment, "paid"));
    }
    let shown = payment.json();
    world.portone_v1.payments.push(payment);
    shown
}
