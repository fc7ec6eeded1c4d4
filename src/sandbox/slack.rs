//! An incoming webhook that keeps what it is sent.

use axum::routing::MethodFilter;
use serde_json::{Value, json};

use super::calls::{self, Call, Operation, Reply};
use super::{Routes, World, control};

pub(super) const POST: Operation = Operation {
    name: "slack.post",
    method: MethodFilter::POST,
    path: "/services/{*hook}",
    gate: |world, call, act| Reply::of(act(world, call)),
    act: post,
};

pub(super) fn routes() -> Routes {
    calls::routes(&[POST]).route("/sandbox/slack", control::list(|world| json!(world.slack)))
}

pub(super) fn configuration(url: &str) -> String {
    format!("[slack]\nwebhook_url = \"{url}/services/T0/B0/sandbox\"")
}

fn post(world: &mut World, call: &Call) -> Result<Value, Reply> {
    if !call.body.get("text").is_some_and(Value::is_string) {
        return Err(Reply {
            status: 400,
            body: json!("no_text"),
        });
    }
    world.slack.push(call.body.clone());
    Ok(json!("ok"))
}
