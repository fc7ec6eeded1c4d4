//! Toss Payments' API, and the buyer, the bank and the operator on its far side.

mod api_keys;
mod buyer;
mod cancels;
mod cash_receipts;
mod keys;
mod limits;
mod lists;
mod payments;
mod payouts;
mod settings;
mod webhooks;

pub(super) use self::limits::{check_key, check_payment};
pub(super) use self::{buyer::authenticate, keys::authorize as authorize_key};

use axum::routing::MethodFilter;
use chrono::{DateTime, NaiveDateTime, SubsecRound, TimeDelta, Utc};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::api_keys::KeyPair;
use super::calls::{self, Act, Call, Operation, Reply};
use super::control::{action, list};
use super::faults::Effect;
use super::{Routes, World};

pub(super) use payments::expire_sessions;
pub(super) use payouts::complete as complete_payouts;

const IDEMPOTENCY_LIFETIME: TimeDelta = TimeDelta::days(15);

pub(super) const OPERATIONS: &[Operation] = &[
    operation(
        "toss.confirm",
        MethodFilter::POST,
        "/v1/payments/confirm",
        payments::confirm,
    ),
    operation(
        "toss.get",
        MethodFilter::GET,
        "/v1/payments/orders/{orderId}",
        payments::by_order,
    ),
    operation(
        "toss.get_by_key",
        MethodFilter::GET,
        "/v1/payments/{paymentKey}",
        payments::by_key,
    ),
    operation(
        "toss.cancel",
        MethodFilter::POST,
        "/v1/payments/{paymentKey}/cancel",
        cancels::by_api,
    ),
    operation(
        "toss.list",
        MethodFilter::GET,
        "/v1/transactions",
        lists::transactions,
    ),
    operation(
        "toss.settlements",
        MethodFilter::GET,
        "/v1/settlements",
        lists::settlements,
    ),
    operation(
        "toss.issue_receipt",
        MethodFilter::POST,
        "/v1/cash-receipts",
        cash_receipts::issue,
    ),
    operation(
        "toss.list_receipts",
        MethodFilter::GET,
        "/v1/cash-receipts",
        cash_receipts::list,
    ),
    operation(
        "toss.cancel_receipt",
        MethodFilter::POST,
        "/v1/cash-receipts/{receiptKey}/cancel",
        cash_receipts::cancel,
    ),
    operation(
        "toss.payout",
        MethodFilter::POST,
        "/v2/payouts",
        payouts::request,
    ),
    operation(
        "toss.balance",
        MethodFilter::GET,
        "/v2/balances",
        payouts::balance,
    ),
    operation(
        "toss.list_payouts",
        MethodFilter::GET,
        "/v2/payouts",
        payouts::list,
    ),
    operation(
        "toss.get_payout",
        MethodFilter::GET,
        "/v2/payouts/{id}",
        payouts::get,
    ),
    operation(
        "toss.issue_key",
        MethodFilter::POST,
        "/v1/billing/authorizations/issue",
        keys::issue,
    ),
    operation(
        "toss.charge",
        MethodFilter::POST,
        "/v1/billing/{billingKey}",
        keys::charge,
    ),
    operation(
        "toss.delete_key",
        MethodFilter::DELETE,
        "/v1/billing/{billingKey}",
        keys::delete,
    ),
];

#[derive(Default)]
pub(super) struct Toss {
    /// Oldest first.
    payments: Vec<payments::Payment>,
    keys: Vec<keys::Key>,
    payouts: Vec<payouts::Payout>,
    receipts: Vec<cash_receipts::Entry>,
    settings: settings::Settings,
}

impl Toss {
    pub(super) fn order_of(&self, payment_key: &str) -> Option<&str> {
        self.payments
            .iter()
            .rfind(|payment| payment.key == payment_key)
            .map(|payment| payment.order_id.as_str())
    }
}

pub(super) fn routes() -> Routes {
    calls::routes(OPERATIONS)
        .route("/sandbox/toss/authenticate", action(buyer::authenticate))
        .route("/sandbox/toss/billing-keys", action(keys::authorize))
        .route(
            "/sandbox/toss/billing-keys/{key}/delete",
            action(keys::revoke),
        )
        .route(
            "/sandbox/toss/payouts",
            list(|world| {
                world
                    .toss
                    .payouts
                    .iter()
                    .map(payouts::Payout::json)
                    .collect()
            }),
        )
        .route(
            "/sandbox/toss/cash-receipts",
            list(|world| {
                world
                    .toss
                    .receipts
                    .iter()
                    .map(|entry| entry.json(world.now()))
                    .collect()
            }),
        )
        .route("/sandbox/toss/settings", action(settings::change))
        .route(
            "/sandbox/toss/payments/{id}/cash-receipt",
            action(buyer::ask_for_cash_receipt),
        )
        .route(
            "/sandbox/toss/payments/{id}/deposit",
            action(buyer::deposit),
        )
        .route(
            "/sandbox/toss/payments/{id}/reverse",
            action(buyer::reverse),
        )
        .route(
            "/sandbox/toss/payments/{id}/cancel",
            action(cancels::in_console),
        )
        .route(
            "/sandbox/toss/payments/{id}/finish-cancel",
            action(cancels::finish),
        )
        .route(
            "/sandbox/toss/payments",
            list(|world| {
                world
                    .toss
                    .payments
                    .iter()
                    .map(payments::Payment::json)
                    .collect()
            }),
        )
}

pub(super) fn configuration(url: &str, live: bool) -> String {
    let secret_key = KeyPair::Api.secret_key(live);
    let client_key = KeyPair::Api.client_key(live);
    let security_key = "5a".repeat(32);
    let shared = format!("api_url = \"{url}\"\nsecret_key = \"{secret_key}\"");
    format!(
        "[toss]\n{shared}\nclient_key = \"{client_key}\"\ntax = \"mixed\"\n\n[toss_payouts]\n{shared}\nsecurity_key = \"{security_key}\"\n"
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

/// An idempotency key replays its first answer, an error too, whatever the body says. Each secret
/// key has idempotency keys of its own.
fn gate(world: &mut World, call: &Call, act: Act) -> Reply {
    let Some(pair) =
        KeyPair::of_call(call, world.live).filter(|pair| pair.may_call(call.operation))
    else {
        return refusal(401, "UNAUTHORIZED_KEY", "인증되지 않은 키입니다.");
    };
    let answer = |world: &mut World| match &call.effect {
        Some(Effect::Refuse { code }) => refusal(403, code, "요청이 거절되었습니다."),
        _ => Reply::of(act(world, call)),
    };
    let key = match call.header("idempotency-key") {
        None => return answer(world),
        Some(key) if key.len() > 300 => {
            return refusal(400, "INVALID_IDEMPOTENCY_KEY", "멱등키가 너무 깁니다.");
        }
        Some(key) => format!(
            "{} {} {} {key}",
            pair.secret_key(world.live),
            call.operation,
            call.id
        ),
    };
    if let Some(kept) = world.kept(&key) {
        return kept.reply.clone();
    }
    let reply = answer(world);
    world.keep(key, Value::Null, reply.clone(), IDEMPOTENCY_LIFETIME);
    reply
}

fn input<T: DeserializeOwned>(call: &Call) -> Result<T, Reply> {
    serde_path_to_error::deserialize(&call.body).map_err(|error| invalid(&error.to_string()))
}

fn refusal(status: u16, code: &str, message: &str) -> Reply {
    Reply {
        status,
        body: json!({ "code": code, "message": message }),
    }
}

fn invalid(message: &str) -> Reply {
    refusal(400, "INVALID_REQUEST", message)
}

/// Seoul's time, without its offset.
fn local(time: DateTime<Utc>) -> NaiveDateTime {
    time.naive_utc().trunc_subsecs(0) + TimeDelta::hours(9)
}

fn stamp(time: DateTime<Utc>) -> String {
    format!("{:?}+09:00", local(time))
}
