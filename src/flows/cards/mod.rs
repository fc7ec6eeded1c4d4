//! Saved cards. Only a gateway's token for one ever reaches us.

pub(crate) mod delete;
mod verify;

pub(crate) use verify::{OfferedCard, VerifiedCard, verify};

use sea_orm::EntityTrait;
use serde_json::Value;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::ids::OrderId;
use crate::domain::money::{Currency, Money};
use crate::domain::payment::{CardRole, Method, Provider};
use crate::gateways::{Sale, Wanted};
use crate::steps::cards;
use crate::store::entities::{customer, payment_method};

pub(crate) async fn customer(app: &App, id: &str) -> Result<customer::Model, Error> {
    customer::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("customer"))
}

/// Which gateway is to issue a new card's key, and the argument for its browser SDK.
pub(crate) async fn checkout(
    app: &App,
    customer_id: &str,
    gateway: Option<Provider>,
) -> Result<(Provider, Value), Error> {
    let buyer = app.buyer(customer(app, customer_id).await?);
    let amount = Money::new(0, Currency::KRW);
    let route = app.choose_route(
        &Wanted {
            gateway,
            method: Method::Card,
            amount,
            recurring: true,
        },
        "gateway",
    )?;
    let sale = Sale {
        order_id: &OrderId::random(),
        name: "정기결제 카드 등록".to_owned(),
        amount,
        tax_free_amount: 0,
        route: Some(&route.name),
        method: None,
        recurring: true,
        expires_at: None,
        buyer,
    };
    Ok((
        route.gateway,
        app.gateways.get(route.api(true))?.checkout(&sale),
    ))
}

/// Saves the card, unless the customer has it already, and gives it `role`.
pub(crate) async fn put(
    app: &App,
    actor: &Actor,
    customer_id: &str,
    offered: OfferedCard,
    role: CardRole,
) -> Result<payment_method::Model, Error> {
    let verified = verify(app, actor, customer_id, offered, None).await?;
    let mut tx = app.store.begin(actor).await?;
    let running = cards::lock_payer(&tx, customer_id).await?;
    let mut card = verified.keep(app, &mut tx).await?;
    cards::set_role(&mut tx, &mut card, role, running).await?;
    tx.commit().await?;
    Ok(card)
}
