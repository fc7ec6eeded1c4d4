//! Billing keys and charges.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::PortOne;
use super::payment::Channel;
use crate::domain::order::storable_text;
use crate::domain::report::{PaidBy, Stage};
use crate::domain::secret::Secret;
use crate::gateways::{
    Billing, BillingKey, Blame, Buyer, Gateway, KeyInfo, Outcome, Refusal, Sale,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedKey {
    status: String,
    store_id: String,
    channels: Vec<Channel>,
    customer: Owner,
    #[serde(default)]
    methods: Vec<KeyMethod>,
}

#[derive(Deserialize)]
struct Owner {
    id: Option<String>,
}

#[derive(Deserialize)]
struct KeyMethod {
    card: Option<Card>,
}

#[derive(Default, Deserialize)]
struct Card {
    brand: Option<String>,
    number: Option<String>,
}

impl PortOne {
    pub(super) fn charge_input(&self, sale: &Sale<'_>, key: &Secret) -> Value {
        let buyer = &sale.buyer;
        json!({
            "storeId": self.store_id,
            "billingKey": key.expose(),
            "orderName": sale.name,
            // Some PGs refuse any tax-free figure, even zero, without a contract for it.
            "amount": { "total": sale.amount.minor(), "taxFree": (sale.tax_free_amount > 0).then_some(sale.tax_free_amount) },
            "currency": sale.amount.currency(),
            "customer": {
                "id": buyer.id,
                "name": buyer.name.as_ref().map(|name| json!({ "full": name })),
                "email": buyer.email,
                "phoneNumber": buyer.phone,
            },
            "noticeUrls": [self.notice_url],
        })
    }
}

#[async_trait]
impl Billing for PortOne {
    async fn accept_key(&self, token: &Secret, _: &Buyer) -> Outcome<KeyInfo> {
        let key = match self
            .call::<IssuedKey>(self.on_store(Method::GET, &["billing-keys", token.expose()]))
            .await
        {
            Ok(key) if key.status == "ISSUED" => key,
            Ok(key) => {
                return Outcome::Refused(Refusal {
                    blame: Blame::KeyGone,
                    detail: key.status,
                });
            }
            Err(error) => return error.outcome(&[]),
        };
        let issued_on = |ours: &&crate::config::Channel| {
            key.channels
                .iter()
                .any(|channel| channel.key.as_ref() == Some(&ours.key))
        };
        let route = self
            .channels
            .iter()
            .find(issued_on)
            .map(|channel| channel.name.clone());
        let card = key
            .methods
            .into_iter()
            .find_map(|method| method.card)
            .unwrap_or_default();
        Outcome::Done(KeyInfo {
            key: token.clone(),
            customer_key: None,
            customer_id: key.customer.id,
            own_store: key.store_id == self.store_id,
            live: key.channels.iter().any(|channel| channel.kind == "LIVE"),
            route,
            brand: card.brand.as_deref().map(storable_text),
            masked_number: card.number.as_deref().map(storable_text),
        })
    }

    async fn charge(&self, sale: &Sale<'_>, key: &BillingKey) -> Outcome<()> {
        let order_id = sale.order_id.as_str();
        let request = self.post(
            &["payments", order_id, "billing-key"],
            &format!("charge-{order_id}"),
            self.charge_input(sale, &key.key),
        );
        match self.call(request).await {
            Ok(IgnoredAny) => Outcome::Done(()),
            // Usually a decline, but the PG's own timeout looks the same. The payment tells.
            Err(error) if error.is("PG_PROVIDER") => match self.inquire(order_id, &[]).await {
                Ok(reports)
                    if reports.iter().any(|report| {
                        matches!(
                            (&report.stage, &report.paid_by),
                            (Stage::Declined(_), PaidBy::Key(_))
                        )
                    }) =>
                {
                    error.outcome(&["PG_PROVIDER"])
                }
                _ => Outcome::Unknown(error.into()),
            },
            Err(error) => error.outcome(&["MAX_TRANSACTION_COUNT_REACHED"]),
        }
    }

    async fn delete_key(&self, key: &BillingKey) -> Outcome<()> {
        let request = self.on_store(Method::DELETE, &["billing-keys", key.key.expose()]);
        // Naver Pay wants both.
        match self
            .call(request.query(&[("reason", "결제수단 삭제"), ("requester", "CUSTOMER")]))
            .await
        {
            Ok(IgnoredAny) => Outcome::Done(()),
            Err(error) => error.outcome(&[]),
        }
    }
}
