//! Chooses a page's language: Korean, or English for a browser that asks for it first.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};

use crate::domain::language::Lang;

pub(super) fn chosen_in(uri: &Uri) -> Option<Lang> {
    uri.query()?
        .split('&')
        .find_map(|pair| pair.strip_prefix("lang=")?.parse().ok())
}

pub(in crate::http) fn language_of(uri: &Uri, headers: &HeaderMap) -> Lang {
    let remembered = || super::cookie(headers, "lang")?.parse().ok();
    let accepted = || {
        headers
            .get(ACCEPT_LANGUAGE)?
            .to_str()
            .ok()?
            .split(',')
            .find_map(|tag| tag.trim().get(..2)?.parse().ok())
    };
    chosen_in(uri)
        .or_else(remembered)
        .or_else(accepted)
        .unwrap_or_default()
}

impl<S: Sync> FromRequestParts<S> for Lang {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(language_of(&parts.uri, &parts.headers))
    }
}
