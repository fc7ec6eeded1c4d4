//! The reference page: Swagger UI, built into the binary, on `/openapi.json`.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use utoipa_swagger_ui::Config;

use crate::flows::Error;
use crate::http::pages::{Page, PageRoutes};

/// Its icons are data URLs, and it sets styles inline. It runs only its own scripts, and calls only this server.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(in crate::http) fn routes() -> PageRoutes {
    PageRoutes::new()
        .route("/docs", get(async || Redirect::permanent("/docs/")))
        .route("/docs/", get(async || file("")))
        .route(
            "/docs/{name}",
            get(async |Path(name): Path<String>| file(&name)),
        )
}

fn file(name: &str) -> Page<impl IntoResponse + use<>> {
    // By default the page would send the document's address to a public validator.
    let config = Config::from("/openapi.json")
        .validator_url("none")
        .use_base_layout()
        .filter(true);
    let file = utoipa_swagger_ui::serve(name, Arc::new(config))
        .ok()
        .flatten()
        .ok_or(Error::NotFound("file"))?;
    Ok((
        [
            (CONTENT_TYPE, file.content_type.to_string()),
            (CONTENT_SECURITY_POLICY, POLICY.to_owned()),
        ],
        file.bytes,
    ))
}
