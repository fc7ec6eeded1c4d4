use axum::Json;
use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::flows::links;
use crate::http::api::Empty;
use crate::http::auth::{Key, Orders};
use crate::http::extract::{Body, OrderPath};
use crate::http::{Answer, State};

#[derive(Serialize, ToSchema)]
pub(super) struct ClientToken {
    client_token: String,
    expires_at: DateTime<Utc>,
}

/// Issue a new client token
///
/// A token lasts 24 hours. Earlier ones stay valid until they expire.
#[utoipa::path(post, path = "/v1/orders/{id}/client-token", tag = "orders", security(("api_key" = ["orders"])), params(("id" = String, Path)), request_body = Empty, responses((status = 200, description = "The token", body = ClientToken)))]
pub(super) async fn issue_client_token(
    app: State,
    _: Key<Orders>,
    OrderPath(id): OrderPath,
    _: Body<Empty>,
) -> Answer<ClientToken> {
    let (client_token, expires_at) = links::client_token(&app, &app.order(&id).await?.id);
    Ok(Json(ClientToken {
        client_token,
        expires_at,
    }))
}
