//! Reads a request's parts. Whatever is wrong with one is a 4xx that names it.

use std::time::Duration;

use std::borrow::Cow;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, RawPathParams, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fields;
use super::problem::Problem;
use super::text_fields::check_text_fields;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::secret::fingerprint;
use crate::flows::Error;
use crate::steps::idempotency::Idempotency;

const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Every webhook and nearly every request is below this.
const SMALL_BODY_BYTES: usize = 16 * 1024;
const MAX_BODY_BYTES: usize = 256 * 1024;
/// Others take turns, so that slow senders cannot fill the memory.
static LARGE_BODIES: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(64);
const IDEMPOTENCY_KEY: &str = "Idempotency-Key";

/// The body as it was sent.
pub(super) struct Raw(pub Bytes);

/// A JSON object. An empty body counts as `{}`.
pub(super) struct Body<T>(pub T);

/// A JSON object under an `Idempotency-Key`.
pub(super) struct Keyed<T>(pub Idempotency, pub T);

/// The query string.
pub(super) struct Params<T>(pub T);

/// The ids in the path.
pub(super) struct Ids<T>(pub T);

pub(super) struct OrderPath(pub OrderId);

impl<S: Send + Sync> FromRequest<S> for Raw {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let refuse = |status, code, detail| Problem::new(status, code, detail).at("body");
        let read = async {
            let mut chunks = request.into_body().into_data_stream();
            let mut body = Vec::new();
            let mut turn = None;
            while let Some(chunk) = chunks.next().await {
                body.extend_from_slice(&chunk.map_err(|_| {
                    refuse(
                        StatusCode::BAD_REQUEST,
                        ErrorCode::UnreadableBody,
                        "the body was cut short",
                    )
                })?);
                if body.len() > MAX_BODY_BYTES {
                    return Err(refuse(
                        StatusCode::PAYLOAD_TOO_LARGE,
                        ErrorCode::BodyTooLarge,
                        "the body is over 256 KiB",
                    ));
                }
                if body.len() > SMALL_BODY_BYTES && turn.is_none() {
                    turn = LARGE_BODIES.acquire().await.ok();
                    // Growing by doubling would overshoot the limit, and leave each smaller buffer behind.
                    body.reserve_exact(MAX_BODY_BYTES - body.len());
                }
            }
            Ok(Self(body.into()))
        };
        let read = tokio::time::timeout(BODY_TIMEOUT, read).await;
        read.map_err(|_| {
            refuse(
                StatusCode::REQUEST_TIMEOUT,
                ErrorCode::BodyTooSlow,
                "the body took over 10 s to arrive",
            )
        })?
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        Ok(Self(typed(object(
            &Raw::from_request(request, state).await?.0,
        )?)?))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Keyed<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let key = request
            .headers()
            .get(IDEMPOTENCY_KEY)
            .and_then(|value| value.to_str().ok());
        let key = key
            .filter(|key| (1..=255).contains(&key.len()))
            .map(str::to_owned)
            .ok_or_else(|| {
                let detail =
                    "this route needs an `Idempotency-Key` header of 1 to 255 ASCII characters";
                Problem::new(
                    StatusCode::BAD_REQUEST,
                    ErrorCode::IdempotencyKeyRequired,
                    detail,
                )
                .at(IDEMPOTENCY_KEY)
            })?;
        let path = request.uri().path().to_owned();
        let mut body = object(&Raw::from_request(request, state).await?.0)?;
        // A client that serialises the same request again may order its fields differently.
        body.sort_all_objects();
        let fingerprint = fingerprint(format!("{path} {body}").as_bytes());
        Ok(Self(Idempotency { key, fingerprint }, typed(body)?))
    }
}

/// The filters that say whose rows are wanted. An empty one is a value that the caller lost, and must not give a stranger's.
const WHOSE: [&str; 7] = [
    "customer_id",
    "learner_id",
    "email",
    "phone",
    "order_id",
    "reference",
    "seller_id",
];

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let is_missing = |(name, value): &(Cow<'_, str>, Cow<'_, str>)| {
            value.trim().is_empty() && WHOSE.contains(&&**name)
        };
        if let Some((name, _)) = pairs
            .clone()
            .find(is_missing)
            .filter(|_| parts.uri.path().starts_with("/v1/"))
        {
            return Err(Error::invalid(&*name, "is empty. Leave it out to list everyone's").into());
        }
        // `?after=` with nothing behind it is no filter.
        let given = pairs.filter(|(_, value)| !value.is_empty());
        Ok(Self(typed(
            given
                .map(|(name, value)| (name.into_owned(), Value::from(value)))
                .collect(),
        )?))
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Ids<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let not_text = || Error::invalid("id", "is not UTF-8");
        for (name, id) in &RawPathParams::from_request_parts(parts, state)
            .await
            .map_err(|_| not_text())?
        {
            fields::id(name, id)?;
        }
        Ok(Self(
            Path::from_request_parts(parts, state)
                .await
                .map_err(|_| not_text())?
                .0,
        ))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for OrderPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Ids(id) = Ids::<String>::from_request_parts(parts, state).await?;
        Ok(Self(id.parse().map_err(|_| Error::NotFound("order"))?))
    }
}

fn object(bytes: &[u8]) -> Result<Value, Problem> {
    let parsed =
        serde_json::from_slice(if bytes.is_empty() { b"{}" } else { bytes }).map(Value::Object);
    parsed.map_err(|error| {
        Problem::new(
            StatusCode::BAD_REQUEST,
            ErrorCode::MalformedJson,
            format!("the body is not a JSON object: {error}"),
        )
        .at("body")
    })
}

pub(super) fn typed<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    check_text_fields(&value)?;
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, problem) = (error.path().to_string(), error.inner().to_string());
        match problem.strip_prefix("missing field ") {
            Some(name) => Error::invalid(
                format!("{path}.{}", name.trim_matches('`')).trim_start_matches('.'),
                Complaint::Required,
            ),
            None => Error::invalid(path, Complaint::NotAccepted { detail: problem }),
        }
    })
}
