//! Errors as `application/problem+json`.

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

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
    pub detail: String,
    /// The field, header or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip)]
    retry_after_seconds: i64,
}

impl Problem {
    pub(super) fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            status: status.as_u16(),
            title,
            code: code.to_owned(),
            detail: detail.into(),
            field: None,
            retry_after_seconds: RETRY_AFTER_SECONDS,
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
            Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, "not_found", detail),
            Error::Invalid { code, field, .. } => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, detail).at(field)
            }
            Error::Conflict(failure) => Self::new(StatusCode::CONFLICT, &failure.code, detail),
            Error::Busy => Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail),
            Error::RouteDown(wait) => Self {
                retry_after_seconds: wait.num_seconds() + 1,
                ..Self::new(StatusCode::SERVICE_UNAVAILABLE, "no_healthy_route", detail)
            },
            Error::Gateway(GatewayError::Overloaded(_)) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, "gateway_busy", detail)
            }
            Error::Gateway(_)
            | Error::Slack(_)
            | Error::Solapi(_)
            | Error::Kafka(_)
            | Error::Sheet(_) => hidden(
                StatusCode::SERVICE_UNAVAILABLE,
                "gateway_unavailable",
                "the call to the gateway failed; try again. The server's log has the cause",
            ),
            Error::Store(_) => hidden(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                "the database is not answering; try again",
            ),
            Error::Rule(_) => hidden(
                StatusCode::INTERNAL_SERVER_ERROR,
                "rule_failed",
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
