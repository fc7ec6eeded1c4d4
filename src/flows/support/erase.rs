//! Erases a customer's contact details and cards. Orders, payments, refunds, grants and the ledger
//! stay, under the customer's id: the e-commerce act wants them kept for 5 years.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde_json::Value;

use super::Case;
use crate::domain::messages::{Failure, SupportAction};
use crate::flows::{App, Error};
use crate::steps::support::Action;
use crate::steps::{cards, idempotency};
use crate::store::entities::{cash_receipt_number, customer, event, payment_method, subscription};

/// Refuses a customer of whose `running` subscriptions one will still be charged.
pub(crate) fn check(running: &[subscription::Model]) -> Result<(), Error> {
    match running
        .iter()
        .find(|subscription| !subscription.cancel_at_period_end)
    {
        Some(subscription) => Err(Error::Conflict(Failure::SubscriptionRunning {
            id: subscription.id.clone(),
        })),
        None => Ok(()),
    }
}

/// Safe to repeat.
pub(crate) async fn erase(app: &App, case: &Case<'_>, id: &str) -> Result<customer::Model, Error> {
    let mut tx = app.store.begin(case.actor).await?;
    let running = cards::lock_payer(&tx, id).await?;
    let known = customer::Entity::find_by_id(id)
        .one(tx.db())
        .await?
        .ok_or(Error::NotFound("customer"))?;
    check(&running)?;
    let erased = customer::Model {
        name: None,
        email: None,
        phone: None,
        typed_contact: None,
        updated_at: tx.now,
        updated_by: tx.by(),
        ..known
    };
    tx.update(&erased).await?;
    let saved = payment_method::Entity::find()
        .filter(payment_method::Column::CustomerId.eq(id))
        .all(tx.db())
        .await?;
    for card in saved {
        let card = payment_method::Model {
            brand: None,
            masked_number: None,
            ..card
        };
        match card.deleted_at {
            Some(_) => tx.update(&card).await?,
            None => cards::delete(&mut tx, card, Vec::new()).await?,
        }
    }
    let numbers = cash_receipt_number::Entity::delete_many();
    (numbers
        .filter(cash_receipt_number::Column::CustomerId.eq(id))
        .exec(tx.db()))
    .await?;
    idempotency::forget_contact(&tx, &app.cipher, id).await?;
    let about_cards = event::Entity::find()
        .filter(event::Column::CustomerId.eq(id))
        .filter(event::Column::EventType.starts_with("payment_method."));
    for row in about_cards.all(tx.db()).await? {
        let (serial, mut card) = (row.serial, row.into_data());
        for field in ["brand", "masked_number"] {
            card.get_mut(field).map(Value::take);
        }
        let scrub = event::Entity::update_many().set(event::ActiveModel::of_data(card));
        scrub
            .filter(event::Column::Serial.eq(serial))
            .exec(tx.db())
            .await?;
    }
    Action {
        action: SupportAction::Erased,
        customer_id: id,
        order_id: None,

        reason: case.reason,
    }
    .record(&mut tx);
    tx.commit().await?;
    Ok(erased)
}
