//! Toss's payment webhooks, which are not signed.

use serde_json::{Value, json};

use super::local;
use crate::sandbox::World;
use crate::sandbox::outbox::Webhook;

/// Tells of the payment's status: a virtual account's by its own kind of event.
pub(super) fn raise(world: &mut World, payment_key: &str) {
    let Some(payment) = world
        .toss
        .payments
        .iter()
        .rfind(|payment| payment.key == payment_key)
    else {
        return;
    };
    let created_at = format!("{:?}.000000", local(world.now()));
    let (event, body) = if payment.account.is_some() && payment.was_confirmed() {
        let body = json!({
            "createdAt": created_at, "secret": payment.secret, "status": payment.status,
            "transactionKey": payment.last_transaction_key, "orderId": payment.order_id,
        });
        ("DEPOSIT_CALLBACK", body)
    } else {
        let event = "PAYMENT_STATUS_CHANGED";
        (
            event,
            json!({ "eventType": event, "createdAt": created_at, "data": payment.json() }),
        )
    };
    send(world, payment.order_id.clone(), event, &body);
}

pub(super) fn send(world: &mut World, order_id: String, event: &str, body: &Value) {
    world.send(Webhook {
        order_id,
        event: event.to_owned(),
        url: format!("{}/webhooks/toss", world.service_url),
        content_type: "application/json",
        body: body.to_string(),
        retry_minutes: &[1, 4, 16, 64, 256, 1024, 4096],
        sign: |id, _| vec![("tosspayments-webhook-transmission-id", id.to_owned())],
    });
}
