//! Errors as `application/problem+json`.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Complaint, ErrorCode, Failure};
use crate::flows::Error;
use crate::gateways::GatewayError;
use crate::store::StoreError;

pub(super) const MEDIA_TYPE: &str = "application/problem+json";
const RETRY_AFTER_SECONDS: i64 = 5;

/// An error, as RFC 9457 shapes it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(super) struct Problem {
    status: u16,
    #[schema(value_type = String)]
    title: &'static str,
    /// Stable, for programs.
    pub code: String,
    /// For people.
    detail: String,
    /// The field, header or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip)]
    retry_after_seconds: i64,
    /// What a page says first.
    #[serde(skip)]
    pub heading: ErrorCode,
    #[serde(skip)]
    reason: Option<Box<Reason>>,
}

/// A `detail` that can be said in Korean too.
#[derive(Clone, Debug)]
enum Reason {
    Field(Complaint),
    State(Failure),
}

impl Problem {
    pub(super) fn new(status: StatusCode, code: ErrorCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            status: status.as_u16(),
            title,
            code: code.to_string(),
            heading: code,
            reason: None,
            detail: detail.into(),
            field: None,
            retry_after_seconds: RETRY_AFTER_SECONDS,
        }
    }

    /// `None` if there is only English, and `lang` is another.
    pub(super) fn detail_in(&self, lang: Lang) -> Option<String> {
        match (lang, self.reason.as_deref()) {
            (Lang::English, _) => Some(self.detail.clone()),
            (_, None | Some(Reason::Field(Complaint::ForProgrammers { .. }))) => None,
            (_, Some(Reason::Field(complaint))) => Some(complaint.say(lang)),
            (_, Some(Reason::State(failure))) => Some(failure.say(lang)),
        }
    }

    pub(super) fn at(self, field: impl Into<String>) -> Self {
        Self {
            field: Some(field.into()),
            ..self
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let detail = error.to_string();
        // What went wrong inside is for the log: the caller may be a buyer's browser.
        let hidden = |status, code, instead: &str| {
            tracing::error!(error = detail, "request failed");
            Self::new(status, code, instead)
        };
        match error {
            Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, ErrorCode::NotFound, detail),
            Error::Invalid {
                code,
                field,
                problem,
            } => Self {
                reason: Some(Box::new(Reason::Field(problem))),
                ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, detail).at(field)
            },
            Error::Conflict(failure) => {
                let problem = Self::new(StatusCode::CONFLICT, failure.code(), detail);
                Self {
                    code: failure.code_text().to_owned(),
                    reason: Some(Box::new(Reason::State(failure))),
                    ..problem
                }
            }
            Error::Busy | Error::Store(StoreError::Locked) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, ErrorCode::Busy, detail)
            }
            Error::RouteDown(wait) => Self {
                retry_after_seconds: wait.num_seconds() + 1,
                ..Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    ErrorCode::NoHealthyRoute,
                    detail,
                )
            },
            Error::Gateway(GatewayError::Overloaded(_)) => Self::new(
                StatusCode::TOO_MANY_REQUESTS,
                ErrorCode::GatewayBusy,
                detail,
            ),
            Error::Gateway(_)
            | Error::Slack(_)
            | Error::Solapi(_)
            | Error::Kafka(_)
            | Error::Sheet(_) => hidden(
                StatusCode::SERVICE_UNAVAILABLE,
                ErrorCode::GatewayUnavailable,
                "the call to the gateway failed; try again. The server's log has the cause",
            ),
            Error::Store(StoreError::ReadOnly | StoreError::Outdated(_)) => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                ErrorCode::DatabaseUnavailable,
                detail,
            ),
            Error::Store(StoreError::Sealed) => hidden(
                StatusCode::SERVICE_UNAVAILABLE,
                ErrorCode::EncryptionKeyMissing,
                &detail,
            ),
            Error::Store(_) => hidden(
                StatusCode::SERVICE_UNAVAILABLE,
                ErrorCode::DatabaseUnavailable,
                "the database is not answering; try again",
            ),
            Error::Rule(_) => hidden(
                StatusCode::INTERNAL_SERVER_ERROR,
                ErrorCode::RuleFailed,
                "a validator or processor failed; see the server's log",
            ),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<sea_orm::DbErr> for Problem {
    fn from(error: sea_orm::DbErr) -> Self {
        Error::from(error).into()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let retry_after = self.retry_after_seconds;
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(&self)).into_response();
        // For the pages, which show it to a person instead.
        response.extensions_mut().insert(self);
        let advice = match status {
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                Some((RETRY_AFTER, retry_after.into()))
            }
            _ => None,
        };
        response.headers_mut().extend(advice);
        response
    }
}
