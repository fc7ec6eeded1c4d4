//! Registering a billing key without an order: which routes can issue it, and their windows.

use sea_orm::EntityTrait;

use super::window::{Offer, offers_of};
use crate::domain::access::SubscriptionStatus;
use crate::domain::ids::OrderId;
use crate::domain::money::{Currency, Money};
use crate::domain::named_ids::CustomerId;
use crate::domain::payment::{CardRole, Method, Provider};
use crate::domain::product::Product;
use crate::domain::secret::fingerprint;
use crate::domain::tax::Tax;
use crate::flows::cards::customer;
use crate::flows::{App, Error};
use crate::gateways::{Choice, NoRoute, Sale, Wanted};
use crate::store::entities::subscription;
use crate::store::queries;

/// An issue id is this much chance, and then a signature.
const NONCE_CHARS: usize = 8;
const ISSUE_ID_CHARS: usize = 32;

pub(crate) struct Registration<'a> {
    pub customer_id: &'a str,
    pub gateway: Option<Provider>,
    pub method: Option<Method>,
    /// The one that the key must be able to pay for, where no route can take them all.
    pub subscription_id: Option<&'a str>,
    pub app_scheme: Option<&'a str>,
    /// What the key becomes if it arrives by webhook, and not through the browser.
    pub role: CardRole,
}

/// The customer's subscriptions that a new key is for, and what they need of its route.
pub(crate) struct Purpose {
    pub subscriptions: Vec<subscription::Model>,
    wanted: Wanted,
}

impl Registration<'_> {
    pub(crate) async fn purpose(&self, app: &App) -> Result<Purpose, Error> {
        let mut subscriptions =
            queries::running_subscriptions(app.store.reader(), self.customer_id).await?;
        if let Some(id) = self.subscription_id {
            let named = subscription::Entity::find_by_id(id)
                .one(app.store.reader())
                .await?;
            // A failed one needs the key for its restart.
            subscriptions.extend(named.filter(|named| {
                named.status == SubscriptionStatus::Failed && named.customer_id == self.customer_id
            }));
        }
        let wanted_by = |subscriptions: &[subscription::Model]| Wanted {
            gateway: self.gateway,
            method: self.method,
            amount: Money::new(
                0,
                subscriptions
                    .first()
                    .map_or(Currency::KRW, |first| first.product.currency),
            ),
            recurring: true,
            tax: Tax::needed_for(subscriptions.iter().flat_map(subscription::Model::products)),
            fixed_installments: false,
        };
        if let Some(id) = self.subscription_id {
            let named = subscriptions
                .iter()
                .find(|subscription| subscription.id == id);
            let named = named.ok_or_else(|| {
                Error::invalid(
                    "subscription_id",
                    "names no running or failed subscription of this customer",
                )
            })?;
            let tax = Tax::needed_for(named.products());
            if matches!(
                app.gateways.routes.suitable(&wanted_by(&subscriptions)),
                Err(NoRoute::Tax)
            ) {
                subscriptions.retain(|other| Tax::needed_for(other.products()) == tax);
            }
        }
        Ok(Purpose {
            wanted: wanted_by(&subscriptions),
            subscriptions,
        })
    }

    /// The window on the first healthy route that can do the job.
    pub(crate) async fn first_offer<'a>(&self, app: &'a App) -> Result<Offer<'a>, Error> {
        let purpose = self.purpose(app).await?;
        let products: Vec<&Product> = purpose
            .subscriptions
            .iter()
            .flat_map(subscription::Model::products)
            .collect();
        let choice = app
            .choose_route(&purpose.wanted, &products, "gateway")
            .map_err(|error| match error {
                Error::Invalid {
                    code,
                    field,
                    problem,
                } if field == "items" => Error::unusable(code, "subscription_id", problem),
                other => other,
            })?;
        let offer = self.offers_among(app, &purpose, vec![choice]).await?.pop();
        offer.ok_or(Error::NotFound("route"))
    }

    /// A window for each kind of key that some route can issue.
    pub(crate) async fn offers<'a>(
        &self,
        app: &'a App,
        purpose: &Purpose,
    ) -> Result<Vec<Offer<'a>>, Error> {
        let choices = app
            .gateways
            .routes
            .offers(&purpose.wanted, None, false, app.store.now());
        self.offers_among(app, purpose, choices).await
    }

    async fn offers_among<'a>(
        &self,
        app: &'a App,
        purpose: &Purpose,
        choices: Vec<Choice<'a>>,
    ) -> Result<Vec<Offer<'a>>, Error> {
        let nonce: String = OrderId::random()
            .as_str()
            .chars()
            .take(NONCE_CHARS)
            .collect();
        let issue_id = issue_id(app, self.customer_id, self.role, &nonce);
        let months = purpose
            .subscriptions
            .first()
            .map_or(1, |first| first.product.interval_months);
        let sale = Sale {
            order_id: &issue_id.parse().unwrap_or_else(|_| OrderId::random()),
            items: vec![("", "정기결제 수단 등록")],
            amount: purpose.wanted.amount,
            tax_free_amount: 0,
            route: None,
            method: Method::Card,
            every_months: Some(months),
            installments: None,
            app_scheme: self.app_scheme,
            created_at: app.store.now(),
            expires_at: None,
            buyer: app.buyer(customer(app, self.customer_id).await?),
        };
        offers_of(app, choices, sale)
    }
}

/// A browser can open a window under any customer's id. The signature shows that we opened this one.
fn issue_id(app: &App, customer_id: &str, role: CardRole, nonce: &str) -> String {
    let signature = app
        .cipher
        .sign(&format!("issue {customer_id} {role} {nonce}"));
    let letters_and_digits = fingerprint(signature.as_bytes());
    nonce
        .chars()
        .chain(letters_and_digits.chars())
        .take(ISSUE_ID_CHARS)
        .collect()
}

/// The role for which we opened the customer's window under `id`, if we did.
pub(super) fn role_of(
    app: &App,
    CustomerId(customer_id): CustomerId<'_>,
    id: &str,
) -> Option<CardRole> {
    let nonce = id.get(..NONCE_CHARS)?;
    (CardRole::ALL.iter().copied()).find(|&role| issue_id(app, customer_id, role, nonce) == id)
}
