use super::{try_again, unreadable};
use crate::domain::payment::Provider;
use crate::flows::{Error, webhooks};
use crate::gateways::toss::webhook;
use crate::http::State;
use crate::http::extract::Raw;
use crate::http::problem::Problem;

/// Receive a Toss webhook
///
/// `PAYMENT_STATUS_CHANGED` and `DEPOSIT_CALLBACK` make hanbeon ask Toss about the order. They are
/// unsigned, so they are rate-limited. 400 is an unreadable body, 503 "try again".
#[utoipa::path(post, path = "/webhooks/toss", tag = "webhooks", request_body = Object,
    responses((status = 200, description = "Done, or ignored")))]
pub(super) async fn toss_webhook(app: State, Raw(body): Raw) -> Result<(), Problem> {
    app.gateways
        .get(Provider::Toss)
        .map_err(|_| Error::NotFound("gateway"))?;
    match webhook::read(&body).map_err(unreadable)? {
        Some(order_id) => webhooks::take_hint(&app, Provider::Toss, order_id)
            .await
            .map_err(try_again),
        None => Ok(()),
    }
}
