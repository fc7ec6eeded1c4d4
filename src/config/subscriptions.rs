//! The settings for dunning and for telling buyers.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::Url;

use super::load::{number, whole_number};
use crate::domain::notice::NoticeKind;
use crate::domain::secret::Secret;

pub(crate) const SOLAPI_API_URL: &str = "https://api.solapi.com";

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Dunning {
    #[serde(deserialize_with = "whole_number")]
    pub retries: u32,
    #[serde(deserialize_with = "number")]
    pub retry_every_hours: u32,
    /// The failures, counted from 1, that send `renewal_failed`.
    pub alimtalk_on: Vec<i32>,
    /// Those that send `check_card`.
    pub sms_on: Vec<i32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Notices {
    pub optional: Vec<OptionalNotice>,
    #[serde(deserialize_with = "whole_number")]
    pub quiet_from_hour: u32,
    #[serde(deserialize_with = "whole_number")]
    pub quiet_until_hour: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OptionalNotice {
    Paid,
    Refunded,
    /// Also its outcome.
    ResultUnknown,
    SubscriptionFailed,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Solapi {
    /// [`SOLAPI_API_URL`] if left out.
    pub api_url: Option<Url>,
    pub api_key: Secret,
    pub api_secret: Secret,
    /// The registered sender's number.
    pub from: String,
    pub kakao_channel: Option<String>,
    /// A notice that has an Alimtalk template goes by Kakao, and any other as a text message.
    #[serde(default)]
    pub templates: BTreeMap<NoticeKind, String>,
}

impl Default for Dunning {
    fn default() -> Self {
        Self {
            retries: 14,
            retry_every_hours: 24,
            alimtalk_on: vec![1, 2],
            sms_on: vec![3],
        }
    }
}

impl Default for Notices {
    fn default() -> Self {
        Self {
            optional: Vec::new(),
            quiet_from_hour: 21,
            quiet_until_hour: 8,
        }
    }
}
