//! The pages that buyers see, and what the console shares with them. A checkout's URL holds the token
//! that opens it, so there is no login to lose on the way to a card's app.

mod assets;
mod business;
mod checkout;
mod contract;
mod finish;
pub(super) mod form;
pub(super) mod inputs;
mod lang;
pub(crate) mod layout;
mod portal;
mod result;
mod window;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ORIGIN, REFERRER_POLICY, SET_COOKIE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use cookie::{Cookie, SameSite};

use super::problem::Problem;
use crate::config::Config;
use crate::domain::messages::ErrorCode;
use crate::flows::App;

pub(super) use self::lang::language_of;
pub(crate) use self::words::Word;
use crate::domain::language::Lang;

const STRICT: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(super) type PageRoutes = Router<Arc<App>>;
/// [`page_headers`] turns the problem into a page.
pub(super) type Page<T = maud::Markup> = Result<T, Problem>;

pub(super) fn routes() -> PageRoutes {
    Router::new()
        .route("/assets/{name}", get(assets::serve))
        .route("/pay/{token}", get(checkout::show))
        .route("/pay/{token}/again", post(checkout::order_again))
        .route("/pay/{token}/window", post(checkout::open_window))
        .route(
            "/pay/{token}/return",
            get(finish::wait).post(finish::finish),
        )
        .merge(portal::routes())
}

const LANGUAGE_KEPT_FOR: cookie::time::Duration = cookie::time::Duration::days(365);

/// Gives every page its headers, and remembers a choice of language.
pub(crate) async fn page_headers(app: super::State, request: Request, next: Next) -> Response {
    let lang = language_of(request.uri(), request.headers());
    let chosen = lang::chosen_in(request.uri());
    let is_for_operators = request.uri().path().starts_with("/console");
    let mut response = next.run(request).await;
    if let Some(problem) = response.extensions_mut().remove::<Problem>() {
        response = (
            response.status(),
            response
                .headers()
                .get(SET_COOKIE)
                .map(|cookie| [(SET_COOKIE, cookie.clone())]),
            layout::trouble(&app.config, lang, &problem, is_for_operators),
        )
            .into_response();
    }
    let headers = response.headers_mut();
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, STRICT),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "strict-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        headers
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    let remembered = |lang: Lang| {
        Cookie::build(("lang", lang.as_str()))
            .path("/")
            .max_age(LANGUAGE_KEPT_FOR)
            .same_site(SameSite::Lax)
    };
    if let Some(cookie) = chosen.and_then(|lang| remembered(lang).to_string().parse().ok()) {
        headers.append(SET_COOKIE, cookie);
    }
    response
}

pub(super) fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers
        .get_all(axum::http::header::COOKIE)
        .iter()
        .filter_map(|line| line.to_str().ok());
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name)?
        .value_raw()
}

/// False if another site's page has posted it. `SameSite` alone lets a sibling domain through.
pub(super) fn is_own_form(config: &Config, headers: &HeaderMap) -> bool {
    match (headers.get("sec-fetch-site"), headers.get(ORIGIN)) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => *origin == config.public_url.origin().ascii_serialization(),
        (None, None) => true,
    }
}

fn link_expired() -> Problem {
    Problem::new(
        StatusCode::NOT_FOUND,
        ErrorCode::LinkExpired,
        "the link is wrong, or has expired",
    )
}
