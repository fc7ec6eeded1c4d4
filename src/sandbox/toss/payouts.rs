//! Payouts to sellers. One ends 10 minutes after it is asked for. A repeated `refPayoutId` is paid
//! again, which is the harder reading.

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc};
use serde_json::{Value, json};

use super::{invalid, lists, local, refusal};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::faults::Effect;
use crate::sandbox::{World, random_id, with};

const SECURITY_KEY: [u8; 32] = [0x5a; 32];
const ENDS_AFTER: TimeDelta = TimeDelta::minutes(10);

pub(super) struct Payout {
    id: String,
    request: Value,
    at: DateTime<Utc>,
    status: &'static str,
    /// The status that it will end in.
    fate: &'static str,
}

impl Payout {
    pub(super) fn json(&self) -> Value {
        let error = (self.status == "FAILED")
            .then(|| json!({ "code": "INVALID_ACCOUNT", "message": "입금할 수 없는 계좌입니다." }));
        with(
            self.request.clone(),
            json!({ "id": self.id, "status": self.status, "payoutDate": local(self.at).date(), "error": error }),
        )
    }
}

fn envelope(entity_type: &str, body: &Value) -> Value {
    json!({ "version": "2022-11-16", "traceId": random_id("trace"), "entityType": entity_type, "entityBody": body })
}

fn decrypt(compact: &str) -> Option<Vec<Value>> {
    let parts: Vec<_> = compact
        .split('.')
        .map(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok())
        .collect::<Option<_>>()?;
    let [header, _, iv, text, tag] = parts.try_into().ok()?;
    let header: Value = serde_json::from_slice(&header).ok()?;
    header
        .get("iat")?
        .as_str()?
        .parse::<DateTime<Utc>>()
        .ok()
        .filter(|_| header.get("nonce").is_some())?;
    let payload = Payload {
        msg: &[text, tag].concat(),
        aad: compact.split('.').next()?.as_bytes(),
    };
    let plain = Aes256Gcm::new(&SECURITY_KEY.into())
        .decrypt(&<[u8; 12]>::try_from(iv).ok()?.into(), payload)
        .ok()?;
    serde_json::from_slice(&plain).ok()
}

fn encrypt(body: &Value) -> Option<String> {
    let header = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"dir","enc":"A256GCM"}"#);
    let iv = rand::random::<[u8; 12]>();
    let mut text = Aes256Gcm::new(&SECURITY_KEY.into())
        .encrypt(
            &iv.into(),
            Payload {
                msg: body.to_string().as_bytes(),
                aad: header.as_bytes(),
            },
        )
        .ok()?;
    let tag = text.split_off(text.len().checked_sub(16)?);
    Some(format!(
        "{header}..{}",
        [iv.to_vec(), text, tag]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
            .join(".")
    ))
}

fn won(request: &Value) -> i64 {
    request
        .pointer("/amount/value")
        .and_then(Value::as_i64)
        .unwrap_or(0)
}

fn available(world: &World) -> i64 {
    let paid = world
        .toss
        .payouts
        .iter()
        .filter(|payout| payout.status != "FAILED");
    world.toss.settings.opening_balance + lists::settled(world).0
        - paid.map(|payout| won(&payout.request)).sum::<i64>()
}

pub(super) fn balance(world: &mut World, _: &Call) -> Result<Value, Reply> {
    let amount = |value| json!({ "currency": "KRW", "value": value });
    let balance = json!({ "availableAmount": amount(available(world)), "pendingAmount": amount(lists::settled(world).1) });
    Ok(envelope("balance", &balance))
}

pub(super) fn request(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let encrypted = call.header("tosspayments-api-security-mode") == Some("ENCRYPTION");
    let requests = call
        .body
        .as_str()
        .filter(|_| encrypted)
        .and_then(decrypt)
        .ok_or_else(|| invalid("복호화할 수 없는 요청입니다."))?;
    let at = world.now();
    let fate = if call.effect == Some(Effect::Decline) {
        "FAILED"
    } else {
        "COMPLETED"
    };
    if local(at).weekday().number_from_monday() > 5 || !(8..15).contains(&local(at).hour()) {
        return Err(refusal(
            400,
            "NOT_AVAILABLE_TIME",
            "지급을 요청할 수 있는 시간이 아닙니다.",
        ));
    }
    if requests.iter().map(won).sum::<i64>() > available(world) {
        return Err(refusal(400, "INSUFFICIENT_BALANCE", "잔액이 부족합니다."));
    }
    let made: Vec<_> = requests
        .into_iter()
        .map(|request| Payout {
            id: random_id("payout"),
            request,
            at,
            status: "REQUESTED",
            fate,
        })
        .collect();
    let reply = envelope(
        "payout-list",
        &json!({ "hasMore": false, "items": made.iter().map(Payout::json).collect::<Value>() }),
    );
    world.toss.payouts.extend(made);
    Ok(json!(encrypt(&reply)))
}

pub(super) fn get(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let found = world
        .toss
        .payouts
        .iter()
        .find(|payout| payout.id == call.id);
    found
        .map(|payout| envelope("payout", &payout.json()))
        .ok_or_else(|| refusal(404, "NOT_FOUND_PAYOUT", "존재하지 않는 지급입니다."))
}

pub(super) fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let since = call.param::<NaiveDate>("payoutDateGte");
    let all = &world.toss.payouts;
    let skipped = call
        .query
        .get("startingAfter")
        .and_then(|id| all.iter().position(|payout| payout.id == *id))
        .map_or(0, |at| at + 1);
    let mut rest = all
        .iter()
        .skip(skipped)
        .filter(|payout| Some(local(payout.at).date()) >= since);
    let items: Value = rest
        .by_ref()
        .take(call.param("limit").unwrap_or(10))
        .map(Payout::json)
        .collect();
    Ok(envelope(
        "payout-list",
        &json!({ "items": items, "hasMore": rest.next().is_some() }),
    ))
}

pub(in crate::sandbox) fn complete(world: &mut World) {
    let now = world.now();
    for payout in world
        .toss
        .payouts
        .iter_mut()
        .filter(|payout| payout.at + ENDS_AFTER <= now)
    {
        payout.status = payout.fate;
    }
}
