//! PortOne's V1 API, under `/iamport`, since its paths clash with V2's.
//!
//! It takes the harder readings: an order id can be paid twice, a partial cancel leaves the status
//! `paid`, and a webhook is sent once.

mod keys;
mod payments;
mod schedules;

use std::collections::HashMap;

use axum::routing::MethodFilter;
use chrono::{DateTime, TimeDelta, Utc};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::calls::{self, Act, Call, Operation, Reply};
use super::control::{action, list};
use super::{Routes, World, random_id};

pub(super) use schedules::run_due as run_due_schedules;

const API_KEY: &str = "sandbox-imp-key";
const API_SECRET: &str = "sandbox-imp-secret";
const TOKEN_LIFETIME: TimeDelta = TimeDelta::minutes(30);

pub(super) const OPERATIONS: &[Operation] = &[
    Operation::new(
        "portone_v1.token",
        MethodFilter::POST,
        "/iamport/users/getToken",
        |world, call, act| Reply::of(act(world, call)),
        token,
    ),
    operation(
        "portone_v1.get",
        MethodFilter::GET,
        "/iamport/payments/find/{merchant_uid}",
        payments::by_order,
    ),
    operation(
        "portone_v1.get_paid",
        MethodFilter::GET,
        "/iamport/payments/find/{merchant_uid}/paid",
        payments::paid_by_order,
    ),
    operation(
        "portone_v1.get_by_uid",
        MethodFilter::GET,
        "/iamport/payments/{imp_uid}",
        payments::by_uid,
    ),
    operation(
        "portone_v1.list",
        MethodFilter::GET,
        "/iamport/payments/status/{payment_status}",
        payments::list,
    ),
    operation(
        "portone_v1.cancel",
        MethodFilter::POST,
        "/iamport/payments/cancel",
        payments::cancel_by_api,
    ),
    operation(
        "portone_v1.charge",
        MethodFilter::POST,
        "/iamport/subscribe/payments/again",
        keys::charge,
    ),
    operation(
        "portone_v1.schedule",
        MethodFilter::POST,
        "/iamport/subscribe/payments/schedule",
        schedules::create,
    ),
    operation(
        "portone_v1.list_schedules",
        MethodFilter::GET,
        "/iamport/subscribe/payments/schedule",
        schedules::list,
    ),
    operation(
        "portone_v1.get_schedule",
        MethodFilter::GET,
        "/iamport/subscribe/payments/schedule/{merchant_uid}",
        schedules::get,
    ),
    operation(
        "portone_v1.revoke_schedules",
        MethodFilter::POST,
        "/iamport/subscribe/payments/unschedule",
        schedules::revoke,
    ),
    operation(
        "portone_v1.get_key",
        MethodFilter::GET,
        "/iamport/subscribe/customers/{customer_uid}",
        keys::get,
    ),
    operation(
        "portone_v1.delete_key",
        MethodFilter::DELETE,
        "/iamport/subscribe/customers/{customer_uid}",
        keys::delete,
    ),
];

#[derive(Default)]
pub(super) struct PortOneV1 {
    token: Option<(String, DateTime<Utc>)>,
    /// Oldest first.
    payments: Vec<payments::Payment>,
    /// As the API shows them.
    keys: HashMap<String, Value>,
    schedules: Vec<schedules::Schedule>,
}

impl PortOneV1 {
    pub(super) fn order_of(&self, imp_uid: &str) -> Option<&str> {
        self.payments
            .iter()
            .rfind(|payment| payment.imp_uid == imp_uid)
            .map(|payment| payment.merchant_uid.as_str())
    }
}

pub(super) fn routes() -> Routes {
    calls::routes(OPERATIONS)
        .route("/sandbox/portone_v1/billing-keys", action(keys::issue))
        .route(
            "/sandbox/portone_v1/billing-keys/{key}/delete",
            action(keys::revoke),
        )
        .route("/sandbox/portone_v1/pay", action(keys::pay))
        .route(
            "/sandbox/portone_v1/schedules",
            list(|world| {
                world
                    .portone_v1
                    .schedules
                    .iter()
                    .map(schedules::Schedule::json)
                    .collect()
            }),
        )
        .route(
            "/sandbox/portone_v1/payments/{id}/cancel",
            action(payments::cancel_in_console),
        )
        .route(
            "/sandbox/portone_v1/payments",
            list(|world| {
                world
                    .portone_v1
                    .payments
                    .iter()
                    .map(payments::Payment::json)
                    .collect()
            }),
        )
}

pub(super) fn configuration(url: &str) -> String {
    format!(
        "[portone_v1]\napi_url = \"{url}/iamport\"\napi_key = \"{API_KEY}\"\napi_secret = \"{API_SECRET}\"\n"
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

/// While a token lives, asking again gives the same one.
fn token(world: &mut World, call: &Call) -> Result<Value, Reply> {
    if call.body != json!({ "imp_key": API_KEY, "imp_secret": API_SECRET }) {
        return Err(refusal(401, "인증에 실패하였습니다."));
    }
    let now = world.now();
    let current = world
        .portone_v1
        .token
        .take()
        .filter(|(_, until)| now < *until);
    let (token, until) = world
        .portone_v1
        .token
        .insert(current.unwrap_or_else(|| (random_id("token"), now + TOKEN_LIFETIME)));
    Ok(envelope(
        json!({ "access_token": token, "now": now.timestamp(), "expired_at": until.timestamp() }),
    ))
}

fn gate(world: &mut World, call: &Call, act: Act) -> Reply {
    let offered = call
        .header("authorization")
        .and_then(|value| value.strip_prefix("Bearer "));
    match &world.portone_v1.token {
        Some((token, until)) if offered == Some(token) && world.now() < *until => {
            Reply::of(act(world, call))
        }
        _ => refusal(401, "Unauthorized"),
    }
}

fn envelope(response: Value) -> Value {
    json!({ "code": 0, "response": response })
}

/// Most refusals are a 200.
fn refusal(status: u16, message: &str) -> Reply {
    Reply {
        status,
        body: json!({ "code": if status == 200 { 1 } else { -1 }, "message": message }),
    }
}

fn input<T: DeserializeOwned>(call: &Call) -> Result<T, Reply> {
    serde_path_to_error::deserialize(&call.body).map_err(|error| refusal(200, &error.to_string()))
}
