//! The `/sandbox` routes, by which a test steers and inspects the sandbox.

use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::RawPathParams;
use axum::routing::{MethodRouter, get, post};
use chrono::{DateTime, Datelike, Utc};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::calls::Reply;
use super::faults::Fault;
use super::{Routes, Sandbox, State, World, with};

const SETTLE_POLL: Duration = Duration::from_millis(5);

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/sandbox/clock", action(move_clock))
        .route("/sandbox/faults", action(add_fault).delete(clear_faults))
        .route("/sandbox/release", post(release))
        .route(
            "/sandbox/held",
            get(async |sandbox: State| {
                Json(json!({ "calls": std::sync::Arc::strong_count(&sandbox.held) - 1 }))
            }),
        )
        .route("/sandbox/settle", post(settle))
        .route("/sandbox/calls", list(|world| world.calls.log()))
        .route("/sandbox/webhooks", list(|world| world.outbox.attempts()))
        .fallback(async || Reply {
            status: 404,
            ..misuse("no such route; see docs/sandbox.md")
        })
}

/// Falsifies a gateway's books, with no webhook: a payment gets another total, or without one vanishes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tampering {
    pub amount: Option<u32>,
}

/// A cancel in any gateway's console.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ConsoleCancel {
    pub reason: Option<String>,
    pub amount: Option<i64>,
    pub tax_free_amount: Option<i64>,
    /// Leaves it under way.
    #[serde(default)]
    pub pending: bool,
    /// The card's issuer forces it, which only PortOne V2 tells apart.
    #[serde(default)]
    pub chargeback: bool,
}

/// A POST that changes the world. It answers once the webhooks that it caused have been answered,
/// and lists them. Any content type is read as JSON, which keeps `curl -d` short.
pub(super) fn action<T: DeserializeOwned + Send + 'static>(
    change: fn(&mut World, &str, T) -> Result<Value, Reply>,
) -> MethodRouter<std::sync::Arc<Sandbox>> {
    post(
        async move |sandbox: State, params: RawPathParams, body: Bytes| {
            let id = params.iter().next().map_or("", |(_, id)| id);
            let mut json =
                serde_json::Deserializer::from_slice(if body.is_empty() { b"{}" } else { &body });
            let input = serde_path_to_error::deserialize(&mut json)
                .map_err(|error| misuse(error.to_string()))?;
            let (result, webhooks) = sandbox.act(|world| change(world, id, input));
            Ok::<_, Reply>(Json(with(
                result?,
                json!({ "webhooks": webhooks.answered().await }),
            )))
        },
    )
}

pub(super) fn list(read: fn(&World) -> Value) -> MethodRouter<std::sync::Arc<Sandbox>> {
    get(async move |sandbox: State| Json(json!({ "data": read(&sandbox.world()) })))
}

/// Reads a control's body, which was first taken as plain JSON.
pub(super) fn read<T: DeserializeOwned>(body: &Value) -> Result<T, Reply> {
    serde_path_to_error::deserialize(body).map_err(|error| misuse(error.to_string()))
}

pub(super) fn misuse(message: impl Into<String>) -> Reply {
    Reply {
        status: 400,
        body: json!({ "error": message.into() }),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockMove {
    to: DateTime<Utc>,
}

fn move_clock(world: &mut World, _: &str, ClockMove { to }: ClockMove) -> Result<Value, Reply> {
    if to <= world.now() || to.year() > 9000 {
        return Err(misuse(format!(
            "`to` must be after {}, and before the year 9000",
            world.stamp()
        )));
    }
    world.clock_offset = to - Utc::now();
    world.tick();
    Ok(json!({ "now": world.stamp() }))
}

fn add_fault(world: &mut World, _: &str, fault: Fault) -> Result<Value, Reply> {
    fault.check(&world.operations).map_err(misuse)?;
    world.faults.push(fault);
    Ok(json!({}))
}

async fn clear_faults(sandbox: State) -> Json<Value> {
    sandbox.world().faults.clear();
    Json(json!({}))
}

async fn release(sandbox: State) -> Json<Value> {
    sandbox.release.send_replace(());
    Json(json!({}))
}

/// Answers once no webhook is on its way. Each one times out, so this ends.
async fn settle(sandbox: State) -> Json<Value> {
    while !sandbox.world().outbox.is_idle() {
        tokio::time::sleep(SETTLE_POLL).await;
    }
    Json(json!({}))
}
