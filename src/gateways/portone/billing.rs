//! Billing keys, charges and schedules.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payment::Channel;
use super::{PROVIDER, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::order::storable_text;
use crate::domain::report::Stage;
use crate::domain::secret::Secret;
use crate::gateways::{
    Billing, Gateway, GatewayError, KeyInfo, Outcome, Sale, Schedule, ScheduleState,
};

const KEY_IS_GONE: &[&str] = &["BILLING_KEY_NOT_FOUND", "BILLING_KEY_ALREADY_DELETED"];
const SCHEDULES_A_PAGE: usize = 100;
const MAX_SCHEDULE_PAGES: usize = 50;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BillingKey {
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

#[derive(Deserialize)]
struct Scheduled {
    schedule: ScheduleId,
}

#[derive(Deserialize)]
struct ScheduleId {
    id: String,
}

#[derive(Deserialize)]
struct SchedulePage {
    items: Vec<ListedSchedule>,
    page: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    total_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedSchedule {
    id: String,
    status: String,
    payment_id: String,
}

impl PortOne {
    fn charge_input(&self, sale: &Sale<'_>, key: &Secret) -> Value {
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
    async fn inspect_key(&self, key: &Secret) -> Result<Option<KeyInfo>, GatewayError> {
        let key: BillingKey = match self
            .call(self.on_store(Method::GET, &["billing-keys", key.expose()]))
            .await
        {
            Ok(key) => key,
            Err(error) if error.is("BILLING_KEY_NOT_FOUND") => return Ok(None),
            Err(error) => return Err(error.into()),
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
        Ok((key.status == "ISSUED").then(|| KeyInfo {
            customer_id: key.customer.id,
            own_store: key.store_id == self.store_id,
            live: key.channels.iter().any(|channel| channel.kind == "LIVE"),
            route,
            brand: card.brand.as_deref().map(storable_text),
            masked_number: card.number.as_deref().map(storable_text),
        }))
    }

    async fn charge(&self, sale: &Sale<'_>, key: &Secret) -> Outcome<()> {
        let order_id = sale.order_id.as_str();
        let request = self.post(
            &["payments", order_id, "billing-key"],
            &format!("charge-{order_id}"),
            self.charge_input(sale, key),
        );
        match self.call(request).await {
            Ok(IgnoredAny) => Outcome::Done(()),
            // Usually a decline, but the PG's own timeout looks the same. The payment tells.
            Err(error) if error.is("PG_PROVIDER") => match self.inquire(order_id, None).await {
                Ok(reports)
                    if reports.iter().any(|report| {
                        matches!(report.stage, Stage::Declined(_)) && report.billing_key.is_some()
                    }) =>
                {
                    error.outcome(&["PG_PROVIDER"])
                }
                _ => Outcome::Unknown(error.into()),
            },
            Err(error) if error.is("MAX_TRANSACTION_COUNT_REACHED") => {
                error.outcome(&["MAX_TRANSACTION_COUNT_REACHED"])
            }
            Err(error) => error.outcome(KEY_IS_GONE),
        }
    }

    async fn schedule(&self, sale: &Sale<'_>, key: &Secret, at: Timestamp) -> Outcome<String> {
        // PortOne takes one schedule an order id, so no key need outlive its call and replay an error.
        let idempotency_key = crate::domain::ids::new_id("schedule");
        let body = json!({ "payment": self.charge_input(sale, key), "timeToPay": at });
        match self
            .call(self.post(
                &["payments", sale.order_id.as_str(), "schedule"],
                &idempotency_key,
                body,
            ))
            .await
        {
            Ok(Scheduled { schedule }) => Outcome::Done(storable_text(&schedule.id)),
            Err(error) => error.outcome(KEY_IS_GONE),
        }
    }

    /// The list has no filter by payment id, and by default covers only the past.
    async fn find_schedule(
        &self,
        order_id: &OrderId,
        key: &Secret,
        due: Range<Timestamp>,
    ) -> Result<Option<Schedule>, GatewayError> {
        let mut seen = 0;
        for number in 0..MAX_SCHEDULE_PAGES {
            let body = json!({
                "page": { "number": number, "size": SCHEDULES_A_PAGE },
                "filter": { "storeId": self.store_id, "billingKey": key.expose(), "from": due.start, "until": due.end },
            });
            let SchedulePage { items, page } = self
                .call(self.with_query_body(Method::GET, &["payment-schedules"], &body))
                .await?;
            seen += items.len();
            if let Some(found) = items
                .into_iter()
                .find(|item| item.payment_id == order_id.as_str())
            {
                let state = match found.status.as_str() {
                    "SCHEDULED" => ScheduleState::Waiting,
                    "FAILED" => ScheduleState::Failed,
                    "REVOKED" => ScheduleState::Revoked,
                    _ => ScheduleState::Started,
                };
                return Ok(Some(Schedule {
                    id: storable_text(&found.id),
                    state,
                }));
            }
            if seen >= page.total_count {
                return Ok(None);
            }
        }
        Err(GatewayError::Answered(
            PROVIDER,
            "with a list of schedules that does not end".to_owned(),
        ))
    }

    /// By id and one at a time: by key would hit every subscription on the card, and one processed
    /// id fails a whole batch.
    async fn revoke_schedule(&self, schedule_id: &str) -> Outcome<()> {
        let body = json!({ "storeId": self.store_id, "scheduleIds": [schedule_id] });
        match self
            .call(self.with_query_body(Method::DELETE, &["payment-schedules"], &body))
            .await
        {
            Ok(IgnoredAny) => Outcome::Done(()),
            Err(error) if error.is("PAYMENT_SCHEDULE_ALREADY_REVOKED") => Outcome::Done(()),
            Err(error) => error.outcome(&["PAYMENT_SCHEDULE_ALREADY_PROCESSED"]),
        }
    }
}
