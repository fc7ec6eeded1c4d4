use axum::Json;
use chrono::TimeDelta;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::cadence::poll_after_ms;
use crate::flows::checkout::{self, Redirect};
use crate::http::auth::{KeyOrBuyer, Orders};
use crate::http::extract::Body;
use crate::http::{Answer, State, fields};
use crate::store::resources::Order;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Confirmation {
    /// For Toss: the redirect's `paymentKey`.
    payment_key: Option<String>,
    /// For Toss: the redirect's `amount`.
    amount: Option<i64>,
    /// For Toss's widget: the redirect's `paymentType`. Only `NORMAL` is taken.
    payment_type: Option<String>,
    /// What the SDK returned or threw, if its window failed. It becomes the order's `window_error`.
    error: Option<WindowError>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WindowError {
    code: String,
    message: Option<String>,
}

/// Confirm an order
///
/// Call it when the buyer returns from the gateway's window. Toss takes the money only on this
/// call. PortOne is asked at once whether it has, and until it answers the order is `confirming`.
/// Safe to repeat. 422 `amount_mismatch`.
#[utoipa::path(post, path = "/v1/orders/{id}/confirm", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = Confirmation, responses((status = 200, description = "The order, whatever its state", body = Order)))]
pub(super) async fn confirm_order(
    app: State,
    caller: KeyOrBuyer<Orders>,
    Body(Confirmation {
        payment_key,
        amount,
        payment_type,
        error,
    }): Body<Confirmation>,
) -> Answer<Order> {
    if let Some(key) = &payment_key {
        fields::gateway_token("payment_key", key)?;
    }
    let answered = checkout::confirm(
        &app,
        &caller.actor,
        &caller.order_id,
        Redirect {
            payment_key,
            amount,
            payment_type,
            error: error.map(|error| fields::window_error(&error.code, error.message.as_deref())),
        },
    )
    .await?;
    let mut order = checkout::show(&app, &caller.order_id).await?;
    if !answered {
        order.poll_after_ms = order
            .poll_after_ms
            .or(Some(poll_after_ms(TimeDelta::zero())));
    }
    Ok(Json(order))
}
