use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::payment::Provider;
use crate::domain::secret::Secret;
use crate::flows::Error;
use crate::flows::checkout::{self, Card};
use crate::http::auth::{KeyOrBuyer, Orders};
use crate::http::extract::Body;
use crate::http::{Answer, State, fields};
use crate::store::resources::Order;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Charge {
    payment_method: PaymentMethod,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", deny_unknown_fields)]
enum PaymentMethod {
    /// A PortOne V2 billing key, issued to this order's `customer_id`.
    #[serde(rename = "portone")]
    PortOne {
        #[schema(value_type = String)]
        billing_key: Secret,
    },
    /// One that the customer has been charged with before.
    #[serde(rename = "saved")]
    Saved { id: String },
}

impl PaymentMethod {
    fn checked(self) -> Result<Card, Error> {
        match self {
            Self::PortOne { billing_key } => {
                fields::gateway_token("payment_method.billing_key", billing_key.expose())?;
                Ok(Card::Key(Provider::PortOne, billing_key))
            }
            Self::Saved { id } => Ok(Card::Saved(id)),
        }
    }
}

/// Charge an order to a billing key
///
/// This is how a subscription starts. Safe to repeat. If the gateway's answer is unknown, the order
/// is `confirming`: poll it. 422 `invalid_payment_method` for a key that is not the customer's.
#[utoipa::path(post, path = "/v1/orders/{id}/charge", tag = "orders", security(("api_key" = ["orders"]), ("client_token" = [])), params(("id" = String, Path)), request_body = Charge, responses((status = 200, description = "The order, whatever its state", body = Order)))]
pub(super) async fn charge_order(
    app: State,
    caller: KeyOrBuyer<Orders>,
    Body(body): Body<Charge>,
) -> Answer<Order> {
    checkout::charge(
        &app,
        &caller.actor,
        &caller.order_id,
        body.payment_method.checked()?,
    )
    .await?;
    Ok(Json(checkout::show(&app, &caller.order_id).await?))
}
