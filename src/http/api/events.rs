use serde::Deserialize;
use utoipa::IntoParams;

use super::list::{Limit, List};
use crate::http::auth::{Key, Read};
use crate::http::extract::Params;
use crate::http::{Answer, State};
use crate::store::resources::Event;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EventQuery {
    /// The id of the last event that you have handled.
    after: Option<String>,
    /// 1 to 500; 100 by default.
    #[param(value_type = Option<u16>)]
    limit: Option<String>,
}

/// List events
///
/// Oldest first. A reader that always passes the last id it saw misses nothing.
#[utoipa::path(get, path = "/v1/events", tag = "events", security(("api_key" = ["read"])), params(EventQuery), responses((status = 200, description = "A page", body = List<Event>)))]
pub(super) async fn list_events(
    app: State,
    _: Key<Read>,
    Params(query): Params<EventQuery>,
) -> Answer<List<Event>> {
    let limit = Limit::new(query.limit.as_deref())?;
    let rows = app
        .store
        .events_after(query.after.as_deref(), limit.rows())
        .await?;
    Ok(limit.page(rows, |row| row.id.clone())?.render(Event::from))
}
