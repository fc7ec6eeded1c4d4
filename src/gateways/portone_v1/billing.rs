//! Billing keys, which V1 calls `customer_uid`, and charges.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;

use super::payment::Payment;
use super::{API, Answer, PortOneV1, failed};
use crate::domain::ids::OrderId;
use crate::domain::payment;
use crate::domain::report::{Report, Stage};
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::order_name::NameRule;
use crate::gateways::transport::{optional, without_nulls};
use crate::gateways::{
    Billing, BillingKey, Blame, Buyer, Gateway, GatewayError, KeyInfo, Outcome, Sale,
};

#[derive(Deserialize)]
struct Customer {
    sandbox: bool,
    customer_id: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    card_name: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    card_number: Option<String>,
}

impl PortOneV1 {
    async fn on_key<T: DeserializeOwned>(&self, method: Method, key: &Secret) -> Outcome<T> {
        match self
            .call(|| {
                self.transport
                    .request(method.clone(), &["subscribe", "customers", key.expose()])
            })
            .await
        {
            Ok(Answer::Done(answer)) => Outcome::Done(answer),
            Ok(Answer::NotFound) => Outcome::refused(Blame::KeyGone, "no such customer_uid"),
            Ok(Answer::Refused(code)) => Outcome::refused(Blame::Declined, format!("code {code}")),
            Err(error) => failed(error),
        }
    }

    /// What a charge's refusal meant, which its code does not say.
    async fn explain(&self, order_id: &OrderId, key: &Secret, code: &str) -> Outcome<()> {
        let unknown = || Outcome::Unknown(GatewayError::Inconclusive(API, format!("code {code}")));
        match self.inquire(order_id.as_str(), &[]).await.as_deref() {
            Ok([]) => match self.on_key::<IgnoredAny>(Method::GET, key).await {
                Outcome::Refused(refusal) if refusal.blame == Blame::KeyGone => {
                    Outcome::Refused(refusal)
                }
                _ => unknown(),
            },
            Ok(
                [
                    Report {
                        stage: Stage::Declined(why),
                        ..
                    },
                ],
            ) => Outcome::refused(Blame::Declined, why),
            _ => unknown(),
        }
    }
}

#[async_trait]
impl Billing for PortOneV1 {
    async fn accept_key(&self, token: &Secret, _: &Buyer) -> Outcome<KeyInfo> {
        self.on_key(Method::GET, token)
            .await
            .map(|customer: Customer| KeyInfo {
                key: token.clone(),
                customer_key: None,
                customer_id: customer.customer_id.filter(|id| !id.is_empty()),
                own_store: true,
                live: !customer.sandbox,
                route: None,
                pg: None,
                unattended_issue: None,
                method: payment::Method::Card,
                brand: customer.card_name.as_deref().map(storable_text),
                masked_number: customer.card_number.as_deref().map(storable_text),
            })
    }

    async fn charge(&self, sale: &Sale<'_>, key: &BillingKey) -> Outcome<()> {
        let buyer = &sale.buyer;
        let body = without_nulls(json!({
            "customer_uid": key.key.expose(),
            "merchant_uid": sale.order_id,
            "amount": sale.amount.minor(),
            // Without it, a mixed contract at KG Inicis takes the whole sale as tax-free.
            "tax_free": sale.tax_free_amount,
            "card_quota": sale.fixed_months(),
            "currency": sale.amount.currency(),
            "name": NameRule::STRICTEST.name_of(sale),
            "buyer_name": buyer.name().map(|name| name.chars().take(16).collect::<String>()),
            "buyer_email": buyer.email(|email| email.len() <= 64),
            "buyer_tel": buyer.phone(),
            "notice_url": self.notice_url,
        }));
        match self
            .call::<Payment>(|| {
                self.transport
                    .request(Method::POST, &["subscribe", "payments", "again"])
                    .json(&body)
            })
            .await
        {
            // A decline comes this way too. The inquiry that follows reads it.
            Ok(Answer::Done(_)) => Outcome::Done(()),
            Ok(Answer::NotFound) => self.explain(sale.order_id, &key.key, "404").await,
            Ok(Answer::Refused(code)) => {
                self.explain(sale.order_id, &key.key, &code.to_string())
                    .await
            }
            Err(error) => failed(error),
        }
    }

    async fn delete_key(&self, key: &BillingKey) -> Outcome<()> {
        self.on_key(Method::DELETE, &key.key)
            .await
            .map(|IgnoredAny| ())
    }
}
