//! Saved cards. Only a gateway's token for one ever reaches us.

pub(crate) mod delete;
mod verify;

pub(crate) use verify::{OfferedCard, VerifiedCard, verify};

use sea_orm::EntityTrait;

use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::contact::{BuyerDetail, Contact};
use crate::domain::messages::ErrorCode;
use crate::domain::payment::{CardRole, GatewayApi};
use crate::domain::product::Product;
use crate::domain::tax::Tax;
use crate::steps::{cards, lock_learner};
use crate::store::Tx;
use crate::store::entities::{customer, payment_method};

pub(crate) async fn customer(app: &App, id: &str) -> Result<customer::Model, Error> {
    customer::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("customer"))
}

/// Names the details that a PG needs and the customer lacks, if there are any.
pub(crate) fn require_details(missing: &[BuyerDetail]) -> Result<(), Error> {
    let names: Vec<_> = missing.iter().map(|detail| detail.as_str()).collect();
    let Some(first) = names.first() else {
        return Ok(());
    };
    Err(Error::unusable(
        ErrorCode::BuyerDetailsRequired,
        format!("customer.{first}"),
        format!(
            "is missing or in a form that the PG refuses. It needs: {}. PUT /v1/customers/{{id}} first",
            names.join(", ")
        ),
    ))
}

/// Refuses a key whose merchant id would tax `products` otherwise than they are sold.
pub(super) fn check_tax<'a>(
    tx: &Tx,
    route: Option<&str>,
    api: GatewayApi,
    products: impl IntoIterator<Item = &'a Product>,
) -> Result<(), Error> {
    let contract = tx.settings.tax_contract(route, api);
    match products
        .into_iter()
        .find(|&product| !Tax::fits(contract, Tax::needed_for([product])))
    {
        None => Ok(()),
        Some(product) => Err(Error::unusable(
            ErrorCode::InvalidPaymentMethod,
            "payment_method",
            format!(
                "belongs to a merchant id whose `tax` contract does not fit {} (`{}`)",
                product.name, product.id
            ),
        )),
    }
}

/// Keeps details that the buyer has typed for a PG, beside those that they typed before.
pub(crate) async fn keep_typed_contact(
    app: &App,
    customer_id: &str,
    typed: Contact,
) -> Result<(), Error> {
    let tx = app.store.begin(&Actor::Buyer).await?;
    let mut customer = lock_learner(&tx, customer_id)
        .await?
        .ok_or(Error::NotFound("customer"))?;
    let earlier = customer.typed_contact.unwrap_or_default();
    customer.typed_contact = Some(typed.or(earlier));
    tx.update(&customer).await?;
    Ok(tx.commit().await?)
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
    if role == CardRole::Default {
        card.chosen_at = Some(tx.now);
    }
    cards::set_role(&mut tx, &mut card, role, running).await?;
    tx.commit().await?;
    Ok(card)
}
