//! Slack's incoming webhook.

use std::time::Duration;

use chrono::TimeDelta;
use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use url::Url;

use crate::config::{self, ConfigError};
use crate::domain::language::Lang;
use crate::net;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TEXT_CHARS: usize = 3_000;
const MAX_RETRY_AFTER_SECONDS: i64 = 3_600;

pub(crate) struct Slack {
    http: reqwest::Client,
    url: Url,
    pub language: Lang,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SlackError {
    #[error("Slack asks us to slow down")]
    RateLimited(TimeDelta),
    #[error("Slack refused the alert with {0}; check `slack.webhook_url`")]
    Refused(StatusCode),
    #[error("Slack could not be reached: {0}")]
    Unreachable(String),
}

impl Slack {
    pub(crate) fn new(config: &config::Slack) -> Result<Self, ConfigError> {
        let bad = |problem: String| ConfigError::setting("slack.webhook_url", problem);
        let url =
            Url::parse(config.webhook_url.expose()).map_err(|error| bad(error.to_string()))?;
        Ok(Self {
            http: net::client(&url, TIMEOUT).map_err(|error| bad(net::describe(error)))?,
            url,
            language: config.language,
        })
    }

    /// Slack has no idempotency key, so a retry after a lost reply posts twice.
    pub(crate) async fn post(&self, text: &str) -> Result<(), SlackError> {
        let body =
            serde_json::json!({ "text": escape(text), "mrkdwn": false, "unfurl_links": false });
        let sent = self.http.post(self.url.clone()).json(&body).send().await;
        let reply = sent.map_err(|error| SlackError::Unreachable(net::describe(error)))?;
        match reply.status() {
            StatusCode::OK => Ok(()),
            StatusCode::TOO_MANY_REQUESTS => {
                let asked = reply
                    .headers()
                    .get(RETRY_AFTER)
                    .and_then(|value| value.to_str().ok()?.parse().ok());
                Err(SlackError::RateLimited(TimeDelta::seconds(
                    asked.unwrap_or(1).clamp(1, MAX_RETRY_AFTER_SECONDS),
                )))
            }
            status if status.is_server_error() => Err(SlackError::Unreachable(status.to_string())),
            status => Err(SlackError::Refused(status)),
        }
    }
}

/// Mentions and links are written in angle brackets, so escaping these keeps any text plain.
fn escape(text: &str) -> String {
    let text: String = text.chars().take(MAX_TEXT_CHARS).collect();
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
