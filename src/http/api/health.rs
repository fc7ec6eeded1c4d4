use crate::http::State;
use crate::http::problem::Problem;

/// Check readiness
///
/// 200 when the database answers. Redis and the gateways do not count: the service works, or waits,
/// without them.
#[utoipa::path(get, path = "/readyz", tag = "operations", responses((status = 200, description = "Ready")))]
pub(super) async fn readiness(app: State) -> Result<(), Problem> {
    Ok(app.store.reader().ping().await?)
}
