//! Serves one call to a simulated provider: its faults, its idempotency key and its place in the log.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::faults::Effect;
use super::{Routes, Sandbox, State, World};

const MAX_LOGGED_CALLS: usize = 10_000;
const MAX_BODY_BYTES: usize = 1 << 20;

/// One endpoint of a provider's API.
pub(super) struct Operation {
    pub name: &'static str,
    pub method: MethodFilter,
    pub path: &'static str,
    /// Checks the credentials and the idempotency key, then runs `act`.
    pub gate: Gate,
    pub act: Act,
}

type Gate = fn(&mut World, &Call, Act) -> Reply;
pub(super) type Act = fn(&mut World, &Call) -> Result<Value, Reply>;

pub(super) struct Call {
    pub operation: &'static str,
    /// The path's parameter, if it has one.
    pub id: String,
    pub headers: HeaderMap,
    pub query: HashMap<String, String>,
    /// As text, if it was not JSON.
    pub body: Value,
    pub effect: Option<Effect>,
}

#[derive(Clone, Serialize)]
pub(super) struct Reply {
    pub status: u16,
    pub body: Value,
}

#[derive(Default)]
pub(super) struct Calls {
    log: VecDeque<Logged>,
    count: u64,
    kept: HashMap<String, Kept>,
}

#[derive(Serialize)]
pub(super) struct Logged {
    number: u64,
    operation: &'static str,
    method: String,
    path: &'static str,
    id: String,
    idempotency_key: Option<String>,
    body: Value,
    /// `None` until the sandbox has acted, and if a fault kept it from acting.
    reply: Option<Reply>,
}

/// The first answer under an idempotency key.
pub(super) struct Kept {
    pub request: Value,
    pub reply: Reply,
    until: DateTime<Utc>,
}

impl Operation {
    pub(super) const fn new(
        name: &'static str,
        method: MethodFilter,
        path: &'static str,
        gate: Gate,
        act: Act,
    ) -> Self {
        Self {
            name,
            method,
            path,
            gate,
            act,
        }
    }
}

impl Call {
    /// A query parameter.
    pub(super) fn param<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.query.get(name)?.parse().ok()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl Reply {
    pub(super) fn of(result: Result<Value, Self>) -> Self {
        result.map_or_else(|refusal| refusal, |body| Self { status: 200, body })
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        match self.body {
            Value::String(text) => (status, text).into_response(),
            body => (status, Json(body)).into_response(),
        }
    }
}

impl Calls {
    pub(super) fn log(&self) -> Value {
        json!(self.log)
    }
}

impl World {
    pub(super) fn kept(&self, key: &str) -> Option<&Kept> {
        self.calls
            .kept
            .get(key)
            .filter(|kept| self.now() < kept.until)
    }

    pub(super) fn keep(&mut self, key: String, request: Value, reply: Reply, lifetime: TimeDelta) {
        self.calls.kept.insert(
            key,
            Kept {
                request,
                reply,
                until: self.now() + lifetime,
            },
        );
    }
}

pub(super) fn routes(operations: &'static [Operation]) -> Routes {
    operations.iter().fold(Routes::new(), |routes, operation| {
        let handler = async move |sandbox: State, params: RawPathParams, request: Request| {
            let id = params
                .iter()
                .next()
                .map(|(_, id)| id.to_owned())
                .unwrap_or_default();
            let (parts, body) = request.into_parts();
            let body = axum::body::to_bytes(body, MAX_BODY_BYTES)
                .await
                .unwrap_or_default();
            serve(&sandbox, operation, id, parts, &body).await
        };
        routes.route(operation.path, on(operation.method, handler))
    })
}

async fn serve(
    sandbox: &Arc<Sandbox>,
    operation: &Operation,
    id: String,
    parts: Parts,
    body: &Bytes,
) -> Response {
    let mut released = sandbox.release.subscribe();
    let mut hold = async || {
        let _counted = Arc::clone(&sandbox.held);
        released.changed().await.ok();
    };
    let (call, number) = receive(&mut sandbox.world(), operation, id, parts, body);
    match &call.effect {
        Some(Effect::Respond { status, body }) => {
            return Reply {
                status: *status,
                body: body.clone(),
            }
            .into_response();
        }
        Some(Effect::DropRequest) => return hang_up(),
        Some(Effect::HoldRequest) => hold().await,
        _ => {}
    }
    let (reply, webhooks) = sandbox.act(|world| {
        let reply = (operation.gate)(world, &call, operation.act);
        if let Some(logged) = world
            .calls
            .log
            .iter_mut()
            .rfind(|logged| logged.number == number)
        {
            logged.reply = Some(reply.clone());
        }
        reply
    });
    match call.effect {
        Some(Effect::DropReply) => return hang_up(),
        Some(Effect::Delay { ms }) => tokio::time::sleep(Duration::from_millis(ms)).await,
        Some(Effect::HoldReply) => hold().await,
        Some(Effect::WebhookFirst) => drop(webhooks.answered().await),
        _ => {}
    }
    reply.into_response()
}

fn receive(
    world: &mut World,
    operation: &Operation,
    id: String,
    parts: Parts,
    body: &Bytes,
) -> (Call, u64) {
    // PortOne's GET and DELETE carry their JSON in the query, and its SDK posts JSON as text/plain.
    let query: HashMap<_, _> =
        url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect();
    let body: Value = match query.get("requestBody") {
        Some(text) => serde_json::from_str(text).unwrap_or_default(),
        None if body.is_empty() => json!({}),
        None => {
            serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into())
        }
    };
    let named = ["orderId", "merchant_uid", "imp_uid"]
        .iter()
        .find_map(|field| body.get(field)?.as_str())
        .unwrap_or(&id);
    let order_id = world.order_of(named).unwrap_or(named).to_owned();
    let effect = world.take_fault(operation.name, &order_id);
    let call = Call {
        operation: operation.name,
        id,
        headers: parts.headers,
        query,
        body,
        effect,
    };
    let calls = &mut world.calls;
    calls.count += 1;
    if calls.log.len() == MAX_LOGGED_CALLS {
        calls.log.pop_front();
    }
    calls.log.push_back(Logged {
        number: calls.count,
        operation: operation.name,
        method: parts.method.to_string(),
        path: operation.path,
        id: call.id.clone(),
        idempotency_key: call.header("idempotency-key").map(str::to_owned),
        body: call.body.clone(),
        reply: None,
    });
    (call, calls.count)
}

/// A body that fails makes the server drop the connection.
fn hang_up() -> Response {
    Body::from_stream(futures_util::stream::iter([Err::<Bytes, _>(
        io::Error::other("dropped on request"),
    )]))
    .into_response()
}
