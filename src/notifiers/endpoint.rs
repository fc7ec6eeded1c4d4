//! One of the merchant's endpoints, which gets events as Standard Webhooks.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::Utc;
use hmac::{Hmac, Mac};
use reqwest::header::CONTENT_TYPE;
use sha2::Sha256;
use url::Url;

use super::first_tries::FirstTries;
use crate::config::{self, ConfigError};
use crate::net;
use crate::store::resources::Event;

const TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Endpoint {
    pub name: String,
    pub first_tries: FirstTries,
    types: Option<Vec<String>>,
    url: Url,
    key: Hmac<Sha256>,
    http: reqwest::Client,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum EndpointError {
    #[error("it answered {0}")]
    Answered(reqwest::StatusCode),
    #[error("it did not answer: {0}")]
    Unreachable(String),
}

impl Endpoint {
    pub(crate) fn new(config: &config::Endpoint) -> Result<Self, ConfigError> {
        let bad = |problem: &str| {
            ConfigError::setting("event_endpoints", format!("`{}` {problem}", config.name))
        };
        let url = Url::parse(config.url.expose()).map_err(|_| bad("has no valid `url`"))?;
        let key = config.secret.webhook_key().ok_or_else(|| {
            bad("needs a `secret` of whsec_ and base64; make one with `openssl rand -base64 32`")
        })?;
        Ok(Self {
            name: config.name.clone(),
            first_tries: FirstTries::new(),
            types: config.types.clone(),
            key,
            http: net::client(&url, TIMEOUT).map_err(|error| bad(&net::describe(error)))?,
            url,
        })
    }

    pub(crate) fn wants(&self, event_type: &str) -> bool {
        let resource = event_type.split('.').next();
        self.types.as_ref().is_none_or(|types| {
            types
                .iter()
                .any(|wanted| wanted == event_type || Some(wanted.as_str()) == resource)
        })
    }

    /// Only a 2xx counts, and no redirect is followed. The signature's time is the real one.
    pub(crate) async fn post(&self, event: &Event) -> Result<(), EndpointError> {
        let (body, now) = (serde_json::json!(event).to_string(), Utc::now().timestamp());
        let mac = self
            .key
            .clone()
            .chain_update(format!("{}.{now}.{body}", event.id))
            .finalize();
        let request = (self.http.post(self.url.clone()))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &event.id)
            .header("webhook-timestamp", now)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(mac.into_bytes())),
            );
        let reply = request
            .body(body)
            .send()
            .await
            .map_err(|error| EndpointError::Unreachable(net::describe(error)))?;
        if reply.status().is_success() {
            Ok(())
        } else {
            Err(EndpointError::Answered(reply.status()))
        }
    }
}
