//! A schema and a webhook for each type of event.

use serde_json::{Value, json};

use super::{Document, SCHEMAS, put, reference};
use crate::domain::event::EventType;

/// The schema of its `data`.
const fn resource(event: EventType) -> &'static str {
    use EventType::*;
    match event {
        OrderPaid
        | OrderFailed
        | OrderAccountIssued
        | OrderDepositReversed
        | OrderRejected
        | OrderPartiallyRefunded
        | OrderRefunded => "Order",
        RefundCreated | RefundSucceeded | RefundFailed => "Refund",
        CashReceiptIssued | CashReceiptCanceled => "CashReceipt",
        AccessGranted | AccessUpdated | AccessRevoked | AccessImported => "Entitlement",
        LessonBooked | LessonCanceled => "BookedLesson",
        HoldCreated | HoldStarted | HoldEnded | HoldCanceled => "Hold",
        SubscriptionStarted
        | SubscriptionRenewed
        | SubscriptionUpdated
        | SubscriptionUpgraded
        | SubscriptionConsented
        | SubscriptionPaused
        | SubscriptionResumed
        | SubscriptionBecamePastDue
        | SubscriptionRetryFailed
        | SubscriptionFailed
        | SubscriptionRestarted
        | SubscriptionCanceled
        | SubscriptionImported => "Subscription",
        PaymentMethodAdded | PaymentMethodDeleted => "Card",
        NoticeDue => "DueNotice",
        SupportActionRecorded => "RecordedAction",
        PayoutSent | PayoutFailed => "Statement",
    }
}

const UNKNOWN: &str = "UnknownEvent";

impl Document {
    pub(super) fn add_events(&mut self) {
        let (mut envelope, mut variants) = (
            self.schemas.get("Event").cloned().unwrap_or_default(),
            Vec::new(),
        );
        for &event in EventType::ALL {
            let (name, mut schema) = (format!("{event:?}Event"), envelope.clone());
            put(
                &mut schema,
                "/properties",
                "data",
                reference(resource(event)),
            );
            self.schemas.insert(name.clone(), schema);
            self.webhooks
                .insert(event.to_string(), webhook(event, &name));
            variants.push((event.to_string(), name));
        }
        self.tagged_union("Event", "Something that has happened. Its `data` is the resource as it was then, with the fields of that day's release.", "type", &variants);

        // Without it, a client that checks what it reads would fail on a new type.
        put(
            &mut envelope,
            "",
            "description",
            json!("An event of a type that a later release has added."),
        );
        put(
            &mut envelope,
            "/properties",
            "type",
            json!({ "type": "string", "not": { "enum": EventType::ALL } }),
        );
        self.schemas.insert(UNKNOWN.to_owned(), envelope);
        if let Some(union) = self.schemas.get_mut("Event") {
            put(
                union,
                "/discriminator/mapping",
                "unknown",
                json!(format!("{SCHEMAS}{UNKNOWN}")),
            );
            union
                .get_mut("oneOf")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|variants| variants.push(reference(UNKNOWN)));
        }
    }
}

fn webhook(event: EventType, schema: &str) -> Value {
    let header = |name| json!({ "name": name, "in": "header", "required": true, "schema": { "type": "string" } });
    json!({ "post": {
        "operationId": format!("on_{}", event.as_str().replace('.', "_")),
        "summary": event,
        "description": "Sent to each of `event_endpoints`, at least once. Verify it with a Standard Webhooks library.",
        "tags": ["events"],
        "parameters": (["webhook-id", "webhook-timestamp", "webhook-signature"].map(header)),
        "requestBody": { "required": true, "content": { "application/json": { "schema": reference(schema) } } },
        "responses": { "2XX": { "description": "Taken. After any other answer it is sent again." } },
    } })
}
