//! The HTTP interface. A handler parses, authorises, calls one flow and renders.

mod api;
mod auth;
mod console;
mod cors;
mod declared;
mod downloads;
mod extract;
mod fields;
mod key_audit;
mod openapi;
pub(crate) mod pages;
mod problem;
mod server;
mod text_fields;
mod trace;
mod webhooks;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use tracing::Instrument;

use crate::domain::messages::ErrorCode;
use crate::flows::App;
use problem::Problem;

pub(crate) use self::server::serve;

type Routes = utoipa_axum::router::OpenApiRouter<Arc<App>>;
type State = axum::extract::State<Arc<App>>;
type Answer<T> = Result<Json<T>, Problem>;

pub(crate) fn router(app: &Arc<App>) -> Router {
    let (router, generated) = api::routes().merge(webhooks::routes()).split_for_parts();
    let document = openapi::complete(generated);
    let declared = Arc::new(declared::Declared::of(&document));
    let document = (
        [(CONTENT_TYPE, "application/json")],
        Bytes::from(document.to_string()),
    );
    let router = router
        .layer(from_fn_with_state(Arc::clone(app), key_audit::record))
        .layer(from_fn_with_state(
            Arc::clone(&declared),
            declared::refuse_unknown_parameters,
        ))
        .route("/openapi.json", get(async move || document))
        .merge(
            pages::routes()
                .merge(console::routes())
                .merge(openapi::reference::routes())
                .layer(from_fn_with_state(Arc::clone(app), pages::page_headers)),
        );
    // The test of credentials takes its list of paths from this line.
    tracing::trace!(?router);
    router
        // `/` is no route of its own, so that the demo can put its shop there.
        .fallback(async |uri: Uri| match uri.path() {
            "/" => Ok(Redirect::to("/console")),
            _ => Err(Problem::new(
                StatusCode::NOT_FOUND,
                ErrorCode::NotFound,
                "no such route; see /openapi.json",
            )),
        })
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                ErrorCode::MethodNotAllowed,
                "this route takes another method",
            )
        })
        .layer(from_fn_with_state(Arc::clone(app), run_to_the_end))
        .layer(from_fn_with_state(
            (Arc::clone(app), declared),
            cors::answer,
        ))
        .layer(axum::middleware::from_fn(trace::trace))
        .with_state(Arc::clone(app))
}

/// A client that hangs up cancels its handler, so anything that writes runs on a task of its own.
async fn run_to_the_end(app: State, request: Request, next: Next) -> Response {
    let is_usable = async {
        app.store.check_not_outdated()?;
        app.store.follow_test_clock().await
    };
    if request.uri().path() != "/healthz"
        && let Err(error) = is_usable.await
    {
        return Problem::from(error).into_response();
    }
    if request.method().is_safe() {
        return next.run(request).await;
    }
    app.write_requests.fetch_add(1, Ordering::Relaxed);
    app.tasks
        .spawn(next.run(request).in_current_span())
        .await
        .unwrap_or_else(|_| {
            Problem::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                ErrorCode::InternalError,
                "the request failed; see the server's log",
            )
            .into_response()
        })
}
