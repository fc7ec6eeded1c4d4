//! What the OpenAPI document says of each route, for the checks that are the same on all of them.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::openapi;
use super::problem::Problem;
use crate::flows::Error;

/// By a route's path, and then by its method in upper case.
pub(super) struct Declared(HashMap<String, HashMap<String, Operation>>);

pub(super) struct Operation {
    query: Vec<String>,
    pub takes_client_token: bool,
}

impl Declared {
    /// Only the merchant's API. Gateways and probes add what they like to a URL.
    pub(super) fn of(document: &Value) -> Self {
        let (paths, mut routes) = (
            document.get("paths").and_then(Value::as_object),
            HashMap::<_, HashMap<_, _>>::new(),
        );
        for (path, method, operation) in paths
            .into_iter()
            .flat_map(openapi::operations)
            .filter(|(path, ..)| path.starts_with("/v1/"))
        {
            let listed = |field| {
                operation
                    .get(field)
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten()
            };
            let in_query = listed("parameters")
                .filter(|parameter| parameter.get("in").is_some_and(|place| place == "query"));
            let operation = Operation {
                query: in_query
                    .filter_map(|parameter| parameter.get("name")?.as_str())
                    .map(str::to_owned)
                    .collect(),
                takes_client_token: listed("security")
                    .any(|scheme| scheme.get("client_token").is_some()),
            };
            routes
                .entry(path.clone())
                .or_default()
                .insert(method.to_uppercase(), operation);
        }
        Self(routes)
    }

    /// That of the request's route under `method`.
    pub(super) fn operation(&self, request: &Request, method: &str) -> Option<&Operation> {
        self.0
            .get(request.extensions().get::<MatchedPath>()?.as_str())?
            .get(method)
    }
}

/// A misspelled filter would otherwise give rows that were not asked for.
pub(super) async fn refuse_unknown_parameters(
    declared: State<Arc<Declared>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(query) = request.uri().query()
        && let Some(Operation { query: known, .. }) =
            declared.operation(&request, request.method().as_str())
        && let Some((name, _)) = url::form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| known.iter().all(|known| known != name))
    {
        let takes = if known.is_empty() {
            "none".to_owned()
        } else {
            known.join(", ")
        };
        return Problem::from(Error::invalid(
            name,
            format!("is no query parameter of this route, which takes {takes}"),
        ))
        .into_response();
    }
    next.run(request).await
}
