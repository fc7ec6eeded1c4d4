//! V1's webhooks are unsigned, so one is only a pair of ids to ask about.

use serde::Deserialize;

use crate::gateways::portone::webhook::can_be_asked_about;

#[derive(Debug, thiserror::Error)]
#[error("the body needs `imp_uid` and `merchant_uid`, as JSON or as a form")]
pub(crate) struct Unreadable;

#[derive(Deserialize)]
pub(crate) struct Hint {
    #[serde(rename = "merchant_uid")]
    pub order_id: String,
    #[serde(rename = "imp_uid")]
    pub transaction_id: String,
}

pub(crate) fn read(body: &[u8]) -> Result<Hint, Unreadable> {
    let hint: Option<Hint> = serde_json::from_slice(body)
        .ok()
        .or_else(|| serde_urlencoded::from_bytes(body).ok());
    hint.filter(|hint| {
        can_be_asked_about(&hint.order_id) && can_be_asked_about(&hint.transaction_id)
    })
    .ok_or(Unreadable)
}
