//! A subscriber's billing key that is new to us: checked at its gateway, then kept.

use serde::{Deserialize, Serialize};

use crate::config::TOSS_ROUTE;
use crate::domain::payment::Api;
use crate::flows::cards::VerifiedCard;
use crate::flows::{App, Error};
use crate::gateways::{Blame, Buyer, GatewayError, KeyInfo, Outcome};
use crate::sheets::import::SubscriptionRow;
use crate::store::Tx;

/// What the gateway said of the key.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct CardProof {
    route: Option<String>,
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
    // Toss has no call that looks a key up.
    if row.api == Api::TossBilling {
        return Ok(CardProof {
            route: Some(TOSS_ROUTE.to_owned()),
            ..CardProof::default()
        });
    }
    let buyer = Buyer {
        id: row.customer_id.clone(),
        alias: String::new(),
        name: None,
        email: None,
        phone: None,
    };
    let bad = |problem: String| Err(Error::invalid("billing_key", problem));
    match gateway.accept_key(&row.key, &buyer).await {
        Outcome::Done(info) if !info.own_store || info.live != app.config.is_live() => bad(
            format!("is not a key of this store in {} mode", app.config.mode),
        ),
        Outcome::Done(KeyInfo {
            customer_id: Some(owner),
            ..
        }) if owner != *row.customer_key.as_ref().unwrap_or(&row.customer_id) => bad(format!(
            "was issued to `{owner}`. If that is this customer, put it in `customer_key`"
        )),
        Outcome::Done(KeyInfo {
            route,
            brand,
            masked_number,
            ..
        }) => Ok(CardProof {
            route,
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
                brand: self.brand,
                masked_number: self.masked_number,
            },
        };
        Ok(card.keep(app, tx).await?.id)
    }
}
