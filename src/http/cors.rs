//! Lets the merchant's own pages call what an order's client token opens, and import `follow-order.js`.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_METHOD, ORIGIN,
    VARY,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::auth;
use super::declared::Declared;
use crate::flows::App;

const SCRIPT: &str = "/assets/follow-order.js";

pub(super) async fn answer(
    State((app, declared)): State<(Arc<App>, Arc<Declared>)>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let preflight = headers
        .get(ACCESS_CONTROL_REQUEST_METHOD)
        .filter(|_| request.method() == Method::OPTIONS)
        .cloned();
    let method = preflight
        .as_ref()
        .and_then(|method| method.to_str().ok())
        .unwrap_or(request.method().as_str());
    let is_open = request.uri().path() == SCRIPT
        || declared
            .operation(&request, method)
            .is_some_and(|operation| operation.takes_client_token);
    if !is_open {
        return next.run(request).await;
    }
    let is_own = |origin: &&HeaderValue| {
        app.config
            .pages
            .return_origins
            .iter()
            .map(url::Url::origin)
            .any(|own| own.is_tuple() && **origin == own.ascii_serialization())
    };
    // An API key belongs on a server. A page that sends one can read no answer, so it never ships.
    let origin = headers
        .get(ORIGIN)
        .filter(is_own)
        .filter(|_| auth::api_key(&app, headers).is_none())
        .cloned();
    let mut response = match preflight.filter(|_| origin.is_some()) {
        Some(method) => {
            let allowed = [
                (ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type"),
                (ACCESS_CONTROL_MAX_AGE, "600"),
            ];
            (
                StatusCode::NO_CONTENT,
                [(ACCESS_CONTROL_ALLOW_METHODS, method)],
                allowed,
            )
                .into_response()
        }
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .append(VARY, HeaderValue::from_static("origin"));
    if let Some(origin) = origin {
        response.headers_mut().extend([
            (ACCESS_CONTROL_ALLOW_ORIGIN, origin),
            (
                ACCESS_CONTROL_EXPOSE_HEADERS,
                HeaderValue::from_static("retry-after"),
            ),
        ]);
    }
    response
}
