use super::{try_again, unreadable};
use crate::domain::payment::GatewayApi;
use crate::flows::{Error, webhooks};
use crate::gateways::portone_v1::webhook;
use crate::http::State;
use crate::http::extract::Raw;
use crate::http::problem::Problem;

/// Receive a PortOne V1 webhook
///
/// JSON or a form. It is unsigned, so it is rate-limited and only makes hanbeon ask about the
/// order. 400 is an unreadable body, 503 "try again".
#[utoipa::path(post, path = "/webhooks/portone-v1", tag = "webhooks", request_body = Object,
    responses((status = 200, description = "Done, or ignored")))]
pub(super) async fn portone_v1_webhook(app: State, Raw(body): Raw) -> Result<(), Problem> {
    app.gateways
        .get(GatewayApi::PortOneV1)
        .map_err(|_| Error::NotFound("gateway"))?;
    let hint = webhook::read(&body).map_err(unreadable)?;
    webhooks::take_hint(
        &app,
        GatewayApi::PortOneV1,
        hint.order_id,
        Some(hint.transaction_id),
    )
    .await
    .map_err(try_again)
}
