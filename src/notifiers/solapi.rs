//! Solapi: Kakao Alimtalk and text messages.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::AUTHORIZATION;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use crate::config::{self, ConfigError, SOLAPI_API_URL};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::new_id;
use crate::domain::notice::NoticeKind;
use crate::domain::secret::Secret;
use crate::net;

const TIMEOUT: Duration = Duration::from_secs(20);
/// Room for a list of 500 long messages.
const MAX_REPLY_BYTES: usize = 4 << 20;
/// Refusals of a message that are about our account, and so would meet every other message too.
const OUR_ACCOUNT: &[&str] = &[
    "1020", "1024", "1030", "1058", "2024", "2063", "2230", // the account and its balance
    "1062", "1064", "2062", "2064", // the sender's number
    "1041", "1042", "1043", // the Kakao channel and the template
    "1044", "1045", "1046", "1047", "1048", "1049", "1050", "1052",
    "1053", // the template's buttons
];

pub(crate) struct Solapi {
    http: reqwest::Client,
    base: String,
    api_key: Secret,
    api_secret: Secret,
    from: String,
    kakao_channel: Option<String>,
    templates: BTreeMap<NoticeKind, String>,
}

pub(crate) struct Message<'a> {
    pub id: &'a str,
    pub kind: NoticeKind,
    pub to: &'a str,
    pub text: &'a str,
    pub variables: &'a [(&'a str, &'a str)],
}

pub(crate) enum Sent {
    Accepted,
    /// With Solapi's code.
    Refused(String),
    /// Likewise, but the fault is our account's.
    AccountRefused(String),
}

/// Solapi may or may not have acted.
#[derive(Debug, thiserror::Error)]
#[error("Solapi did not answer: {0}")]
pub(crate) struct SolapiError(String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendReply {
    failed_message_list: Vec<FailedMessage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FailedMessage {
    status_code: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListReply {
    message_list: BTreeMap<String, Value>,
}

impl From<reqwest::Error> for SolapiError {
    fn from(error: reqwest::Error) -> Self {
        Self(net::describe(error))
    }
}

async fn read<T: DeserializeOwned>(mut reply: reqwest::Response) -> Result<T, SolapiError> {
    let mut body = Vec::new();
    if !net::read_up_to(&mut reply, &mut body, MAX_REPLY_BYTES).await? {
        return Err(SolapiError("its reply is too large".to_owned()));
    }
    // A decoding error would quote the reply, phone number included.
    serde_json::from_slice(&body).map_err(|_| SolapiError("its reply could not be read".to_owned()))
}

impl Solapi {
    pub(crate) fn new(config: &config::Solapi) -> Result<Self, ConfigError> {
        let bad = |problem: String| ConfigError::setting("solapi.api_url", problem);
        let base = config.api_url.as_ref().map_or(SOLAPI_API_URL, Url::as_str);
        let url = Url::parse(base).map_err(|error| bad(error.to_string()))?;
        Ok(Self {
            http: net::client(&url, TIMEOUT).map_err(|error| bad(net::describe(error)))?,
            base: base.trim_end_matches('/').to_owned(),
            api_key: config.api_key.clone(),
            api_secret: config.api_secret.clone(),
            from: config.from.clone(),
            kakao_channel: config.kakao_channel.clone(),
            templates: config.templates.clone(),
        })
    }

    /// Solapi has no idempotency key: after an error, ask [`Self::has`] before sending again.
    pub(crate) async fn send(&self, message: &Message<'_>) -> Result<Sent, SolapiError> {
        let (field, content) = match self.templates.get(&message.kind) {
            // Solapi itself falls back to a text message.
            Some(template) => {
                let variables: Value = message
                    .variables
                    .iter()
                    .map(|&(name, value)| (format!("#{{{name}}}"), value))
                    .collect();
                (
                    "kakaoOptions",
                    json!({ "pfId": self.kakao_channel, "templateId": template, "variables": variables }),
                )
            }
            None => ("text", sendable(message.text).into()),
        };
        let body = json!({ "messages": [{ "to": message.to, "from": self.from, "customFields": { "notice": message.id }, field: content }] });
        let request = self
            .http
            .post(format!("{}/messages/v4/send-many/detail", self.base));
        let reply = request
            .header(AUTHORIZATION, self.authorization())
            .json(&body)
            .send()
            .await?;
        if reply.status().is_client_error() {
            let status = reply.status();
            let error = read::<Value>(reply).await.unwrap_or_default();
            return Ok(Sent::AccountRefused(
                error
                    .get("errorCode")
                    .and_then(Value::as_str)
                    .unwrap_or(status.as_str())
                    .to_owned(),
            ));
        }
        Ok(
            match read::<SendReply>(reply.error_for_status()?)
                .await?
                .failed_message_list
                .pop()
            {
                None => Sent::Accepted,
                Some(failed) if OUR_ACCOUNT.contains(&failed.status_code.as_str()) => {
                    Sent::AccountRefused(failed.status_code)
                }
                Some(failed) => Sent::Refused(failed.status_code),
            },
        )
    }

    /// Whether Solapi may have the message, which was sent no earlier than `since`. One to that
    /// number that shows no id counts, since silence is better than a repeat.
    pub(crate) async fn has(
        &self,
        message: &Message<'_>,
        since: Timestamp,
    ) -> Result<bool, SolapiError> {
        let query = [
            ("to", message.to),
            ("startDate", &since.to_rfc3339()),
            ("limit", "500"),
        ];
        let request = self
            .http
            .get(format!("{}/messages/v4/list", self.base))
            .query(&query);
        let reply = request
            .header(AUTHORIZATION, self.authorization())
            .send()
            .await?;
        let listed = read::<ListReply>(reply.error_for_status()?)
            .await?
            .message_list;
        Ok(listed.values().any(|listed| {
            listed
                .pointer("/customFields/notice")
                .is_none_or(|id| id == message.id)
        }))
    }

    /// Makes a call that only reads.
    pub(crate) async fn check_keys(&self) -> Result<(), SolapiError> {
        let request = self
            .http
            .get(format!("{}/messages/v4/list?limit=1", self.base));
        request
            .header(AUTHORIZATION, self.authorization())
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }

    fn authorization(&self) -> String {
        let date = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
        let salt = new_id("salt");
        let signature = sign(&self.api_secret, &date, &salt);
        format!(
            "HMAC-SHA256 apiKey={}, date={date}, salt={salt}, signature={signature}",
            self.api_key.expose()
        )
    }
}

fn sign(secret: &Secret, date: &str, salt: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes());
    mac.map(|mac| {
        hex::encode(
            mac.chain_update(date)
                .chain_update(salt)
                .finalize()
                .into_bytes(),
        )
    })
    .unwrap_or_default()
}

/// A text message has only the characters of KS X 1001, and one other could get all of it refused.
/// A rare syllable such as 똠 leaves a question mark, and a symbol such as an emoji nothing.
fn sendable(text: &str) -> String {
    let fit = |c: char| {
        let text = c.to_string();
        // `EUC_KR` also has Windows' later additions, whose two bytes are not both this high.
        match *encoding_rs::EUC_KR.encode(&text).0 {
            [b'\n' | b' '..=b'~'] | [0xA1..=0xFE, 0xA1..=0xFE] => Some(c),
            _ => c.is_alphabetic().then_some('?'),
        }
    };
    text.chars().filter_map(fit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_what_its_encoding_has() {
        assert_eq!(
            sendable("수학Ⅱ ① 똠얌·漢字\u{7}🎉\n₩"),
            "수학Ⅱ ① ?얌·漢字\n"
        );
    }

    #[test]
    fn the_signature_is_over_the_date_and_then_the_salt() {
        let signature = sign(
            &Secret::new("test-secret"),
            "2026-01-02T03:04:05Z",
            "0123456789abcdef0123456789abcdef",
        );
        assert_eq!(
            signature,
            "357d3fa2526b5709c4cb76dfec9b8bf05ae96024fdd968a415c718de09037728"
        );
    }
}
