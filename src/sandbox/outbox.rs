//! Delivers webhooks, and retries them as gateways do.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::faults::{Effect, WEBHOOK};
use super::{Sandbox, World, random_id};

#[derive(Clone)]
pub(super) struct Webhook {
    pub order_id: String,
    pub event: String,
    pub url: String,
    pub content_type: &'static str,
    pub body: String,
    /// The wait before each retry.
    pub retry_minutes: &'static [i64],
    /// Makes the headers of one attempt, from the message's id and body.
    pub sign: fn(&str, &str) -> Vec<(&'static str, String)>,
}

#[derive(Clone)]
struct Message {
    webhook: Webhook,
    /// The same on every retry.
    id: String,
    retries: usize,
    due_at: DateTime<Utc>,
}

#[derive(Clone, Serialize)]
pub(super) struct Attempt {
    id: String,
    order_id: String,
    event: String,
    /// The receiver's answer, if there was one.
    status: Option<u16>,
}

#[derive(Default)]
pub(super) struct Outbox {
    waiting: Vec<Message>,
    /// Held back by a `reorder` fault.
    overtaken: Vec<Message>,
    in_flight: usize,
    attempts: Vec<Attempt>,
}

/// Deliveries that are under way. They go on if this is dropped.
pub(super) struct Deliveries(Option<JoinHandle<Vec<Attempt>>>);

impl Deliveries {
    pub(super) async fn answered(self) -> Vec<Attempt> {
        match self.0 {
            Some(task) => task.await.unwrap_or_default(),
            None => Vec::new(),
        }
    }
}

impl Outbox {
    pub(super) fn attempts(&self) -> Value {
        json!(self.attempts)
    }

    pub(super) const fn is_idle(&self) -> bool {
        self.in_flight == 0
    }
}

impl World {
    pub(super) fn send(&mut self, webhook: Webhook) {
        let effect = self.take_fault(WEBHOOK, &webhook.order_id);
        let message = Message {
            webhook,
            id: random_id("msg"),
            retries: 0,
            due_at: self.now(),
        };
        let outbox = &mut self.outbox;
        match effect {
            Some(Effect::Lose) => {}
            Some(Effect::Reorder) => outbox.overtaken.push(message),
            Some(Effect::Duplicate) => outbox.waiting.extend([message.clone(), message]),
            _ => {
                outbox.waiting.push(message);
                outbox.waiting.append(&mut outbox.overtaken);
            }
        }
    }
}

/// Sends what is due, one after another.
pub(super) fn deliver_due(sandbox: &Arc<Sandbox>, world: &mut World) -> Deliveries {
    let now = world.now();
    let due: Vec<_> = world
        .outbox
        .waiting
        .extract_if(.., |message| message.due_at <= now)
        .collect();
    world.outbox.in_flight += due.len();
    let sandbox = Arc::clone(sandbox);
    Deliveries((!due.is_empty()).then(|| {
        tokio::spawn(async move {
            let mut attempts = Vec::new();
            for message in due {
                attempts.push(deliver(&sandbox, message).await);
            }
            attempts
        })
    }))
}

async fn deliver(sandbox: &Sandbox, message: Message) -> Attempt {
    let Message {
        webhook,
        id,
        retries,
        ..
    } = &message;
    let mut request = sandbox
        .http
        .post(&webhook.url)
        .header("content-type", webhook.content_type);
    for (name, value) in (webhook.sign)(id, &webhook.body) {
        request = request.header(name, value);
    }
    let status = request
        .body(webhook.body.clone())
        .send()
        .await
        .ok()
        .map(|reply| reply.status());
    let attempt = Attempt {
        id: id.clone(),
        order_id: webhook.order_id.clone(),
        event: webhook.event.clone(),
        status: status.map(u16::from),
    };
    let mut world = sandbox.world();
    if let Some(&minutes) = webhook
        .retry_minutes
        .get(*retries)
        .filter(|_| !status.is_some_and(|status| status.is_success()))
    {
        let due_at = world.now() + TimeDelta::minutes(minutes);
        world.outbox.waiting.push(Message {
            retries: retries + 1,
            due_at,
            ..message
        });
    }
    world.outbox.in_flight -= 1;
    world.outbox.attempts.push(attempt.clone());
    attempt
}
