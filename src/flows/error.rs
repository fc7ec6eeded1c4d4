//! Why a flow did not finish. The first three changed nothing and will not succeed if repeated.

use chrono::TimeDelta;

use crate::domain::order::Failure;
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
    #[error("`{field}` {problem}")]
    Invalid {
        code: &'static str,
        field: String,
        problem: String,
    },
    /// The state of things does not allow it.
    #[error("{}", .0.message)]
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
    pub(crate) fn invalid(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::unusable("invalid_field", field, problem)
    }

    /// A field that is well formed and cannot be used, for the reason that `code` names.
    pub(crate) fn unusable(
        code: &'static str,
        field: impl Into<String>,
        problem: impl Into<String>,
    ) -> Self {
        Self::Invalid {
            code,
            field: field.into(),
            problem: problem.into(),
        }
    }

    pub(crate) fn conflict(code: &str, message: impl AsRef<str>) -> Self {
        Self::Conflict(Failure::new(code, message))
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
