//! Solapi, under `/solapi`. It keeps what it is sent.

use std::collections::{HashMap, HashSet};

use axum::routing::MethodFilter;
use chrono::{DateTime, TimeDelta, Utc};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use super::calls::{self, Act, Call, Operation, Reply};
use super::{Routes, World, control, random_id, with};

const API_KEY: &str = "sandbox-solapi-key";
const API_SECRET: &str = "sandbox-solapi-secret";

pub(super) const OPERATIONS: &[Operation] = &[
    Operation::new(
        "solapi.send",
        MethodFilter::POST,
        "/solapi/messages/v4/send-many/detail",
        gate,
        send,
    ),
    Operation::new(
        "solapi.list",
        MethodFilter::GET,
        "/solapi/messages/v4/list",
        gate,
        list,
    ),
];

#[derive(Default)]
pub(super) struct Solapi {
    messages: Vec<Value>,
    signatures: HashSet<String>,
}

pub(super) fn routes() -> Routes {
    calls::routes(OPERATIONS).route(
        "/sandbox/solapi",
        control::list(|world| json!(world.solapi.messages)),
    )
}

pub(super) fn configuration(url: &str) -> String {
    format!(
        "[solapi]\napi_url = \"{url}/solapi\"\napi_key = \"{API_KEY}\"\napi_secret = \"{API_SECRET}\"\nfrom = \"0200000000\"\n\
         kakao_channel = \"KA01PFsandbox\"\ntemplates = {{ renewal_failed = \"KA01TPsandbox\" }}\n"
    )
}

/// A signature is checked against the real time, and works once.
fn gate(world: &mut World, call: &Call, act: Act) -> Reply {
    let header = call
        .header("authorization")
        .and_then(|value| value.strip_prefix("HMAC-SHA256 "))
        .unwrap_or_default();
    let parts: HashMap<_, _> = header
        .split(", ")
        .filter_map(|part| part.split_once('='))
        .collect();
    let [key, date, salt, signature] = ["apiKey", "date", "salt", "signature"]
        .map(|name| parts.get(name).copied().unwrap_or_default());
    let mac = Hmac::<Sha256>::new_from_slice(API_SECRET.as_bytes()).map(|mac| {
        mac.chain_update(format!("{date}{salt}"))
            .finalize()
            .into_bytes()
    });
    let expected: String = mac
        .iter()
        .flatten()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let code = if key != API_KEY {
        "InvalidAPIKey"
    } else if signature != expected || !(12..=64).contains(&salt.len()) {
        "SignatureDoesNotMatch"
    } else if !date
        .parse::<DateTime<Utc>>()
        .is_ok_and(|date| (Utc::now() - date).abs() < TimeDelta::minutes(15))
    {
        "RequestTimeTooSkewed"
    } else if !world.solapi.signatures.insert(expected) {
        "DuplicatedSignature"
    } else {
        return Reply::of(act(world, call));
    };
    Reply {
        status: 403,
        body: json!({ "errorCode": code, "errorMessage": code }),
    }
}

fn is_ks_x_1001(text: &str) -> bool {
    let (bytes, _, has_strangers) = encoding_rs::EUC_KR.encode(text);
    let wide = text.chars().filter(|c| !c.is_ascii()).count();
    !has_strangers && bytes.iter().filter(|&&byte| byte >= 0xA1).count() == 2 * wide
}

/// A refused message is still a 200.
fn send(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let mut failed = Vec::new();
    for message in call
        .body
        .get("messages")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
    {
        let field = |name| message.get(name).and_then(Value::as_str);
        let bytes: usize = field("text")
            .unwrap_or_default()
            .chars()
            .map(|c| if c.is_ascii() { 1 } else { 2 })
            .sum();
        let kind = match (
            message.get("kakaoOptions"),
            field("text"),
            field("to").and(field("from")),
        ) {
            (_, _, None) | (None, None, _) => Err("1010"),
            (_, Some(text), _) if !is_ks_x_1001(text) => Err("1029"),
            (Some(_), None, _) => Ok("ATA"),
            (None, ..) if bytes <= 90 => Ok("SMS"),
            (None, ..) if bytes <= 2_000 => Ok("LMS"),
            _ => Err("1031"),
        };
        let stored = |more| {
            with(
                with(
                    message.clone(),
                    json!({ "messageId": random_id("M4V"), "dateCreated": world.stamp() }),
                ),
                more,
            )
        };
        match kind {
            Ok(kind) => world
                .solapi
                .messages
                .push(stored(json!({ "type": kind, "statusCode": "2000" }))),
            Err(code) => failed.push(stored(json!({ "statusCode": code }))),
        }
    }
    Ok(json!({ "groupInfo": { "groupId": random_id("G4V") }, "failedMessageList": failed }))
}

fn list(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let time = |text: Option<&str>| text?.parse::<DateTime<Utc>>().ok();
    let to = call.query.get("to");
    let since = time(call.query.get("startDate").map(String::as_str));
    let listed = world.solapi.messages.iter().filter_map(|message| {
        let field = |name| message.get(name).and_then(Value::as_str);
        let wanted =
            to.is_none_or(|to| field("to") == Some(to)) && time(field("dateCreated")) >= since;
        Some((field("messageId")?, message.clone())).filter(|_| wanted)
    });
    Ok(json!({ "messageList": listed.collect::<Value>(), "nextKey": null }))
}
