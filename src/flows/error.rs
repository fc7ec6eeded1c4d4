//! Why a flow did not finish. The first three changed nothing and will not succeed if repeated.

use chrono::TimeDelta;

use crate::domain::language::Phrase;
use crate::domain::messages::{Complaint, ErrorCause, ErrorCode, Failure};
use crate::gateways::GatewayError;
use crate::notifiers::kafka::KafkaError;
use crate::notifiers::slack::SlackError;
use crate::notifiers::solapi::SolapiError;
use crate::rules::registry::Fault;
use crate::sheets::SheetError;
use crate::store::StoreError;
use crate::store::lock::Busy;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("no such {0}")]
    NotFound(&'static str),
    /// The request is at fault.
    #[error("`{field}` {}", problem.in_english())]
    Invalid {
        code: ErrorCode,
        field: String,
        problem: Complaint,
    },
    /// The state of things does not allow it.
    #[error("{}", .0.in_english())]
    Conflict(Failure),
    #[error("the work is still going on; ask again")]
    Busy,
    /// With how long to wait.
    #[error("no route to a gateway is healthy; try again")]
    RouteDown(TimeDelta),
    #[error(transparent)]
    Rule(#[from] Fault),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Gateway(#[from] GatewayError),
    #[error(transparent)]
    Slack(#[from] SlackError),
    #[error(transparent)]
    Solapi(#[from] SolapiError),
    #[error(transparent)]
    Kafka(#[from] KafkaError),
    #[error(transparent)]
    Sheet(#[from] SheetError),
}

impl Error {
    /// A field whose value can never be right.
    pub(crate) fn invalid(field: impl Into<String>, problem: impl Into<Complaint>) -> Self {
        Self::unusable(ErrorCode::InvalidField, field, problem)
    }

    /// A field that is well formed and cannot be used, for the reason that `code` names.
    pub(crate) fn unusable(
        code: ErrorCode,
        field: impl Into<String>,
        problem: impl Into<Complaint>,
    ) -> Self {
        Self::Invalid {
            code,
            field: field.into(),
            problem: problem.into(),
        }
    }
}

impl From<&Error> for ErrorCause {
    fn from(error: &Error) -> Self {
        match error {
            Error::Gateway(error) => error.into(),
            Error::Rule(fault) => fault.into(),
            Error::Conflict(why) => Self::Refused { why: why.clone() },
            other => Self::Other {
                detail: other.to_string(),
            },
        }
    }
}

impl From<Busy> for Error {
    fn from(_: Busy) -> Self {
        Self::Busy
    }
}

impl From<sea_orm::DbErr> for Error {
    fn from(error: sea_orm::DbErr) -> Self {
        Self::Store(error.into())
    }
}
