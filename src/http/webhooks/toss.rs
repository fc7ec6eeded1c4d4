use super::{try_again, unreadable};
use crate::domain::payment::GatewayApi;
use crate::flows::{Error, cards, webhooks};
use crate::gateways::News;
use crate::gateways::toss::webhook;
use crate::http::State;
use crate::http::extract::Raw;
use crate::http::problem::Problem;

/// Receive a Toss webhook
///
/// `PAYMENT_STATUS_CHANGED` and `DEPOSIT_CALLBACK` make hanbeon ask Toss about the order. `BILLING_DELETED`
/// takes a card out of use. They are unsigned, so they are rate-limited. 400 is an unreadable body, 503 "try again".
#[utoipa::path(post, path = "/webhooks/toss", tag = "webhooks", request_body = Object,
    responses((status = 200, description = "Done, or ignored")))]
pub(super) async fn toss_webhook(app: State, Raw(body): Raw) -> Result<(), Problem> {
    app.gateways
        .get(GatewayApi::Toss)
        .map_err(|_| Error::NotFound("gateway"))?;
    match webhook::read(&body).map_err(unreadable)? {
        News::Payment(order_id) => webhooks::take_hint(&app, GatewayApi::Toss, order_id, None)
            .await
            .map_err(try_again),
        News::KeyDeleted(key) => {
            Ok(cards::delete::on_news(&app, GatewayApi::TossBilling, &key).await?)
        }
        News::Dispute(_) | News::KeyChanged(_) | News::Nothing => Ok(()),
    }
}
