//! Reads PortOne's errors by their `type`. An HTTP status says nothing about money.

use serde::Deserialize;

use super::PROVIDER;
use crate::gateways::transport::Reply;
use crate::gateways::{Blame, GatewayError, Outcome, Refusal};

/// Any call can get these, and then did nothing.
const OUR_FAULT: &[&str] = &[
    "INVALID_REQUEST",
    "UNAUTHORIZED",
    "FORBIDDEN",
    "CHANNEL_NOT_FOUND",
    "SUM_OF_PARTS_EXCEEDS_TOTAL_AMOUNT",
    "SUM_OF_PARTS_EXCEEDS_CANCEL_AMOUNT",
];

pub(super) enum CallError {
    Api(ApiError),
    Other(GatewayError),
}

/// `message` is left out: it can quote the request, billing key and phone number included.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ApiError {
    #[serde(rename = "type")]
    kind: String,
    pg_code: Option<String>,
    pg_message: Option<String>,
}

impl ApiError {
    fn detail(self) -> String {
        [Some(self.kind), self.pg_code, self.pg_message]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl CallError {
    pub(super) fn read(reply: &Reply) -> Self {
        reply.json().map_or_else(
            |_| Self::Other(GatewayError::Answered(PROVIDER, reply.status.to_string())),
            Self::Api,
        )
    }

    pub(super) fn is(&self, kind: &str) -> bool {
        matches!(self, Self::Api(error) if error.kind == kind)
    }

    /// `declined` are the types by which this call says a definite no. Any unlisted type is unknown.
    pub(super) fn outcome<T>(self, declined: &[&str]) -> Outcome<T> {
        let blame = match &self {
            error if declined.iter().any(|kind| error.is(kind)) => Some(Blame::Declined),
            error if OUR_FAULT.iter().any(|kind| error.is(kind)) => Some(Blame::Ours),
            _ => None,
        };
        match (self, blame) {
            (Self::Api(error), Some(blame)) => Outcome::Refused(Refusal {
                blame,
                detail: error.detail(),
            }),
            (error, _) => Outcome::Unknown(error.into()),
        }
    }
}

impl From<GatewayError> for CallError {
    fn from(error: GatewayError) -> Self {
        Self::Other(error)
    }
}

impl From<CallError> for GatewayError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Api(error) => Self::Answered(PROVIDER, error.detail()),
            CallError::Other(error) => error,
        }
    }
}
