//! PortOne's V2 API, and the buyer and operator on its far side.

mod buyer;
mod cancels;
mod keys;
mod list;
mod payments;
mod schedules;
mod webhooks;

pub(super) use self::{buyer::pay, keys::issue as issue_key};

use std::collections::HashMap;

use axum::routing::MethodFilter;
use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::calls::{self, Act, Call, Operation, Reply};
use super::control::{action, list};
use super::{Routes, World, vat};

pub(super) use schedules::run_due as run_due_schedules;

const API_SECRET: &str = "sandbox-api-secret";
const MERCHANT_ID: &str = "merchant-sandbox";
const STORE_ID: &str = "store-sandbox";
/// Name, key and PG.
const CHANNELS: [(&str, &str, &str); 2] = [
    ("inicis", "channel-key-inicis", "INICIS_V2"),
    ("kcp", "channel-key-kcp", "KCP_V2"),
];
const IDEMPOTENCY_LIFETIME: TimeDelta = TimeDelta::hours(3);

pub(super) const OPERATIONS: &[Operation] = &[
    operation(
        "portone.get",
        MethodFilter::GET,
        "/payments/{paymentId}",
        payments::get,
    ),
    operation(
        "portone.list",
        MethodFilter::GET,
        "/payments",
        list::payments,
    ),
    operation(
        "portone.cancel",
        MethodFilter::POST,
        "/payments/{paymentId}/cancel",
        cancels::by_api,
    ),
    operation(
        "portone.close_account",
        MethodFilter::POST,
        "/payments/{paymentId}/virtual-account/close",
        payments::close_account,
    ),
    operation(
        "portone.charge",
        MethodFilter::POST,
        "/payments/{paymentId}/billing-key",
        keys::charge,
    ),
    operation(
        "portone.get_key",
        MethodFilter::GET,
        "/billing-keys/{billingKey}",
        keys::get,
    ),
    operation(
        "portone.delete_key",
        MethodFilter::DELETE,
        "/billing-keys/{billingKey}",
        keys::delete,
    ),
    operation(
        "portone.schedule",
        MethodFilter::POST,
        "/payments/{paymentId}/schedule",
        schedules::create,
    ),
    operation(
        "portone.get_schedule",
        MethodFilter::GET,
        "/payment-schedules/{paymentScheduleId}",
        schedules::get,
    ),
    operation(
        "portone.list_schedules",
        MethodFilter::GET,
        "/payment-schedules",
        schedules::list,
    ),
    operation(
        "portone.revoke_schedules",
        MethodFilter::DELETE,
        "/payment-schedules",
        schedules::revoke,
    ),
];

#[derive(Default)]
pub(super) struct PortOne {
    payments: HashMap<String, payments::Payment>,
    keys: HashMap<String, keys::Key>,
    schedules: Vec<schedules::Schedule>,
    webhook_format: webhooks::Format,
}

pub(super) fn routes() -> Routes {
    calls::routes(OPERATIONS)
        .route("/sandbox/portone/pay", action(buyer::pay))
        .route(
            "/sandbox/portone/payments/{id}/cash-receipt",
            action(buyer::ask_for_cash_receipt),
        )
        .route("/sandbox/portone/billing-keys", action(keys::issue))
        .route(
            "/sandbox/portone/billing-keys/{key}/delete",
            action(keys::revoke),
        )
        .route(
            "/sandbox/portone/payments/{id}/deposit",
            action(buyer::deposit),
        )
        .route(
            "/sandbox/portone/payments/{id}/dispute",
            action(buyer::dispute),
        )
        .route(
            "/sandbox/portone/payments/{id}/cancel",
            action(cancels::in_console),
        )
        .route(
            "/sandbox/portone/payments/{id}/finish-cancel",
            action(cancels::finish),
        )
        .route(
            "/sandbox/portone/payments/{id}/notify",
            action(webhooks::notify),
        )
        .route(
            "/sandbox/portone/payments/{id}/tamper",
            action(list::tamper),
        )
        .route(
            "/sandbox/portone/webhook-format",
            action(webhooks::set_format),
        )
        .route(
            "/sandbox/portone/payments",
            list(|world| {
                world
                    .portone
                    .payments
                    .values()
                    .map(payments::Payment::json)
                    .collect()
            }),
        )
        .route(
            "/sandbox/portone/schedules",
            list(|world| {
                world
                    .portone
                    .schedules
                    .iter()
                    .map(schedules::Schedule::json)
                    .collect()
            }),
        )
}

pub(super) fn configuration(url: &str) -> String {
    let channels = CHANNELS
        .map(|(name, key, _)| format!("{{ name = \"{name}\", key = \"{key}\" }}"))
        .join(", ");
    format!(
        "[portone]\napi_url = \"{url}\"\napi_secret = \"{API_SECRET}\"\nstore_id = \"{STORE_ID}\"\n\
         webhook_secrets = [\"{}\"]\nchannels = [{channels}]\n",
        webhooks::secret(),
    )
}

const fn operation(
    name: &'static str,
    method: MethodFilter,
    path: &'static str,
    act: Act,
) -> Operation {
    Operation::new(name, method, path, gate, act)
}

/// Where PortOne's handling of idempotency keys is unconfirmed, this takes the strict reading:
/// errors are replayed too, and an unquoted or reused key is refused.
fn gate(world: &mut World, call: &Call, act: Act) -> Reply {
    if call
        .header("authorization")
        .and_then(|value| value.strip_prefix("PortOne "))
        != Some(API_SECRET)
    {
        return refusal(401, "UNAUTHORIZED");
    }
    let Some(key) = call.header("idempotency-key") else {
        return Reply::of(act(world, call));
    };
    let inside_quotes = key.strip_prefix('"').and_then(|key| key.strip_suffix('"'));
    if !inside_quotes.is_some_and(|key| (16..=256).contains(&key.len())) {
        return invalid("Idempotency-Key must be 16 to 256 characters in double quotes");
    }
    let key = format!("portone {key}");
    let request = json!([call.operation, call.id, call.body]);
    match world.kept(&key) {
        Some(kept) if kept.request == request => kept.reply.clone(),
        Some(_) => invalid("Idempotency-Key was used for another request"),
        None => {
            let reply = Reply::of(act(world, call));
            world.keep(key, request, reply.clone(), IDEMPOTENCY_LIFETIME);
            reply
        }
    }
}

fn input<T: DeserializeOwned>(call: &Call) -> Result<T, Reply> {
    serde_path_to_error::deserialize(&call.body).map_err(|error| invalid(&error.to_string()))
}

fn refusal(status: u16, kind: &str) -> Reply {
    Reply {
        status,
        body: json!({ "type": kind, "message": kind.to_lowercase().replace('_', " ") }),
    }
}

fn invalid(message: &str) -> Reply {
    Reply {
        status: 400,
        body: json!({ "type": "INVALID_REQUEST", "message": message }),
    }
}

fn pg_refusal(code: &str, message: &str) -> Reply {
    Reply {
        status: 502,
        body: json!({ "type": "PG_PROVIDER", "pgCode": code, "pgMessage": message }),
    }
}

/// The channel with this key, or the first one.
fn channel(key: Option<&str>, live: bool) -> Result<Value, Reply> {
    let found = CHANNELS
        .iter()
        .find(|(_, known, _)| key.is_none_or(|key| key == *known));
    let (name, key, pg) = found.ok_or_else(|| refusal(404, "CHANNEL_NOT_FOUND"))?;
    Ok(
        json!({ "type": if live { "LIVE" } else { "TEST" }, "key": key, "name": name, "pgProvider": pg, "pgMerchantId": "sandbox" }),
    )
}

fn card() -> Value {
    json!({ "brand": "VISA", "number": "400000******0000" })
}
