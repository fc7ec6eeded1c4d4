//! Who is looking. Every page takes a [`Visit`], so none can skip the login or the audit log.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::login;
use crate::domain::actor::Role;
use crate::domain::language::Lang;
use crate::domain::secret::Secret;
use crate::flows::operators::{self, sessions};
use crate::flows::{App, Error};
use crate::http::pages::{self};
use crate::http::problem::Problem;
use crate::store::entities::operator;

pub(super) const COOKIE: &str = "hanbeon_session";

pub(super) struct Session {
    pub operator: operator::Model,
    pub token: Secret,
}

impl Session {
    pub(super) async fn of(app: &App, headers: &HeaderMap) -> Result<Option<Self>, Error> {
        let Some(token) = pages::cookie(headers, COOKIE).map(Secret::new) else {
            return Ok(None);
        };
        Ok(sessions::find(app, &token)
            .await?
            .map(|operator| Self { operator, token }))
    }

    /// Its signature is on every form, and only this session's own pages can know it.
    pub(super) fn csrf_claim(&self) -> String {
        format!("csrf {}", self.token.expose())
    }
}

pub(super) struct Visit {
    pub app: Arc<App>,
    pub operator: operator::Model,
    pub lang: Lang,
    pub csrf: String,
    /// The session's.
    pub token: Secret,
    pub uri: axum::http::Uri,
}

impl Visit {
    pub(super) fn new(
        app: &Arc<App>,
        session: Session,
        uri: axum::http::Uri,
        headers: &HeaderMap,
    ) -> Self {
        Self {
            app: Arc::clone(app),
            csrf: app.cipher.sign(&session.csrf_claim()),
            operator: session.operator,
            token: session.token,
            lang: pages::language_of(&uri, headers),
            uri,
        }
    }

    /// Whether they may download the books' files, which hold bank accounts and pay.
    pub(super) const fn keeps_books(&self) -> bool {
        matches!(self.operator.role, Role::Finance | Role::Admin)
    }

    pub(super) fn check_keeps_books(&self) -> Result<(), Problem> {
        self.keeps_books()
            .then_some(())
            .ok_or_else(super::actions::forbidden)
    }
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let failed = |error: Error| Problem::from(error).into_response();
        let session = Session::of(app, &parts.headers).await.map_err(failed)?;
        let session =
            session.ok_or_else(|| login::then_back_to(&parts.uri.to_string()).into_response())?;
        // Without the query: a search can be for a phone number, and this log is never erased.
        operators::record(app, &session.operator.actor(), "view", parts.uri.path(), "")
            .await
            .map_err(failed)?;
        Ok(Self::new(app, session, parts.uri.clone(), &parts.headers))
    }
}
