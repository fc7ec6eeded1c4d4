//! Gives each request an id, a line in the log and a count. Paths and queries can hold tokens and
//! billing keys, so only the route's pattern is recorded.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use crate::domain::ids::{is_plain_id, new_id};

const REQUEST_ID: &str = "x-request-id";

pub(super) async fn trace(request: Request, next: Next) -> Response {
    let offered = request
        .headers()
        .get(REQUEST_ID)
        .and_then(|id| id.to_str().ok())
        .filter(|id| is_plain_id(id));
    let request_id = offered.map_or_else(|| new_id("req"), str::to_owned);
    let route = request
        .extensions()
        .get::<MatchedPath>()
        .map_or("", MatchedPath::as_str)
        .to_owned();
    let order_id = request
        .uri()
        .path()
        .split('/')
        .nth(3)
        .filter(|_| route.starts_with("/v1/orders/{id}"));
    let span =
        tracing::info_span!("request", request_id, method = %request.method(), route, order_id);

    let (began, is_safe) = (Instant::now(), request.method().is_safe());
    let mut response = next.run(request).instrument(span.clone()).await;
    let status = response.status();
    // Polls and probes would drown the rest.
    if !is_safe || status.is_server_error() {
        let _entered = span.enter();
        tracing::info!(
            status = status.as_u16(),
            ms = u32::try_from(began.elapsed().as_millis()).ok(),
            "answered"
        );
    }
    metrics::counter!("hanbeon_requests_total", "route" => route, "status" => status.as_str().to_owned()).increment(1);
    if let Ok(id) = HeaderValue::from_str(&request_id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    response
}
