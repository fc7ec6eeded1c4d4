//! A subscriber's billing key that is new to us: checked at its gateway, then kept.

use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};

use crate::config::TOSS_ROUTE;
use crate::domain::payment::Method;
use crate::flows::cards::VerifiedCard;
use crate::flows::{App, Error};
use crate::gateways::capabilities::{self, Keys};
use crate::gateways::{Blame, Buyer, GatewayError, KeyInfo, Outcome};
use crate::sheets::import::SubscriptionRow;
use crate::store::Tx;
use crate::store::entities::customer;

/// What the gateway said of the key.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct CardProof {
    route: Option<String>,
    method: Option<Method>,
    brand: Option<String>,
    masked_number: Option<String>,
}

pub(super) async fn check(app: &App, row: &SubscriptionRow) -> Result<CardProof, Error> {
    let gateway = app.gateways.billing(row.api).map_err(|_| {
        Error::invalid(
            "key_kind",
            format!("needs {}, which is not configured", row.api),
        )
    })?;
    if capabilities::of(row.api).keys == Keys::Opaque {
        if row.customer_key.is_none() {
            return Err(Error::invalid(
                "customer_key",
                "is required for a Toss key: the `customerKey` that it was issued under",
            ));
        }
        return Ok(CardProof {
            route: Some(TOSS_ROUTE.to_owned()),
            ..CardProof::default()
        });
    }
    let buyer = Buyer {
        id: row
            .customer_key
            .as_ref()
            .unwrap_or(&row.customer_id)
            .clone(),
        ..Buyer::default()
    };
    let bad = |problem: String| Err(Error::invalid("billing_key", problem));
    match gateway.accept_key(&row.key, &buyer).await {
        Outcome::Done(info) if !info.own_store || info.live != app.config.is_live() => bad(
            format!("is not a key of this store in {} mode", app.config.mode),
        ),
        Outcome::Done(KeyInfo {
            customer_id: Some(owner),
            ..
        }) if !buyer.is_known_as(&owner) => bad(format!(
            "was issued to `{owner}`. If that is this customer, put it in `customer_key`"
        )),
        Outcome::Done(KeyInfo {
            route,
            method,
            brand,
            masked_number,
            ..
        }) => Ok(CardProof {
            route,
            method: Some(method),
            brand,
            masked_number,
        }),
        Outcome::Refused(refusal) if refusal.blame == Blame::Setup => {
            Err(GatewayError::Credentials(row.api, refusal.detail).into())
        }
        Outcome::Refused(refusal) => bad(format!(
            "is no usable key at {} ({})",
            row.api, refusal.detail
        )),
        Outcome::Unknown(error) => Err(error.into()),
    }
}

impl CardProof {
    /// Refuses a subscriber whose every renewal the key's PG would refuse.
    pub(super) async fn require_details(
        &self,
        app: &App,
        row: &SubscriptionRow,
    ) -> Result<(), Error> {
        let known = customer::Entity::find_by_id(&row.customer_id)
            .one(app.store.reader())
            .await?;
        let mut buyer = known.map(|known| app.buyer(known)).unwrap_or_default();
        let [ours, _] = &mut buyer.contacts;
        *ours = std::mem::take(ours).or(row.contact.clone());
        let missing =
            app.gateways
                .get(row.api)?
                .missing_details(self.route.as_deref(), &buyer, true);
        let Some((first, others)) = missing.split_first() else {
            return Ok(());
        };
        let others: String = others
            .iter()
            .map(|detail| format!(", and so is `{detail}`"))
            .collect();
        Err(Error::invalid(
            first.as_str(),
            format!(
                "is missing, or not in a form that this key's PG takes{others}. It needs one with every charge"
            ),
        ))
    }

    /// Gives the card's id.
    pub(super) async fn keep(
        self,
        app: &App,
        tx: &mut Tx,
        row: &SubscriptionRow,
    ) -> Result<String, Error> {
        let card = VerifiedCard::New {
            api: row.api,
            customer_id: row.customer_id.clone(),
            info: KeyInfo {
                key: row.key.clone(),
                customer_key: row.customer_key.clone(),
                customer_id: None,
                own_store: true,
                live: app.config.is_live(),
                route: self.route,
                pg: None,
                unattended_issue: None,
                method: self.method.unwrap_or(Method::Card),
                brand: self.brand,
                masked_number: self.masked_number,
            },
        };
        Ok(card.keep(app, tx).await?.id)
    }
}
