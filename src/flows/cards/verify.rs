//! A billing key comes from a browser, so the gateway is asked whose it is before it is kept.

use super::customer;
use crate::domain::actor::Actor;
use crate::domain::event::EventType;
use crate::domain::ids::new_id;
use crate::domain::messages::ErrorCode;
use crate::domain::payment::{CardRole, GatewayApi};
use crate::domain::secret::Secret;
use crate::flows::{App, Error};
use crate::gateways::capabilities::{self, Keys};
use crate::gateways::{Blame, Call, GatewayError, Health, KeyInfo, Outcome};
use crate::store::entities::payment_method;
use crate::store::{Tx, queries, resources};

pub(crate) enum OfferedCard {
    /// For Toss, the `authKey` that a billing key is issued for.
    Token(GatewayApi, Secret),
    Saved(String),
}

pub(crate) enum VerifiedCard {
    New {
        api: GatewayApi,
        customer_id: String,
        info: KeyInfo,
    },
    Saved(payment_method::Model),
}

/// One answer for every cause, so that a stranger learns nothing about a key.
fn not_theirs() -> Error {
    Error::unusable(
        ErrorCode::InvalidPaymentMethod,
        "payment_method",
        "is not a usable payment method of this customer",
    )
}

/// `route` is the one whose health the call shows, if any.
pub(crate) async fn verify(
    app: &App,
    actor: &Actor,
    customer_id: &str,
    offered: OfferedCard,
    route: Option<(GatewayApi, &str)>,
) -> Result<VerifiedCard, Error> {
    let buyer = app.buyer(customer(app, customer_id).await?);
    let (api, token) = match offered {
        OfferedCard::Token(api, token) => (api, token),
        OfferedCard::Saved(id) => {
            let mut cards = queries::cards(app.store.reader(), customer_id)
                .await?
                .into_iter();
            return cards
                .find(|card| card.id == id)
                .map(VerifiedCard::Saved)
                .ok_or_else(not_theirs);
        }
    };
    let gateway = app.gateways.billing(api).map_err(|_| {
        Error::invalid(
            "payment_method.type",
            "names a gateway that is not configured",
        )
    })?;
    let outcome = gateway.accept_key(&token, &buyer).await;
    let route = route.filter(|&(at, _)| at == api).map(|(_, name)| name);
    let answer = match outcome {
        Outcome::Done(info) => Ok(Some(info)),
        Outcome::Refused(refusal) if refusal.blame == Blame::Setup => {
            Err(GatewayError::Credentials(api, refusal.detail))
        }
        Outcome::Refused(_) => Ok(None),
        Outcome::Unknown(error) => Err(error),
    };
    app.observe(route, Call::Inquiry, Health::of(&answer)).await;
    let usable = |info: &KeyInfo| {
        // Only the merchant can vouch for a key that names nobody.
        let is_vouched_for = capabilities::of(api).keys == Keys::Unowned && *actor != Actor::Buyer;
        let theirs = info
            .customer_id
            .as_ref()
            .map_or(is_vouched_for, |owner| buyer.is_known_as(owner));
        theirs && info.own_store && info.live == app.config.is_live()
    };
    let info = answer?.filter(usable).ok_or_else(not_theirs)?;
    Ok(VerifiedCard::New {
        api,
        customer_id: buyer.id,
        info,
    })
}

impl VerifiedCard {
    pub(crate) const fn api(&self) -> GatewayApi {
        match self {
            Self::New { api, .. } => *api,
            Self::Saved(card) => card.gateway,
        }
    }

    /// Stores the key, encrypted, unless the customer has it already.
    pub(crate) async fn keep(self, app: &App, tx: &mut Tx) -> Result<payment_method::Model, Error> {
        let (gateway, customer_id, info) = match self {
            Self::New {
                api,
                customer_id,
                info,
            } => (api, customer_id, info),
            Self::Saved(card) => {
                let card = queries::payment_method(tx.db(), &card.id).await?;
                return Some(card)
                    .filter(|card| card.deleted_at.is_none())
                    .ok_or_else(not_theirs);
            }
        };
        tx.lock_named(&format!("cards of {customer_id}")).await?;
        let id = match queries::card_with_key(tx.db(), gateway, &info.key).await? {
            Some(known) if known.customer_id == customer_id && known.deleted_at.is_none() => {
                return Ok(known);
            }
            // A V1 key's name can be registered anew. Until its key is erased, the gateway is about to delete it.
            Some(known) if known.customer_id == customer_id && known.sealed_key.is_none() => {
                Some(known.id)
            }
            Some(_) => return Err(not_theirs()),
            None => None,
        };
        let (revived, id) = (id.is_some(), id.unwrap_or_else(|| new_id("pm")));
        let has_default = queries::cards(tx.db(), &customer_id)
            .await?
            .iter()
            .any(|card| card.role == CardRole::Default);
        let card = payment_method::Model {
            sealed_key: Some(app.cipher.seal(&id, &info.key)?),
            id,
            customer_id,
            gateway,
            fingerprint: info.key.fingerprint(),
            customer_key: info.customer_key,
            route: info.route,
            role: if has_default {
                CardRole::Spare
            } else {
                CardRole::Default
            },
            chosen_at: None,
            deleted_at: None,
            method: info.method,
            brand: info.brand,
            masked_number: info.masked_number,
            created_at: tx.now,
            created_by: tx.by(),
        };
        if revived {
            tx.update(&card).await?;
        } else {
            tx.insert([card.clone()]).await?;
        }
        tx.emit(
            EventType::PaymentMethodAdded,
            &card.customer_id,
            resources::Card::from(&card),
        );
        Ok(card)
    }
}
