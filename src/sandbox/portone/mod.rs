//! PortOne's V2 API, and the buyer and operator on its far side.

mod buyer;
mod cancels;
mod cash_receipts;
mod channels;
mod installments;
mod judge;
mod keys;
mod list;
mod methods;
mod payments;
mod pgs;
mod schedules;
mod webhooks;

pub(super) use self::buyer::{check as check_payment, pay};
pub(super) use self::keys::{check_issue as check_key, issue as issue_key};
pub(super) use self::payments::{DECLINE_CODE, DECLINE_MESSAGE};

use std::collections::HashMap;

use axum::routing::MethodFilter;
use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::calls::{self, Act, Call, Operation, Reply};
use super::control::{action, list};
use super::rules::Violation;
use super::{Routes, World, vat};

pub(super) use schedules::run_due as run_due_schedules;

const API_SECRET: &str = "sandbox-api-secret";
const MERCHANT_ID: &str = "merchant-sandbox";
const STORE_ID: &str = "store-sandbox";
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
        "portone.issue_receipt",
        MethodFilter::POST,
        "/cash-receipts",
        cash_receipts::issue,
    ),
    operation(
        "portone.get_receipt",
        MethodFilter::GET,
        "/payments/{paymentId}/cash-receipt",
        cash_receipts::get,
    ),
    operation(
        "portone.cancel_receipt",
        MethodFilter::POST,
        "/payments/{paymentId}/cash-receipt/cancel",
        cash_receipts::cancel,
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
    receipts: Vec<cash_receipts::Receipt>,
    webhook_format: webhooks::Format,
}

pub(super) fn routes() -> Routes {
    calls::routes(OPERATIONS)
        .route("/sandbox/portone/pay", action(buyer::pay))
        .route(
            "/sandbox/portone/cash-receipts",
            list(|world| {
                world
                    .portone
                    .receipts
                    .iter()
                    .map(cash_receipts::Receipt::in_full)
                    .collect()
            }),
        )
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
            "/sandbox/portone/billing-keys/{key}/update",
            action(keys::replace_card),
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
    let channels = channels::configuration();
    format!(
        "[portone]\napi_url = \"{url}\"\napi_secret = \"{API_SECRET}\"\nstore_id = \"{STORE_ID}\"\n\
         webhook_secrets = [\"{}\"]\nchannels = [\n{channels}]\n",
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

/// A server call that its PG does not take.
fn refuse_call(violation: Violation) -> Reply {
    invalid(&violation.to_string())
}

/// A request that the PG's window does not open for, in the shape of the SDK's error.
fn refuse_window(violation: Violation) -> Reply {
    Reply {
        status: 400,
        body: json!({ "code": "BadRequest", "message": violation.to_string() }),
    }
}
