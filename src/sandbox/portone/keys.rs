//! Billing keys, and charging them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::buyer::Customer;
use super::payments::{self, DECLINE_CODE, DECLINE_MESSAGE, Payment, Stage};
use super::schedules::Status;
use super::{MERCHANT_ID, STORE_ID, card, channel, input, invalid, pg_refusal, refusal, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, with};

pub(super) struct Key {
    pub customer_id: Option<String>,
    channel: Value,
    issue_id: Option<String>,
    issued_at: String,
    deleted_at: Option<String>,
}

/// The argument of `requestIssueBillingKey`, and the sandbox's own `live`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::sandbox) struct IssueRequest {
    #[serde(default)]
    customer: Customer,
    channel_key: Option<String>,
    issue_id: Option<String>,
    live: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Charge {
    pub billing_key: String,
    pub order_name: String,
    pub amount: Amount,
    pub currency: String,
    #[serde(default)]
    notice_urls: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Amount {
    pub total: i64,
    #[serde(default)]
    pub tax_free: i64,
}

pub(in crate::sandbox) fn issue(
    world: &mut World,
    _: &str,
    request: IssueRequest,
) -> Result<Value, Reply> {
    let key = Key {
        customer_id: request.customer.customer_id,
        channel: channel(
            request.channel_key.as_deref(),
            request.live.unwrap_or(world.live),
        )?,
        issue_id: request.issue_id,
        issued_at: world.stamp(),
        deleted_at: None,
    };
    let billing_key = random_id("billing-key");
    world.portone.keys.insert(billing_key.clone(), key);
    Ok(json!({ "billingKey": billing_key }))
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let key = world
        .portone
        .keys
        .get(&call.id)
        .ok_or_else(|| refusal(404, "BILLING_KEY_NOT_FOUND"))?;
    let info = json!({
        "status": if key.deleted_at.is_some() { "DELETED" } else { "ISSUED" },
        "billingKey": call.id,
        "merchantId": MERCHANT_ID,
        "storeId": STORE_ID,
        "channels": [key.channel],
        "customer": with(json!({}), json!({ "id": key.customer_id })),
        "methods": [{ "type": "BillingKeyPaymentMethodCard", "card": card() }],
        "issuedAt": key.issued_at,
    });
    Ok(with(
        info,
        json!({ "issueId": key.issue_id, "deletedAt": key.deleted_at }),
    ))
}

pub(super) fn delete(world: &mut World, call: &Call) -> Result<Value, Reply> {
    usable(world, &call.id)?;
    if world.portone.schedules.iter().any(|schedule| {
        schedule.status == Status::Scheduled && schedule.charge.billing_key == call.id
    }) {
        return Err(refusal(409, "PAYMENT_SCHEDULE_ALREADY_EXISTS"));
    }
    let now = world.stamp();
    world
        .portone
        .keys
        .entry(call.id.clone())
        .and_modify(|key| key.deleted_at = Some(now.clone()));
    webhooks::raise_key_deleted(world, &call.id);
    Ok(json!({ "deletedAt": now }))
}

/// The card's issuer ends the key, whatever is scheduled on it.
pub(super) fn revoke(world: &mut World, billing_key: &str, _: IgnoredAny) -> Result<Value, Reply> {
    usable(world, billing_key)?;
    let now = world.stamp();
    world
        .portone
        .keys
        .entry(billing_key.to_owned())
        .and_modify(|key| key.deleted_at = Some(now));
    webhooks::raise_key_deleted(world, billing_key);
    Ok(json!({}))
}

pub(super) fn charge(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let charge: Charge = input(call)?;
    check(world, &call.id, &charge, "ALREADY_PAID")?;
    take(world, &call.id, charge, None, call.effect.as_ref())
}

/// What a charge and a schedule both require.
pub(super) fn check(
    world: &World,
    payment_id: &str,
    charge: &Charge,
    if_paid: &str,
) -> Result<(), Reply> {
    usable(world, &charge.billing_key)?;
    if charge.amount.total <= 0 || charge.amount.tax_free < 0 {
        Err(invalid("`amount.total` must be positive"))
    } else if charge.amount.tax_free > charge.amount.total {
        Err(refusal(409, "SUM_OF_PARTS_EXCEEDS_TOTAL_AMOUNT"))
    } else if payments::is_paid(world, payment_id) {
        Err(refusal(409, if_paid))
    } else if world
        .portone
        .schedules
        .iter()
        .any(|schedule| schedule.payment_id == payment_id)
    {
        Err(refusal(409, "PAYMENT_SCHEDULE_ALREADY_EXISTS"))
    } else {
        Ok(())
    }
}

pub(super) fn take(
    world: &mut World,
    payment_id: &str,
    charge: Charge,
    schedule_id: Option<String>,
    effect: Option<&Effect>,
) -> Result<Value, Reply> {
    let key = usable(world, &charge.billing_key)?;
    let total = if let Some(&Effect::AlterAmount { amount }) = effect {
        amount
    } else {
        charge.amount.total
    };
    let stage = if effect == Some(&Effect::Decline) {
        Stage::Failed
    } else {
        Stage::Paid
    };
    let payment = Payment {
        stage,
        name: charge.order_name,
        tax_free: charge.amount.tax_free.min(total),
        currency: charge.currency,
        customer_id: key.customer_id.clone(),
        billing_key: Some(charge.billing_key),
        schedule_id,
        notice_urls: charge.notice_urls,
        ..Payment::new(world, payment_id, total, key.channel.clone())
    };
    payments::record(world, payment);
    match stage {
        Stage::Paid => {
            Ok(json!({ "payment": { "pgTxId": random_id("pg"), "paidAt": world.stamp() } }))
        }
        _ => Err(pg_refusal(DECLINE_CODE, DECLINE_MESSAGE)),
    }
}

pub(super) fn usable<'a>(world: &'a World, billing_key: &str) -> Result<&'a Key, Reply> {
    match world.portone.keys.get(billing_key) {
        None => Err(refusal(404, "BILLING_KEY_NOT_FOUND")),
        Some(key) if key.deleted_at.is_some() => Err(refusal(409, "BILLING_KEY_ALREADY_DELETED")),
        Some(key) => Ok(key),
    }
}
