//! The files in `assets/`, built into the binary.

use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use super::Page;
use crate::flows::Error;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: &[(&str, &str, &str)] = &[
    (
        "hanbeon.css",
        "text/css; charset=utf-8",
        include_str!("../../../assets/hanbeon.css"),
    ),
    (
        "icon.svg",
        "image/svg+xml",
        include_str!("../../../assets/icon.svg"),
    ),
    (
        "follow-order.js",
        SCRIPT,
        include_str!("../../../assets/follow-order.js"),
    ),
    (
        "result.js",
        SCRIPT,
        include_str!("../../../assets/result.js"),
    ),
    (
        "window.js",
        SCRIPT,
        include_str!("../../../assets/window.js"),
    ),
    ("page.js", SCRIPT, include_str!("../../../assets/page.js")),
];

pub(super) async fn serve(Path(name): Path<String>) -> Page<impl IntoResponse> {
    let &(_, media_type, body) = FILES
        .iter()
        .find(|&&(known, ..)| known == name)
        .ok_or(Error::NotFound("asset"))?;

    Ok((
        [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "max-age=300")],
        body,
    ))
}
