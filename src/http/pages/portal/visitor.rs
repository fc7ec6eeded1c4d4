//! Who is in the portal. A link's token is exchanged for a cookie, and so stays out of later URLs.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect};
use cookie::{Cookie, SameSite};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::domain::messages::NoteKind;
use crate::flows::App;
use crate::flows::links::{LONGEST_PORTAL_LINK, TokenKind};
use crate::http::State;
use crate::http::pages::{Page, cookie, is_own_form, link_expired};
use crate::http::problem::Problem;
use crate::store::entities::timeline;

const COOKIE: &str = "hanbeon_portal";

/// Their id.
pub(super) struct Customer(pub String);

impl FromRequestParts<Arc<App>> for Customer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Page<Self> {
        let token = cookie(&parts.headers, COOKIE)
            .filter(|_| parts.method.is_safe() || is_own_form(&app.config, &parts.headers));
        customer_id(app, TokenKind::Portal, token.ok_or_else(link_expired)?)
            .await
            .map(Self)
    }
}

/// The cookie opens the portal for as long as the link would. One that has expired still replaces
/// the last visitor's.
pub(super) async fn enter(app: State, Path(token): Path<String>) -> impl IntoResponse {
    let opened = customer_id(&app, TokenKind::Portal, &token).await;
    let cookie = Cookie::build((COOKIE, if opened.is_ok() { token } else { String::new() }))
        .path("/portal")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.config.public_url.scheme() == "https");
    (
        [(SET_COOKIE, cookie.to_string())],
        opened.map(|_| Redirect::to("/portal")),
    )
}

/// A token from before an erasure must not bring a card or a subscription back.
pub(super) async fn customer_id(app: &App, kind: TokenKind, token: &str) -> Page<String> {
    let id: String = kind.open(app, token).ok_or_else(link_expired)?;
    let erasure = timeline::Entity::find()
        .filter(timeline::Column::CustomerId.eq(&id))
        .filter(timeline::Column::Kind.eq(NoteKind::CustomerErased.as_str()))
        .filter(timeline::Column::At.gt(app.store.now() - LONGEST_PORTAL_LINK));
    erasure
        .one(app.store.reader())
        .await?
        .map_or(Ok(id), |_| Err(link_expired()))
}
