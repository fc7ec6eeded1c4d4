//! Writes and signs PortOne's webhooks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::Utc;
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::Sha256;

use super::STORE_ID;
use crate::sandbox::calls::Reply;
use crate::sandbox::outbox::Webhook;
use crate::sandbox::{World, random_id, with};

const RETRY_MINUTES: &[i64] = &[1, 4, 16, 64, 256];
const SIGNING_KEY: &[u8] = b"hanbeon-sandbox-webhook-key-0001";

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) enum Format {
    #[default]
    #[serde(rename = "2024-04-25")]
    Typed,
    #[serde(rename = "2024-01-01")]
    Flat,
    #[serde(rename = "2024-01-01-form")]
    Form,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FormatChoice {
    format: Format,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Notification {
    event: String,
}

pub(super) fn secret() -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(SIGNING_KEY))
}

pub(super) fn set_format(world: &mut World, _: &str, choice: FormatChoice) -> Result<Value, Reply> {
    world.portone.webhook_format = choice.format;
    Ok(json!({}))
}

/// Sends any event about any id, true or not.
pub(super) fn notify(
    world: &mut World,
    payment_id: &str,
    notification: Notification,
) -> Result<Value, Reply> {
    raise(world, payment_id, &notification.event);
    Ok(json!({}))
}

/// `event` is a `Transaction.` type without that prefix.
pub(super) fn raise(world: &mut World, payment_id: &str, event: &str) {
    let payment = world.portone.payments.get(payment_id);
    let transaction_id =
        payment.map_or_else(|| random_id("tx"), |payment| payment.transaction_id.clone());
    let cancellation = payment
        .and_then(|payment| payment.cancellations.last())
        .filter(|_| event.contains("Cancel"));
    let flat = [
        ("payment_id", payment_id),
        ("tx_id", &transaction_id),
        ("status", event),
    ];
    let (content_type, body) = match world.portone.webhook_format {
        Format::Typed => {
            let data = json!({
                "storeId": STORE_ID,
                "paymentId": payment_id,
                "transactionId": transaction_id,
            });
            let data = with(
                data,
                json!({ "cancellationId": cancellation.map(|cancel| &cancel.id) }),
            );
            (
                "application/json",
                json!({
                    "type": format!("Transaction.{event}"),
                    "timestamp": world.stamp(),
                    "data": data,
                })
                .to_string(),
            )
        }
        Format::Flat => (
            "application/json",
            flat.into_iter().collect::<Value>().to_string(),
        ),
        Format::Form => (
            "application/x-www-form-urlencoded",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(flat)
                .finish(),
        ),
    };
    let own_urls = payment.map(|payment| payment.notice_urls.clone());
    for url in receivers(world, own_urls.unwrap_or_default()) {
        world.send(Webhook {
            order_id: payment_id.to_owned(),
            event: event.to_owned(),
            url,
            content_type,
            body: body.clone(),
            retry_minutes: RETRY_MINUTES,
            sign,
        });
    }
}

/// `event` is a `BillingKey.` type without that prefix.
pub(super) fn raise_for_key(
    world: &mut World,
    billing_key: &str,
    event: &str,
    notice_urls: Vec<String>,
) {
    let event = format!("BillingKey.{event}");
    let body = json!({
        "type": event,
        "timestamp": world.stamp(),
        "data": { "storeId": STORE_ID, "billingKey": billing_key },
    });
    for url in receivers(world, notice_urls) {
        world.send(Webhook {
            order_id: String::new(),
            event: event.clone(),
            url,
            content_type: "application/json",
            body: body.to_string(),
            retry_minutes: RETRY_MINUTES,
            sign,
        });
    }
}

/// A request's own URLs take the place of the one in PortOne's console.
fn receivers(world: &World, notice_urls: Vec<String>) -> Vec<String> {
    if notice_urls.is_empty() {
        vec![format!("{}/webhooks/portone", world.service_url)]
    } else {
        notice_urls
    }
}

/// Each attempt is signed with the real time, whatever the sandbox's clock says.
fn sign(id: &str, body: &str) -> Vec<(&'static str, String)> {
    let timestamp = Utc::now().timestamp().to_string();
    let mac = Hmac::<Sha256>::new_from_slice(SIGNING_KEY)
        .map(|mac| mac.chain_update(format!("{id}.{timestamp}.{body}")));
    let signature = mac
        .map(|mac| BASE64_STANDARD.encode(mac.finalize().into_bytes()))
        .unwrap_or_default();
    vec![
        ("webhook-id", id.to_owned()),
        ("webhook-timestamp", timestamp),
        ("webhook-signature", format!("v1,{signature}")),
    ]
}
