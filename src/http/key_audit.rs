//! Puts what API keys change into the audit log. Sales and lessons are left out: there are many of
//! them, and each has its actor on its own timeline.

use std::sync::{Arc, OnceLock};

use axum::extract::{MatchedPath, Request};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use percent_encoding::percent_decode_str;

use super::State;
use super::pages::Word;
use crate::config::Scope;
use crate::domain::actor::Actor;
use crate::flows::operators;

/// Who has been let in, and for what.
#[derive(Clone, Default)]
struct Caller(Arc<OnceLock<(Actor, Scope)>>);

pub(super) fn is_routine(scope: Scope, path: &str) -> bool {
    match scope {
        Scope::Read | Scope::Lessons => true,
        Scope::Orders => !path.starts_with("/v1/subscriptions/"),
        _ => path.starts_with("/v1/test/"),
    }
}

pub(super) fn note_caller(parts: &Parts, actor: &Actor, scope: Scope) {
    if let Some(caller) = parts
        .extensions
        .get::<Caller>()
        .filter(|_| !is_routine(scope, parts.uri.path()))
    {
        caller.0.get_or_init(|| (actor.clone(), scope));
    }
}

pub(super) async fn record(app: State, mut request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    let (caller, method, uri) = (
        Caller::default(),
        request.method().clone(),
        request.uri().clone(),
    );
    let route = request.extensions().get::<MatchedPath>().cloned();
    request.extensions_mut().insert(caller.clone());
    let response = next.run(request).await;
    if let Some(((actor, scope), route)) = caller
        .0
        .get()
        .zip(route)
        .filter(|_| response.status().is_success())
    {
        let id = (route.as_str().split('/').zip(uri.path().split('/')))
            .find(|(part, _)| part.starts_with('{'));
        let subject = percent_decode_str(id.map_or("", |(_, id)| id)).decode_utf8_lossy();
        let detail = format!("{scope} {method} {}", route.as_str());
        // What has been done must not be reported as failed.
        if let Err(error) =
            operators::record(&app, actor, Word::ApiRequest.as_str(), &subject, &detail).await
        {
            tracing::warn!(%error, "cannot add a request to the audit log");
        }
    }
    response
}
