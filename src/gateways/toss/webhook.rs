//! Reads which order or key a webhook is about. Toss does not sign these, so nothing else in one is used.

use serde::Deserialize;
use serde_json::Value;

use crate::domain::secret::Secret;
use crate::gateways::News;

#[derive(Debug, thiserror::Error)]
#[error("the body is no Toss event")]
pub(crate) struct Unreadable;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    /// A deposit's callback has none, and names its order itself.
    event_type: Option<String>,
    order_id: Option<String>,
    #[serde(default)]
    data: Value,
}

pub(crate) fn read(body: &[u8]) -> Result<News, Unreadable> {
    let body: Body = serde_json::from_slice(body).map_err(|_| Unreadable)?;
    let order_id = match body.event_type.as_deref() {
        None | Some("DEPOSIT_CALLBACK") => body.order_id,
        Some("PAYMENT_STATUS_CHANGED") => body
            .data
            .get("orderId")
            .and_then(Value::as_str)
            .map(str::to_owned),
        Some("BILLING_DELETED") => {
            let key = body
                .data
                .get("billingKey")
                .and_then(Value::as_str)
                .ok_or(Unreadable)?;
            return Ok(News::KeyDeleted(Secret::new(key)));
        }
        Some(_) => return Ok(News::Nothing),
    };
    let toss_takes = |id: &String| {
        (6..=64).contains(&id.len())
            && id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_=".contains(&byte))
    };
    order_id
        .filter(toss_takes)
        .map(News::Payment)
        .ok_or(Unreadable)
}
