//! Billing keys and charges.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::PortOne;
use super::payment::Channel;
use super::pg::{PgRules, Quirk};
use crate::domain::calendar::Timestamp;
use crate::domain::money::vat_within;
use crate::domain::payment;
use crate::domain::report::{PaidBy, Stage};
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::transport::optional;
use crate::gateways::{Billing, BillingKey, Blame, Buyer, Gateway, KeyInfo, Outcome, Sale};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedKey {
    status: String,
    store_id: String,
    channels: Vec<Channel>,
    customer: Owner,
    #[serde(default, deserialize_with = "optional")]
    issue_id: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    issued_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "optional")]
    methods: Vec<KeyMethod>,
}

#[derive(Deserialize)]
struct Owner {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
struct KeyMethod {
    #[serde(rename = "type")]
    kind: Option<String>,
    provider: Option<String>,
    card: Option<Card>,
    /// What a wallet pays with.
    method: Option<Box<KeyMethod>>,
}

#[derive(Default, Deserialize)]
struct Card {
    brand: Option<String>,
    number: Option<String>,
}

impl PortOne {
    /// The body of a charge or a schedule, or which details the PG would refuse it for lacking.
    pub(super) fn charge_input(&self, sale: &Sale<'_>, key: &Secret) -> Result<Value, String> {
        let contract = self.contract(sale.route);
        let missing: Vec<_> = (contract.missing_details(&sale.buyer, true).iter())
            .map(|detail| detail.as_str())
            .collect();
        if !missing.is_empty() {
            return Err(format!(
                "the PG needs a usable {} of customer {}",
                missing.join(", "),
                sale.buyer.id
            ));
        }
        let (rules, customer) = (contract.rules, contract.customer(&sale.buyer));
        let (total, tax_free) = (sale.amount.minor(), contract.tax_free_amount(sale));
        let vat = tax_free
            .filter(|_| rules.has(Quirk::VatWithCharge))
            .map(|tax_free| vat_within(total - tax_free));
        Ok(json!({
            "storeId": self.store_id,
            "billingKey": key.expose(),
            "orderName": rules.order_name.name_of(sale),
            "amount": { "total": total, "taxFree": tax_free, "vat": vat },
            "currency": sale.amount.currency(),
            "installmentMonth": sale.fixed_months(),
            "productType": rules.has(Quirk::ProductTypeWithCharge).then_some("DIGITAL"),
            "customer": {
                "id": customer.id,
                "name": customer.name.map(|name| json!({ "full": name })),
                "email": customer.email,
                "phoneNumber": customer.phone,
            },
            "noticeUrls": [self.notice_url],
        }))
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
            Ok(key) => return Outcome::refused(Blame::KeyGone, key.status),
            Err(error) => return error.outcome(&[]),
        };
        let route_of = |channel: &Channel| self.route_with(channel.key.as_deref());
        let channel = (key
            .channels
            .iter()
            .find(|channel| route_of(channel).is_some()))
        .or(key.channels.first());
        let pg = channel.and_then(|channel| channel.pg_provider.clone());
        let rules = PgRules::of_provider(pg.as_deref());
        let paid_with = key.methods.into_iter().next().unwrap_or_default();
        let method = match (paid_with.kind.as_deref(), rules.key_methods) {
            (_, &[only]) => only,
            (Some("BillingKeyPaymentMethodEasyPay"), _) => {
                payment::Method::of_wallet(paid_with.provider.as_deref())
            }
            _ => payment::Method::Card,
        };
        let card = paid_with
            .card
            .or_else(|| paid_with.method?.card)
            .unwrap_or_default();
        Outcome::Done(KeyInfo {
            key: token.clone(),
            customer_key: None,
            customer_id: key.customer.id,
            own_store: key.store_id == self.store_id,
            live: key.channels.iter().any(|channel| channel.kind == "LIVE"),
            route: channel.and_then(route_of),
            pg,
            unattended_issue: key
                .issue_id
                .zip(key.issued_at)
                .filter(|_| rules.has(Quirk::KeyByWebhook)),
            method,
            brand: card.brand.as_deref().map(storable_text),
            masked_number: card.number.as_deref().map(storable_text),
        })
    }

    async fn charge(&self, sale: &Sale<'_>, key: &BillingKey) -> Outcome<()> {
        let order_id = sale.order_id.as_str();
        let input = match self.charge_input(sale, &key.key) {
            Ok(input) => input,
            Err(lacking) => return Outcome::refused(Blame::Request, lacking),
        };
        let request = self.post(
            &["payments", order_id, "billing-key"],
            &format!("charge-{order_id}"),
            input,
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
