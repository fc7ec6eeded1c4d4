//! A webhook says that a billing key was issued, or that its card was changed.
//!
//! A wallet's app can finish without the browser ever coming back. Then this does what the
//! buyer's return would have done.

use std::sync::Arc;

use super::{charge, registration};
use crate::domain::actor::Actor;
use crate::domain::named_ids::CustomerId;
use crate::domain::payment::{CardRole, GatewayApi};
use crate::domain::secret::Secret;
use crate::flows::cards::{OfferedCard, verify};
use crate::flows::{App, Error};
use crate::gateways::{Buyer, KeyInfo, Outcome};
use crate::steps::{cards, lock_learner};
use crate::store::entities::payment_method;
use crate::store::queries;

/// Any error means that the gateway should deliver the webhook again.
pub(crate) async fn on_key_changed(
    app: &Arc<App>,
    api: GatewayApi,
    key: Secret,
) -> Result<(), Error> {
    let shared = Arc::clone(app);
    // Boxed, or every webhook that waits for its body would hold room for a whole charge.
    let work = Box::pin(async move {
        let info = match shared
            .gateways
            .billing(api)?
            .accept_key(&key, &Buyer::default())
            .await
        {
            Outcome::Done(info) => info,
            Outcome::Refused(_) => return Ok(()),
            Outcome::Unknown(error) => return Err(error.into()),
        };
        let done = match queries::card_with_key(shared.store.reader(), api, &key).await? {
            Some(card) => describe_anew(&shared, &card, info).await,
            None => take_unattended(&shared, api, info).await,
        };
        match done {
            // Another delivery would be refused for the same reason.
            Err(error @ (Error::Invalid { .. } | Error::NotFound(_) | Error::Conflict(_))) => {
                tracing::warn!(%error, "a billing key that came by webhook cannot be used");
                Ok(())
            }
            other => other,
        }
    });
    app.wait_or_continue(api, work).await
}

async fn describe_anew(
    app: &App,
    card: &payment_method::Model,
    info: KeyInfo,
) -> Result<(), Error> {
    let tx = app.store.begin(&Actor::System).await?;
    lock_learner(&tx, &card.customer_id).await?;
    let card = queries::payment_method(tx.db(), &card.id).await?;
    // A deleted card may have been erased with its customer.
    if card.deleted_at.is_none() {
        tx.update(&payment_method::Model {
            brand: info.brand,
            masked_number: info.masked_number,
            ..card
        })
        .await?;
    }
    Ok(tx.commit().await?)
}

/// Pays the order, or ends the registration, that the key's window was opened for.
async fn take_unattended(app: &Arc<App>, api: GatewayApi, info: KeyInfo) -> Result<(), Error> {
    let Some(((issue_id, issued_at), customer_id)) = info.unattended_issue.zip(info.customer_id)
    else {
        return Ok(());
    };
    let card = OfferedCard::Token(api, info.key);
    if let Some(role) = registration::role_of(app, CustomerId(&customer_id), &issue_id) {
        let verified = verify(app, &Actor::Buyer, &customer_id, card, None).await?;
        let mut tx = app.store.begin(&Actor::Buyer).await?;
        let running = cards::lock_payer(&tx, &customer_id).await?;
        let saved = queries::cards(tx.db(), &customer_id).await?;
        let mut card = verified.keep(app, &mut tx).await?;
        // A webhook can be late, and must not undo what was chosen after the key was issued.
        let is_overtaken = |other: &payment_method::Model| {
            other.id == card.id || other.chosen_at > Some(issued_at)
        };
        if role != CardRole::Spare && !saved.iter().any(is_overtaken) {
            card.chosen_at = Some(issued_at);
            cards::set_role(&mut tx, &mut card, role, running).await?;
        }
        return Ok(tx.commit().await?);
    }
    match app.order_named(&issue_id).await? {
        Some(order) => charge(app, &Actor::Buyer, &order.id, card).await,
        None => Ok(()),
    }
}
