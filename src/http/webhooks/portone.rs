use axum::http::{HeaderMap, StatusCode};
use chrono::Utc;

use super::{try_again, unreadable};
use crate::domain::messages::ErrorCode;
use crate::domain::payment::GatewayApi;
use crate::flows::checkout::key_webhook;
use crate::flows::{Error, cards, webhooks};
use crate::gateways::News;
use crate::gateways::portone::webhook::WebhookError;
use crate::http::State;
use crate::http::extract::Raw;
use crate::http::problem::Problem;

/// Receive a PortOne V2 webhook
///
/// Signed as Standard Webhooks, in body version 2024-04-25 or 2024-01-01. A 200 comes after the
/// commit. 401 is a missing, stale or wrong signature, 400 an unreadable body, 503 "try again".
#[utoipa::path(post, path = "/webhooks/portone", tag = "webhooks", request_body = Object, responses((status = 200, description = "Done, or ignored")))]
pub(super) async fn portone_webhook(
    app: State,
    headers: HeaderMap,
    Raw(body): Raw,
) -> Result<(), Problem> {
    let portone = app
        .gateways
        .portone()
        .map_err(|_| Error::NotFound("gateway"))?;
    // The real time: the test clock does not move signatures.
    let news = portone
        .webhooks
        .read(&headers, &body, Utc::now().timestamp())
        .inspect_err(|error| tracing::warn!(%error, "a PortOne webhook was refused"))
        .map_err(|error| match error {
            WebhookError::Unreadable => unreadable(error),
            _ => Problem::new(
                StatusCode::UNAUTHORIZED,
                ErrorCode::InvalidSignature,
                error.to_string(),
            ),
        })?;
    match news {
        News::Payment(payment_id) => webhooks::look_at(&app, GatewayApi::PortOne, payment_id)
            .await
            .map_err(try_again),
        News::Dispute(payment_id) => webhooks::take_dispute(&app, GatewayApi::PortOne, payment_id)
            .await
            .map_err(try_again),
        News::KeyDeleted(key) => Ok(cards::delete::on_news(&app, GatewayApi::PortOne, &key).await?),
        News::KeyChanged(key) => key_webhook::on_key_changed(&app, GatewayApi::PortOne, key)
            .await
            .map_err(try_again),
        News::Nothing => Ok(()),
    }
}
