use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::list::List;
use crate::domain::named_ids::{CardId, CustomerId};
use crate::domain::payment::{CardRole, GatewayApi, Method, Provider};
use crate::domain::secret::Secret;
use crate::flows::Error;
use crate::flows::cards::{self, OfferedCard};
use crate::flows::checkout::registration::Registration;
use crate::http::auth::{Key, Orders, Read};
use crate::http::extract::{Body, Ids};
use crate::http::{Answer, State, fields};
use crate::store::queries;
use crate::store::resources::Card;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CardChoice {
    pub payment_method: PaymentMethod,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum PaymentMethod {
    /// A PortOne V2 billing key, issued to this customer's id.
    Portone {
        #[schema(value_type = String)]
        billing_key: Secret,
    },
    /// A PortOne V1 key. One that names no customer is taken only from an API key.
    PortoneV1 {
        #[schema(value_type = String)]
        customer_uid: Secret,
    },
    /// What Toss's `requestBillingAuth` gave, under the checkout's `customerKey`.
    Toss {
        #[schema(value_type = String)]
        auth_key: Secret,
    },
    /// One that the customer has saved.
    Saved { id: String },
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CardInput {
    payment_method: PaymentMethod,
    /// `default` if left out.
    role: Option<CardRole>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RoleInput {
    role: CardRole,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CardCheckoutInput {
    /// Without it, the first healthy route's.
    gateway: Option<Provider>,
    /// `card`, or a wallet. Without it a card, if any route registers one.
    method: Option<Method>,
    /// Needed only where no one route's tax contract fits all of the customer's subscriptions.
    subscription_id: Option<String>,
    /// Your app's URL scheme, if the window opens in its web view.
    app_scheme: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CardCheckout {
    gateway: Provider,
    /// The argument for the gateway's browser SDK.
    #[schema(value_type = Object)]
    checkout: Value,
}

impl PaymentMethod {
    pub(super) fn checked(self) -> Result<OfferedCard, Error> {
        let (api, field, token) = match self {
            Self::Portone { billing_key } => (GatewayApi::PortOne, "billing_key", billing_key),
            Self::PortoneV1 { customer_uid } => {
                (GatewayApi::PortOneV1, "customer_uid", customer_uid)
            }
            Self::Toss { auth_key } => (GatewayApi::TossBilling, "auth_key", auth_key),
            Self::Saved { id } => return Ok(OfferedCard::Saved(id)),
        };
        fields::gateway_token(&format!("payment_method.{field}"), token.expose())?;
        Ok(OfferedCard::Token(api, token))
    }
}

/// List a customer's cards
#[utoipa::path(get, path = "/v1/customers/{id}/payment-methods", tag = "cards", security(("api_key" = ["read"])),
    params(("id" = String, Path)),
    responses((status = 200, description = "All that are not deleted, oldest first", body = List<Card>)))]
pub(super) async fn list_cards(
    app: State,
    _: Key<Read>,
    Ids(id): Ids<String>,
) -> Answer<List<Card>> {
    let saved = queries::cards(app.store.reader(), &cards::customer(&app, &id).await?.id).await?;
    Ok(List::whole(saved).render(|card| Card::from(&card)))
}

/// Start registering a card
///
/// Gives what the browser needs to have a key issued without an order. Changes nothing.
/// 422 `no_route`, `buyer_details_required`.
#[utoipa::path(post, path = "/v1/customers/{id}/card-checkout", tag = "cards", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = CardCheckoutInput,
    responses((status = 200, description = "The checkout", body = CardCheckout)))]
pub(super) async fn create_card_checkout(
    app: State,
    _: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<CardCheckoutInput>,
) -> Answer<CardCheckout> {
    let app_scheme = fields::app_scheme(body.app_scheme.as_deref())?;
    let registration = Registration {
        customer_id: &id,
        gateway: body.gateway,
        method: body.method,
        subscription_id: body.subscription_id.as_deref(),
        app_scheme: app_scheme.as_deref(),
        role: CardRole::Spare,
    };
    let offer = registration.first_offer(&app).await?;
    cards::require_details(&offer.missing_details)?;
    Ok(Json(CardCheckout {
        gateway: offer.choice.route.gateway,
        checkout: offer.checkout,
    }))
}

/// Add a card
///
/// As the default it takes over the customer's subscriptions, and any that is past due is tried at
/// once. Safe to repeat. 422 `invalid_payment_method`.
#[utoipa::path(post, path = "/v1/customers/{id}/payment-methods", tag = "cards", security(("api_key" = ["orders"])),
    params(("id" = String, Path)), request_body = CardInput,
    responses((status = 200, description = "The card", body = Card)))]
pub(super) async fn add_card(
    app: State,
    key: Key<Orders>,
    Ids(id): Ids<String>,
    Body(body): Body<CardInput>,
) -> Answer<Card> {
    let role = body.role.unwrap_or(CardRole::Default);
    Ok(Json(Card::from(
        &cards::put(&app, &key.actor, &id, body.payment_method.checked()?, role).await?,
    )))
}

/// Set a card's role
#[utoipa::path(put, path = "/v1/customers/{id}/payment-methods/{method_id}", tag = "cards", security(("api_key" = ["orders"])),
    params(("id" = String, Path), ("method_id" = String, Path)), request_body = RoleInput,
    responses((status = 200, description = "The card", body = Card)))]
pub(super) async fn set_card_role(
    app: State,
    key: Key<Orders>,
    Ids((id, method_id)): Ids<(String, String)>,
    Body(body): Body<RoleInput>,
) -> Answer<Card> {
    Ok(Json(Card::from(
        &cards::put(
            &app,
            &key.actor,
            &id,
            OfferedCard::Saved(method_id),
            body.role,
        )
        .await?,
    )))
}

/// Delete a card
///
/// Its key is deleted at the gateway too. 409 `payment_method_in_use`.
#[utoipa::path(delete, path = "/v1/customers/{id}/payment-methods/{method_id}", tag = "cards", security(("api_key" = ["orders"])),
    params(("id" = String, Path), ("method_id" = String, Path)),
    responses((status = 200, description = "The card", body = Card)))]
pub(super) async fn delete_card(
    app: State,
    key: Key<Orders>,
    Ids((id, method_id)): Ids<(String, String)>,
) -> Answer<Card> {
    Ok(Json(Card::from(
        &cards::delete::on_request(&app, &key.actor, CustomerId(&id), CardId(&method_id)).await?,
    )))
}
