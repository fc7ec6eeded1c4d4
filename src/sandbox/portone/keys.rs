//! Billing keys, and charging them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::buyer::{Customer, Visit};
use super::channels::{Channel, DEFAULT_FOR_KEYS};
use super::methods::{Card, REPLACED_CARD_NUMBER};
use super::payments::{self, DECLINE_CODE, DECLINE_MESSAGE, Payment, Stage};
use super::schedules::Status;
use super::{
    MERCHANT_ID, STORE_ID, input, invalid, judge, pg_refusal, refusal, refuse_call, refuse_window,
    webhooks,
};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::read;
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, rules, with};

pub(super) struct Key {
    pub customer_id: Option<String>,
    pub channel: Channel,
    /// It was issued on a named `device`, so its PG's rules apply to every call about it.
    pub obeys_pg: bool,
    card: Card,
    custom_data: Option<String>,
    issue_id: Option<String>,
    issued_at: String,
    deleted_at: Option<String>,
}

/// The argument of `requestIssueBillingKey`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssueRequest {
    #[serde(default)]
    customer: Customer,
    billing_key_method: Option<String>,
    issue_id: Option<String>,
    custom_data: Option<Value>,
    #[serde(default)]
    notice_urls: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Charge {
    pub billing_key: String,
    pub order_name: String,
    pub amount: Amount,
    pub currency: String,
    installment_month: Option<i32>,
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

/// Refuses a request that its PG's window would not open for.
pub(in crate::sandbox) fn check_issue(world: &World, checkout: &Value) -> Result<(), Reply> {
    let visit: Visit = read(checkout)?;
    if visit.device.is_none() {
        return Ok(());
    }
    let channel = visit.channel(world, DEFAULT_FOR_KEYS)?;
    let issue_id_was_used = rules::text(checkout, "issueId").is_some_and(|id| {
        let mut keys = world.portone.keys.values();
        keys.any(|key| {
            key.channel.pg.name == channel.pg.name && key.issue_id.as_deref() == Some(id)
        })
    });
    judge::key(&channel, checkout, issue_id_was_used).map_err(refuse_window)
}

pub(in crate::sandbox) fn issue(
    world: &mut World,
    _: &str,
    checkout: Value,
) -> Result<Value, Reply> {
    check_issue(world, &checkout)?;
    let (visit, request): (Visit, IssueRequest) = (read(&checkout)?, read(&checkout)?);
    let channel = visit.channel(world, DEFAULT_FOR_KEYS)?;
    let pg = channel.pg;
    let in_wallet = request.billing_key_method.as_deref() == Some("EASY_PAY");
    let key = Key {
        customer_id: request.customer.customer_id,
        channel,
        obeys_pg: visit.device.is_some(),
        card: Card::new(in_wallet.then(|| pg.wallet(&checkout).to_owned())),
        // The browser sends any JSON, and the server's API shows it as text.
        custom_data: request.custom_data.map(|data| match data {
            Value::String(text) => text,
            other => other.to_string(),
        }),
        issue_id: request.issue_id,
        issued_at: world.stamp(),
        deleted_at: None,
    };
    let billing_key = random_id("billing-key");
    world.portone.keys.insert(billing_key.clone(), key);
    if pg.announces_keys {
        webhooks::raise_for_key(world, &billing_key, "Issued", request.notice_urls);
    }
    Ok(json!({ "billingKey": billing_key }))
}

/// The buyer puts another card behind the key, as a wallet's app lets them.
pub(super) fn replace_card(
    world: &mut World,
    billing_key: &str,
    _: IgnoredAny,
) -> Result<Value, Reply> {
    usable(world, billing_key)?;
    if let Some(key) = world.portone.keys.get_mut(billing_key) {
        key.card.number = REPLACED_CARD_NUMBER;
    }
    webhooks::raise_for_key(world, billing_key, "Updated", Vec::new());
    Ok(json!({}))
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
        "channels": [key.channel.json()],
        "customer": with(json!({}), json!({ "id": key.customer_id })),
        "methods": [key.card.key_method()],
        "issuedAt": key.issued_at,
    });
    Ok(with(
        info,
        json!({ "issueId": key.issue_id, "customData": key.custom_data, "deletedAt": key.deleted_at }),
    ))
}

pub(super) fn delete(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let key = usable(world, &call.id)?;
    if key.obeys_pg {
        rules::check(&json!(call.query), key.channel.pg.key_deletion).map_err(refuse_call)?;
    }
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
    webhooks::raise_for_key(world, &call.id, "Deleted", Vec::new());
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
    webhooks::raise_for_key(world, billing_key, "Deleted", Vec::new());
    Ok(json!({}))
}

pub(super) fn charge(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let charge: Charge = input(call)?;
    check(world, &call.id, &charge, "ALREADY_PAID")?;
    let key = usable(world, &charge.billing_key)?;
    if key.obeys_pg {
        judge::charge(&key.channel, &call.id, &call.body).map_err(refuse_call)?;
    }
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
    let method = key
        .card
        .payment_method(charge.installment_month.unwrap_or(0).into());
    let payment = Payment {
        stage,
        obeys_pg: key.obeys_pg,
        name: charge.order_name,
        tax_free: key.channel.tax.tax_free(total, charge.amount.tax_free),
        currency: charge.currency,
        customer_id: key.customer_id.clone(),
        billing_key: Some(charge.billing_key),
        schedule_id,
        notice_urls: charge.notice_urls,
        ..Payment::new(world, payment_id, total, key.channel.clone(), method)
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
