//! Who is calling. A handler names what it needs in its signature, so none can forget to check.

use std::marker::PhantomData;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};

use super::extract::OrderPath;
use super::problem::Problem;
use crate::config::{ApiKey, Scope};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::messages::ErrorCode;
use crate::flows::App;
use crate::flows::links::TokenKind;

pub(super) trait Needs {
    const SCOPE: Scope;
}

macro_rules! scopes {
    ($($name:ident),+) => {$(
        pub(super) struct $name;

        impl Needs for $name {
            const SCOPE: Scope = Scope::$name;
        }
    )+};
}

scopes!(
    Read, Catalog, Orders, Lessons, Refunds, Finance, Support, Operate
);

/// An API key with the scope `S`.
pub(super) struct Key<S> {
    pub actor: Actor,
    scopes: Vec<Scope>,
    scope: PhantomData<S>,
}

/// The same, or the client token of the order in the path.
pub(super) struct KeyOrBuyer<S> {
    pub actor: Actor,
    pub order_id: OrderId,
    /// False for a key that only reads, which must not get a link that pays.
    pub may_pay: bool,
    scope: PhantomData<S>,
}

fn bearer(headers: &HeaderMap) -> &str {
    let header = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    header
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim())
}

/// Every key is compared, so the time taken does not show which one matched.
pub(super) fn api_key<'a>(app: &'a App, headers: &HeaderMap) -> Option<&'a ApiKey> {
    let keys = app.config.api_keys.iter();
    keys.fold(None, |found, key| {
        if key.key.matches(bearer(headers)) {
            Some(key)
        } else {
            found
        }
    })
}

impl<S: Needs> FromRequestParts<Arc<App>> for Key<S> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let key = api_key(app, &parts.headers).ok_or_else(|| {
            let detail = "send `Authorization: Bearer KEY`; a client token \
                opens only its own order, and expires";
            Problem::new(StatusCode::UNAUTHORIZED, ErrorCode::Unauthorized, detail)
        })?;
        let key = Self {
            actor: Actor::Key(key.name.clone()),
            scopes: key.scopes.clone(),
            scope: PhantomData,
        };
        key.needs(S::SCOPE)?;
        super::key_audit::note_caller(parts, &key.actor, S::SCOPE);
        Ok(key)
    }
}

impl<S> Key<S> {
    pub(super) fn needs(&self, scope: Scope) -> Result<(), Problem> {
        if self.scopes.contains(&scope) {
            return Ok(());
        }
        let detail = format!("the key `{}` lacks the `{scope}` scope", self.actor.name());
        Err(Problem::new(
            StatusCode::FORBIDDEN,
            ErrorCode::MissingScope,
            detail,
        ))
    }
}

impl<S: Needs> FromRequestParts<Arc<App>> for KeyOrBuyer<S> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let order_id = OrderPath::from_request_parts(parts, app)
            .await
            .map(|path| path.0);
        let (may_pay, actor) = match (
            &order_id,
            TokenKind::OrderApi.open::<OrderId>(app, bearer(&parts.headers)),
        ) {
            (Ok(wanted), Some(opened)) if *wanted == opened => (true, Actor::Buyer),
            _ => {
                let key = Key::<S>::from_request_parts(parts, app).await?;
                (key.needs(Scope::Orders).is_ok(), key.actor)
            }
        };
        Ok(Self {
            actor,
            order_id: order_id?,
            may_pay,
            scope: PhantomData,
        })
    }
}
