use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::list::List;
use crate::domain::payment::{Method, Provider};
use crate::gateways::BreakerState;
use crate::http::State;
use crate::http::auth::{Key, Read};
use crate::http::problem::Problem;

/// Check readiness
///
/// 200 when the database takes writes. Redis and the gateways do not count: the service works, or waits,
/// without them.
#[utoipa::path(get, path = "/readyz", tag = "operations", responses((status = 200, description = "Ready")))]
pub(super) async fn check_readiness(app: State) -> Result<(), Problem> {
    Ok(app.store.check_writable().await?)
}

/// One way to take a payment.
#[derive(Serialize, ToSchema)]
pub(super) struct Route {
    name: String,
    gateway: Provider,
    /// What it takes payments by.
    methods: Vec<Method>,
    /// What it issues billing keys for.
    subscription_methods: Vec<Method>,
    /// As the process that answers sees it.
    breaker: BreakerState,
}

/// List routes
#[utoipa::path(get, path = "/v1/routes", tag = "operations", security(("api_key" = ["read"])),
    responses((status = 200, description = "All of them, in order of preference", body = List<Route>)))]
pub(super) async fn list_routes(app: State, _: Key<Read>) -> Json<List<Route>> {
    List::whole(app.gateways.routes.all().iter().collect()).render(|route| Route {
        name: route.name.clone(),
        gateway: route.gateway,
        methods: route.methods(false),
        subscription_methods: route.methods(true),
        breaker: route.state(app.store.now()),
    })
}

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", responses((status = 200, description = "Alive")))]
pub(super) async fn check_liveness() {}

/// Get metrics
#[utoipa::path(get, path = "/metrics", tag = "operations", security(("api_key" = ["read"])),
    responses((status = 200, description = "In Prometheus's text format", body = String, content_type = "text/plain")))]
pub(super) async fn get_metrics(app: State, _: Key<Read>) -> Result<String, Problem> {
    Ok(crate::flows::metrics::render(&app).await?)
}
