//! Billing keys and charges. Toss schedules nothing, and sends no webhook for a charge.

use async_trait::async_trait;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::error::{self, DECLINES};
use super::payment::Payment;
use super::{MAX_EMAIL_BYTES, ORDER_NAME, Toss};
use crate::config::TOSS_ROUTE;
use crate::domain::payment;
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::error::CallError;
use crate::gateways::transport::optional;
use crate::gateways::{Billing, BillingKey, Blame, Buyer, KeyInfo, Outcome, Sale};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    billing_key: Secret,
    customer_key: String,
    #[serde(default, deserialize_with = "optional")]
    card_company: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    card: Option<Card>,
}

#[derive(Deserialize)]
struct Card {
    number: Option<String>,
}

#[async_trait]
impl Billing for Toss {
    /// Toss issues a key only if the `authKey` was made under the customer key that we send.
    async fn accept_key(&self, token: &Secret, buyer: &Buyer) -> Outcome<KeyInfo> {
        let body = json!({ "authKey": token.expose(), "customerKey": buyer.alias });
        // An `authKey` works once, so a repeat needs the first answer.
        let idempotency_key = format!("issue-{}-{}", token.fingerprint(), buyer.alias);
        let reply = match self
            .send(self.post(
                &["v1", "billing", "authorizations", "issue"],
                &idempotency_key,
                body,
            ))
            .await
        {
            Ok(reply) => reply,
            Err(error) => return Outcome::Unknown(error),
        };
        let issued = match reply.status {
            StatusCode::OK => reply.json::<Issued>().map_err(CallError::from),
            _ => Err(error::read(&reply)),
        };
        match issued {
            Ok(issued) if issued.customer_key == buyer.alias => Outcome::Done(KeyInfo {
                key: issued.billing_key,
                customer_key: Some(issued.customer_key),
                customer_id: Some(buyer.id.clone()),
                own_store: true,
                live: self.live,
                route: Some(TOSS_ROUTE.to_owned()),
                pg: None,
                unattended_issue: None,
                method: payment::Method::Card,
                brand: issued.card_company.as_deref().map(storable_text),
                masked_number: issued
                    .card
                    .and_then(|card| card.number)
                    .as_deref()
                    .map(storable_text),
            }),
            Ok(_) => Outcome::Unknown(self.about_another()),
            // No money is at stake, and the codes for a bad `authKey` are not listed.
            Err(error) => match error.outcome(DECLINES) {
                Outcome::Unknown(error)
                    if [StatusCode::BAD_REQUEST, StatusCode::NOT_FOUND].contains(&reply.status) =>
                {
                    Outcome::refused(Blame::Declined, error)
                }
                other => other,
            },
        }
    }

    async fn charge(&self, sale: &Sale<'_>, key: &BillingKey) -> Outcome<()> {
        let body = json!({
            "customerKey": key.customer_key,
            "amount": sale.amount.minor(),
            "taxFreeAmount": sale.tax_free_amount,
            "orderId": sale.order_id,
            "orderName": ORDER_NAME.name_of(sale),
            "cardInstallmentPlan": sale.fixed_months(),
            "customerName": sale.buyer.name(),
            "customerEmail": sale.buyer.email(|email| email.len() <= MAX_EMAIL_BYTES),
        });
        let request = self.post(
            &["v1", "billing", key.key.expose()],
            &format!("charge-{}", sale.order_id),
            body,
        );
        match self.call::<Payment>(request).await {
            Ok(reply) if reply.order_id == sale.order_id.as_str() => Outcome::Done(()),
            Ok(_) => Outcome::Unknown(self.about_another()),
            Err(error) => error.outcome(DECLINES),
        }
    }

    async fn delete_key(&self, key: &BillingKey) -> Outcome<()> {
        match self
            .send(
                self.transport
                    .request(Method::DELETE, &["v1", "billing", key.key.expose()]),
            )
            .await
        {
            Ok(reply) if reply.status == StatusCode::OK => Outcome::Done(()),
            Ok(reply) => error::read(&reply).outcome(&[]),
            Err(error) => Outcome::Unknown(error),
        }
    }
}
