//! Toss's error codes. It publishes no list of which ones mean "not charged", so only those that
//! plainly do are here. `PROVIDER_ERROR`, for one, is a 400 whose outcome is unknown.

use serde::Deserialize;

use crate::gateways::GatewayError;
use crate::gateways::error::{CallError, Codes};
use crate::gateways::transport::{Reply, optional};

const CODES: Codes = Codes {
    key_gone: &["ALREADY_REMOVED_BILLING_KEY"],
    credentials: &[
        "UNAUTHORIZED_KEY",
        "INVALID_API_KEY",
        "INCORRECT_BASIC_AUTH_FORMAT",
    ],
    setup: &[
        "NOT_FOUND_TERMINAL_ID",
        "NOT_SUPPORTED_METHOD",
        "INVALID_UNREGISTERED_SUBMALL",
        "NOT_REGISTERED_BUSINESS",
    ],
    request: &[
        "INVALID_REQUEST",
        "FORBIDDEN_REQUEST",
        "BELOW_MINIMUM_AMOUNT",
        "NOT_MATCHES_CUSTOMER_KEY",
        "INVALID_IDEMPOTENCY_KEY",
    ],
    inconclusive: &[
        "ALREADY_PROCESSED_PAYMENT",
        "DUPLICATED_ORDER_ID",
        "IDEMPOTENT_REQUEST_PROCESSING",
        "ALREADY_PROCESSING_REQUEST",
        "UNAPPROVED_ORDER_ID",
        "FORBIDDEN_CONSECUTIVE_REQUEST",
    ],
};

/// A confirm or a charge took nothing.
pub(super) const DECLINES: &[&str] = &[
    "REJECT_CARD_PAYMENT",
    "REJECT_ACCOUNT_PAYMENT",
    "REJECT_CARD_COMPANY",
    "EXCEED_MAX_ONE_DAY_AMOUNT",
    "NOT_AVAILABLE_BANK",
    "EXCEED_MAX_DAILY_PAYMENT_COUNT",
    "EXCEED_MAX_PAYMENT_AMOUNT",
    "EXCEED_MAX_AMOUNT",
    "EXCEED_MAX_MONTHLY_PAYMENT_AMOUNT",
    "NOT_AVAILABLE_PAYMENT",
    "INVALID_STOPPED_CARD",
    "INVALID_CARD_LOST_OR_STOLEN",
    "INVALID_CARD_EXPIRATION",
    "INVALID_CARD_NUMBER",
    "INVALID_REJECT_CARD",
    "NOT_SUPPORTED_CARD_TYPE",
    "INVALID_BILL_KEY_REQUEST",
    "FDS_ERROR",
    "EXCEED_MAX_AUTH_COUNT",
    "INVALID_PASSWORD",
    "REJECT_TOSSPAY_INVALID_ACCOUNT",
    "RESTRICTED_TRANSFER_ACCOUNT",
    "INVALID_ACCOUNT_INFO_RE_REGISTER",
    "EXCEED_MAX_ONE_DAY_WITHDRAW_AMOUNT",
    "EXCEED_MAX_ONE_TIME_WITHDRAW_AMOUNT",
    "NOT_ALLOWED_POINT_USE",
    "EXCEED_MAX_CARD_INSTALLMENT_PLAN",
    "INVALID_CARD_INSTALLMENT_PLAN",
    "NOT_SUPPORTED_MONTHLY_INSTALLMENT_PLAN",
    "NOT_SUPPORTED_INSTALLMENT_PLAN_CARD_OR_MERCHANT",
    "INVALID_AUTHORIZE_AUTH",
    "NOT_FOUND_PAYMENT_SESSION",
    "NOT_FOUND_PAYMENT",
];

/// This cancel did nothing. The last four also come when an earlier one did it, which the inquiry
/// after every refusal shows.
pub(super) const CANCEL_REFUSALS: &[&str] = &[
    "INVALID_REFUND_ACCOUNT_INFO",
    "INVALID_REFUND_ACCOUNT_NUMBER",
    "INVALID_BANK",
    "FORBIDDEN_BANK_REFUND_REQUEST",
    "REFUND_REJECTED",
    "EXCEED_CANCEL_AMOUNT_DISCOUNT_AMOUNT",
    "NOT_CANCELABLE_PAYMENT",
    "EXCEED_MAX_REFUND_DUE",
    "NOT_ALLOWED_PARTIAL_REFUND",
    "NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT",
    "NOT_CANCELABLE_PAYMENT_FOR_DORMANT_USER",
    "NOT_FOUND_PAYMENT",
    "ALREADY_CANCELED_PAYMENT",
    "ALREADY_REFUND_PAYMENT",
    "NOT_MATCHES_REFUNDABLE_AMOUNT",
    "NOT_CANCELABLE_AMOUNT",
];

/// This cancel did nothing, and a new one may work later.
pub(super) const CANCEL_LATER: &[&str] = &[
    "NOT_AVAILABLE_BANK",
    "EXCEED_CANCEL_LIMIT",
    "FORBIDDEN_CONSECUTIVE_REQUEST",
];

#[derive(Deserialize)]
struct ApiError {
    code: String,
    #[serde(default, deserialize_with = "optional")]
    message: Option<String>,
}

pub(super) fn read(reply: &Reply) -> CallError {
    match reply.json::<ApiError>() {
        // A decline's message is meant for the buyer. Any other could quote the request.
        Ok(ApiError { code, message }) => CallError::Coded {
            api: reply.api,
            codes: &CODES,
            words: message.filter(|_| DECLINES.contains(&code.as_str())),
            code,
        },
        Err(_) => GatewayError::Answered(reply.api, reply.status.to_string()).into(),
    }
}
