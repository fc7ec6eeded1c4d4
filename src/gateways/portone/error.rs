//! PortOne's errors.

use serde::Deserialize;

use super::API;
use crate::gateways::GatewayError;
use crate::gateways::error::{CallError, Codes};
use crate::gateways::transport::Reply;

const CODES: Codes = Codes {
    key_gone: &["BILLING_KEY_NOT_FOUND", "BILLING_KEY_ALREADY_DELETED"],
    credentials: &["UNAUTHORIZED", "FORBIDDEN"],
    setup: &["CHANNEL_NOT_FOUND"],
    request: &[
        "INVALID_REQUEST",
        "SUM_OF_PARTS_EXCEEDS_TOTAL_AMOUNT",
        "SUM_OF_PARTS_EXCEEDS_CANCEL_AMOUNT",
    ],
    inconclusive: &[
        "ALREADY_PAID",
        "ALREADY_PAID_OR_WAITING",
        "PAYMENT_SCHEDULE_ALREADY_EXISTS",
        "IDEMPOTENCY_OUTSTANDING_REQUEST",
    ],
};

/// `message` is left out: it can quote the request, billing key and phone number included.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ApiError {
    #[serde(rename = "type")]
    kind: String,
    pg_code: Option<String>,
    pg_message: Option<String>,
}

pub(super) fn read(reply: &Reply) -> CallError {
    match reply.json::<ApiError>() {
        Ok(error) => CallError::Coded {
            api: API,
            codes: &CODES,
            code: error.kind,
            words: [error.pg_message, error.pg_code]
                .into_iter()
                .flatten()
                .reduce(|message, code| format!("{message} [{code}]")),
        },
        Err(_) => GatewayError::Answered(API, reply.status.to_string()).into(),
    }
}
