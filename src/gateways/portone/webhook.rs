//! Verifies a webhook as Standard Webhooks describes, and reads which payment it is about. Nothing
//! else in its body is used.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, Mac};
use reqwest::header::HeaderMap;
use serde::Deserialize;
use sha2::Sha256;

use crate::config::ConfigError;
use crate::domain::secret::Secret;
use crate::gateways::News;

const TOLERANCE_SECONDS: u64 = 300;
const MAX_PAYMENT_ID_BYTES: usize = 256;

/// The events after which a payment may have changed, by the name that both body versions share.
const PAYMENT_EVENTS: &[&str] = &[
    "Paid",
    "VirtualAccountIssued",
    "Failed",
    "CancelPending",
    "PartialCancelled",
    "Cancelled",
];
const DISPUTE_EVENT: &str = "DisputeCreated";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum WebhookError {
    #[error("the `{0}` header must be sent once")]
    Header(&'static str),
    #[error("`webhook-timestamp` is more than 300 s from this server's time")]
    Stale,
    #[error("no signature matches any of `portone.webhook_secrets`")]
    Forged,
    #[error("the body is neither PortOne's 2024-04-25 nor its 2024-01-01 format")]
    Unreadable,
}

pub(crate) struct Verifier(Vec<Hmac<Sha256>>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Body {
    /// Version 2024-04-25. Unknown types may carry anything as `data`.
    Typed {
        #[serde(rename = "type")]
        kind: String,
        #[serde(default)]
        data: serde_json::Value,
    },
    /// Version 2024-01-01, as JSON or as a form.
    Flat {
        payment_id: String,
        status: Option<String>,
    },
}

impl Verifier {
    pub(super) fn new(secrets: &[Secret]) -> Result<Self, ConfigError> {
        let keys = secrets
            .iter()
            .map(Secret::webhook_key)
            .collect::<Option<Vec<_>>>()
            .filter(|keys| !keys.is_empty());
        keys.map(Self).ok_or_else(|| {
            ConfigError::setting(
                "portone.webhook_secrets",
                "needs secrets as PortOne's console shows them: whsec_ and base64",
            )
        })
    }

    pub(crate) fn read(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        now_seconds: i64,
    ) -> Result<News, WebhookError> {
        self.verify(headers, body, now_seconds)?;
        let parsed = serde_json::from_slice(body)
            .ok()
            .or_else(|| serde_urlencoded::from_bytes(body).ok());
        let (event, payment_id) = match parsed.ok_or(WebhookError::Unreadable)? {
            Body::Typed { kind, data } if kind.starts_with("BillingKey.") => {
                let news = match kind.as_str() {
                    "BillingKey.Deleted" => News::KeyDeleted,
                    "BillingKey.Issued" | "BillingKey.Updated" => News::KeyChanged,
                    _ => return Ok(News::Nothing),
                };
                let key = data.get("billingKey").and_then(|key| key.as_str());
                let key = key.filter(|key| can_be_asked_about(key));
                return key
                    .map(|key| news(Secret::new(key)))
                    .ok_or(WebhookError::Unreadable);
            }
            Body::Typed { kind, data } => (
                kind.strip_prefix("Transaction.").map(str::to_owned),
                data.get("paymentId")
                    .and_then(|id| id.as_str())
                    .map(str::to_owned),
            ),
            Body::Flat { payment_id, status } => (status, Some(payment_id)),
        };
        let news = match event.as_deref() {
            Some(DISPUTE_EVENT) => News::Dispute,
            Some(event) if PAYMENT_EVENTS.contains(&event) => News::Payment,
            _ => return Ok(News::Nothing),
        };
        payment_id
            .filter(|id| can_be_asked_about(id))
            .map(news)
            .ok_or(WebhookError::Unreadable)
    }

    fn verify(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        now_seconds: i64,
    ) -> Result<(), WebhookError> {
        let id = only(headers, "webhook-id")?;
        let timestamp = only(headers, "webhook-timestamp")?;
        let signatures: Vec<_> = (only(headers, "webhook-signature")?.split(' '))
            .filter_map(|entry| BASE64_STANDARD.decode(entry.strip_prefix("v1,")?).ok())
            .collect();
        if !timestamp
            .parse()
            .is_ok_and(|sent| now_seconds.abs_diff(sent) <= TOLERANCE_SECONDS)
        {
            return Err(WebhookError::Stale);
        }
        let matches = |key: &Hmac<Sha256>| {
            let mac = key
                .clone()
                .chain_update(format!("{id}.{timestamp}."))
                .chain_update(body);
            signatures
                .iter()
                .any(|signature| mac.clone().verify_slice(signature).is_ok())
        };
        self.0
            .iter()
            .any(matches)
            .then_some(())
            .ok_or(WebhookError::Forged)
    }
}

fn only<'a>(headers: &'a HeaderMap, name: &'static str) -> Result<&'a str, WebhookError> {
    let mut values = headers.get_all(name).iter();
    let value = values
        .next()
        .filter(|_| values.next().is_none())
        .and_then(|value| value.to_str().ok());
    value
        .filter(|value| !value.is_empty())
        .ok_or(WebhookError::Header(name))
}

/// A URL drops a path segment of dots, and PostgreSQL refuses NUL.
pub(in crate::gateways) fn can_be_asked_about(id: &str) -> bool {
    id.len() <= MAX_PAYMENT_ID_BYTES
        && !["", ".", ".."].contains(&id)
        && !id.contains(char::is_control)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SENT: i64 = 1_767_225_600;
    const BODY: &str = r#"{"type":"Transaction.Paid","timestamp":"2026-01-01T00:00:00.000Z","data":{"paymentId":"pay001","storeId":"store-1","transactionId":"tx-1"}}"#;
    /// PortOne's own SDK accepts this signature of `BODY`.
    const SIGNATURE: &str = "v1,B1gwRKyV/y2aRyO5tkpzbLKOhbaT0s/rHZj7jrc9CTU=";

    fn read(signatures: &[&str], body: &str, now: i64) -> Result<Option<String>, WebhookError> {
        let secrets = [
            "whsec_b3RoZXI=",
            "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=",
        ]
        .map(Secret::new);
        let mut headers = HeaderMap::new();
        headers.insert("webhook-id", "msg-1".parse().unwrap());
        headers.insert("webhook-timestamp", SENT.into());
        for signature in signatures {
            headers.append("webhook-signature", signature.parse().unwrap());
        }
        Verifier::new(&secrets)
            .unwrap()
            .read(&headers, body.as_bytes(), now)
            .map(|news| match news {
                News::Payment(id) => Some(id),
                _ => None,
            })
    }

    #[test]
    fn one_match_among_several_secrets_and_signatures_is_enough() {
        let list = format!("v2,abc v1,!!! v1,AAAA {SIGNATURE}");
        assert_eq!(read(&[&list], BODY, SENT), Ok(Some("pay001".into())));
    }

    #[test]
    fn the_tolerance_is_300_seconds_either_way() {
        let passes =
            [-301, -300, 300, 301].map(|skew| read(&[SIGNATURE], BODY, SENT + skew).is_ok());
        assert_eq!(passes, [false, true, true, false]);
    }

    #[test]
    fn a_changed_body_or_a_cut_signature_is_forged() {
        assert_eq!(
            read(&[SIGNATURE], &format!("{BODY} "), SENT),
            Err(WebhookError::Forged)
        );
        assert_eq!(read(&["v1,B1gw"], BODY, SENT), Err(WebhookError::Forged));
    }

    #[test]
    fn a_missing_empty_or_repeated_header_is_refused() {
        for signatures in [&[][..], &[""], &[SIGNATURE, SIGNATURE]] {
            assert_eq!(
                read(signatures, BODY, SENT),
                Err(WebhookError::Header("webhook-signature"))
            );
        }
    }

    #[test]
    fn any_signed_message_verifies_and_none_with_one_bit_changed() {
        use rand::{RngExt, SeedableRng};
        let mut rng = rand::rngs::StdRng::seed_from_u64(4);
        for _ in 0..1_000 {
            let secret = Secret::new(format!(
                "whsec_{}",
                BASE64_STANDARD.encode(rng.random::<[u8; 32]>())
            ));
            let id = format!("msg{}", rng.random::<u32>()).into_bytes();
            let body = rng.random::<[u8; 24]>().to_vec();
            let signed = [&id, format!(".{SENT}.").as_bytes(), &body].concat();
            let signature = secret
                .webhook_key()
                .unwrap()
                .chain_update(signed)
                .finalize()
                .into_bytes()
                .to_vec();
            let verifier = Verifier::new(&[secret]).unwrap();
            let verifies = |[id, sent, body, signature]: &[Vec<u8>; 4]| {
                let mut headers = HeaderMap::new();
                headers.insert("webhook-id", id.as_slice().try_into().unwrap());
                headers.insert("webhook-timestamp", sent.as_slice().try_into().unwrap());
                headers.insert(
                    "webhook-signature",
                    format!("v1,{}", BASE64_STANDARD.encode(signature))
                        .parse()
                        .unwrap(),
                );
                verifier.verify(&headers, body, SENT).is_ok()
            };
            let mut parts = [id, SENT.to_string().into_bytes(), body, signature];
            assert!(verifies(&parts));
            let part = &mut parts[rng.random_range(0..4)];
            let at = rng.random_range(0..part.len());
            part[at] ^= 1 << rng.random_range(0..3);
            assert!(!verifies(&parts));
        }
    }
}
