//! Billing keys, and charging them. A charge raises no webhook.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payments::{self, DECLINE_CODE, DECLINE_MESSAGE, Payment, Status};
use super::{input, invalid, limits, refusal, stamp, webhooks};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::{misuse, read};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id};

pub(super) struct Key {
    auth_key: String,
    customer_key: String,
    /// `None` until it is issued.
    billing_key: Option<String>,
    deleted: bool,
    /// Its checkout had a `clientKey`, so Toss's limits apply to its charges.
    obeys_limits: bool,
}

/// A card's `checkout`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checkout {
    client_key: Option<String>,
    customer_key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Issue {
    auth_key: String,
    customer_key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Charge {
    customer_key: String,
    amount: i64,
    #[serde(default)]
    tax_free_amount: i64,
    order_id: String,
    order_name: String,
    card_installment_plan: Option<i64>,
}

/// Gives what the redirect to `successUrl` would carry.
pub(in crate::sandbox) fn authorize(
    world: &mut World,
    _: &str,
    checkout: Value,
) -> Result<Value, Reply> {
    limits::check_key(world, &checkout)?;
    let Checkout {
        client_key,
        customer_key,
    } = read(&checkout)?;
    let auth_key = random_id("auth");
    let redirect = json!({ "authKey": auth_key, "customerKey": customer_key });
    world.toss.keys.push(Key {
        auth_key,
        customer_key,
        billing_key: None,
        deleted: false,
        obeys_limits: client_key.is_some(),
    });
    Ok(redirect)
}

pub(super) fn issue(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let (request, now): (Issue, _) = (input(call)?, world.now());
    let unused = world
        .toss
        .keys
        .iter_mut()
        .rfind(|key| key.auth_key == request.auth_key && key.billing_key.is_none());
    let key = unused
        .ok_or_else(|| refusal(404, "NOT_FOUND_BILLING", "존재하지 않는 인증 정보입니다."))?;
    if key.customer_key != request.customer_key {
        return Err(not_theirs());
    }
    key.billing_key = Some(format!("{}=", random_id("billing-key")));
    Ok(json!({
        "mId": "sandbox", "customerKey": key.customer_key, "billingKey": key.billing_key, "method": "카드", "authenticatedAt": stamp(now),
        "card": { "issuerCode": "61", "acquirerCode": "31", "number": "40000000****000*", "cardType": "신용", "ownerType": "개인" },
    }))
}

pub(super) fn charge(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let request: Charge = input(call)?;
    let key = usable(world, &call.id)?;
    if key.customer_key != request.customer_key {
        return Err(not_theirs());
    }
    if key.obeys_limits {
        limits::check_charge(&call.body)?;
    }
    if request.amount < 100 {
        return Err(refusal(
            400,
            "BELOW_MINIMUM_AMOUNT",
            "100원 이상만 결제할 수 있습니다.",
        ));
    }
    if !(0..=request.amount).contains(&request.tax_free_amount) {
        return Err(invalid("면세 금액이 잘못되었습니다."));
    }
    if payments::find(world, &request.order_id).is_ok() {
        return Err(refusal(
            400,
            "DUPLICATED_ORDER_ID",
            "이미 사용된 주문번호입니다.",
        ));
    }
    let total = match call.effect {
        Some(Effect::AlterAmount { amount }) => amount,
        _ => request.amount,
    };
    let tax = world.toss.settings.tax;
    let mut payment = Payment {
        kind: "BILLING",
        name: request.order_name,
        tax_free: tax.tax_free(total, request.tax_free_amount),
        installment_months: request.card_installment_plan.unwrap_or(0),
        ..Payment::new(world, &request.order_id, total)
    };
    match call.effect {
        Some(Effect::ProviderError) => {
            return Err(refusal(400, "PROVIDER_ERROR", "일시적인 오류입니다."));
        }
        Some(Effect::Decline) => payment.status = Status::Aborted,
        _ => payment.approve(world.now()),
    }
    let reply = match payment.status {
        Status::Aborted => Err(refusal(403, DECLINE_CODE, DECLINE_MESSAGE)),
        _ => Ok(payment.json()),
    };
    world.toss.payments.push(payment);
    reply
}

pub(super) fn delete(world: &mut World, call: &Call) -> Result<Value, Reply> {
    usable(world, &call.id)?.deleted = true;
    Ok(json!(""))
}

/// The card's issuer ends the key that was issued for `auth_key`.
pub(super) fn revoke(world: &mut World, auth_key: &str, _: IgnoredAny) -> Result<Value, Reply> {
    let key = world
        .toss
        .keys
        .iter_mut()
        .rfind(|key| key.auth_key == auth_key && key.billing_key.is_some())
        .ok_or_else(|| misuse("no billing key has been issued for that authKey"))?;
    key.deleted = true;
    let body = json!({ "eventType": "BILLING_DELETED", "data": { "billingKey": key.billing_key, "reason": "카드 해지" } });
    webhooks::send(world, String::new(), "BILLING_DELETED", &body);
    Ok(json!({}))
}

fn usable<'a>(world: &'a mut World, billing_key: &str) -> Result<&'a mut Key, Reply> {
    match world
        .toss
        .keys
        .iter_mut()
        .rfind(|key| key.billing_key.as_deref() == Some(billing_key))
    {
        None => Err(refusal(
            400,
            "INVALID_BILL_KEY_REQUEST",
            "유효하지 않은 빌링키입니다.",
        )),
        Some(key) if key.deleted => Err(refusal(
            400,
            "ALREADY_REMOVED_BILLING_KEY",
            "이미 삭제된 빌링키입니다.",
        )),
        Some(key) => Ok(key),
    }
}

fn not_theirs() -> Reply {
    refusal(
        400,
        "NOT_MATCHES_CUSTOMER_KEY",
        "고객 키가 일치하지 않습니다.",
    )
}
