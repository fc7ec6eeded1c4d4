//! Who is looking. Every page takes a [`Visit`], so none can skip the login or the audit log.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use maud::Markup;

use super::{login, second_factor};
use crate::domain::actor::Role;
use crate::domain::language::Lang;
use crate::domain::secret::Secret;
use crate::flows::operators::{self, sessions};
use crate::flows::{App, Error};
use crate::http::pages::{self, Word};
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

    /// Whether all that it may do is add a second factor, or log out.
    pub(super) async fn must_enrol(&self, app: &App) -> Result<bool, Error> {
        operators::second_factor::is_owed(app, &self.operator).await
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
    /// What became of the last action. It is read first, so that the rest of the page is no older.
    pub outcome: Markup,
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
            csrf: app.cipher.sign(&login::csrf_claim(&session.token)),
            operator: session.operator,
            token: session.token,
            outcome: Markup::default(),
            lang: pages::language_of(&uri, headers),
            uri,
        }
    }

    /// Whether they may download the books' files, which hold bank accounts and pay.
    pub(super) const fn keeps_books(&self) -> bool {
        matches!(self.operator.role, Role::Finance | Role::Admin)
    }

    pub(super) fn check_is_admin(&self) -> Result<(), Problem> {
        (self.operator.role == Role::Admin)
            .then_some(())
            .ok_or_else(super::actions::forbidden)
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
        if parts.uri.path() != second_factor::PAGE
            && session.must_enrol(app).await.map_err(failed)?
        {
            return Err(Redirect::to(second_factor::PAGE).into_response());
        }
        let is_file = ["/file", "/workbook", "/withholding"]
            .iter()
            .any(|end| parts.uri.path().ends_with(end))
            || parts.uri.path().starts_with("/console/coupons/batches/");
        let deed = if is_file { Word::Download } else { Word::View };
        // Without the query: a search can be for a phone number, and this log is never erased.
        operators::record(
            app,
            &session.operator.actor(),
            deed.as_str(),
            parts.uri.path(),
            "",
        )
        .await
        .map_err(failed)?;
        let visit = Self::new(app, session, parts.uri.clone(), &parts.headers);
        let outcome = super::actions::banner(&visit)
            .await
            .map_err(IntoResponse::into_response)?;
        Ok(Self { outcome, ..visit })
    }
}
