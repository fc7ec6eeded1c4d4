//! Schedules: each is one charge at a later time.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{API, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::transport::{optional, without_nulls};
use crate::gateways::{Blame, GatewayError, Outcome, Sale, Schedule, ScheduleState, Scheduling};

const SCHEDULES_A_PAGE: usize = 100;
const MAX_SCHEDULE_PAGES: usize = 500;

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
    items: Vec<PaymentSchedule>,
    page: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    pub total_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PaymentSchedule {
    id: String,
    status: String,
    payment_id: String,
    time_to_pay: Timestamp,
    #[serde(default, deserialize_with = "optional")]
    total_amount: Option<i64>,
}

impl From<PaymentSchedule> for Schedule {
    fn from(schedule: PaymentSchedule) -> Self {
        let state = match schedule.status.as_str() {
            "SCHEDULED" => ScheduleState::Waiting,
            "FAILED" => ScheduleState::Failed,
            "REVOKED" => ScheduleState::Revoked,
            _ => ScheduleState::Started,
        };
        Self {
            id: storable_text(&schedule.id),
            amount: schedule.total_amount,
            state,
            payment_id: storable_text(&schedule.payment_id),
            at: schedule.time_to_pay,
        }
    }
}

#[async_trait]
impl Scheduling for PortOne {
    async fn schedule(&self, sale: &Sale<'_>, key: &Secret, at: Timestamp) -> Outcome<String> {
        let body = match self.charge_input(sale, key) {
            Ok(input) => json!({ "payment": input, "timeToPay": at }),
            Err(lacking) => return Outcome::refused(Blame::Request, lacking),
        };
        // PortOne takes one schedule an order id, so no key need outlive its call and replay an error.
        match self
            .call(self.post(
                &["payments", sale.order_id.as_str(), "schedule"],
                &new_id("schedule"),
                body,
            ))
            .await
        {
            Ok(Scheduled { schedule }) => Outcome::Done(storable_text(&schedule.id)),
            Err(error) => error.outcome(&[]),
        }
    }

    async fn get_schedule(&self, schedule_id: &str) -> Result<Option<Schedule>, GatewayError> {
        match self
            .call::<PaymentSchedule>(
                self.on_store(Method::GET, &["payment-schedules", schedule_id]),
            )
            .await
        {
            Ok(schedule) => Ok(Some(schedule.into())),
            Err(error) if error.is("PAYMENT_SCHEDULE_NOT_FOUND") => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The list has no filter by payment id, and by default covers only the past.
    async fn find_schedules(
        &self,
        order_id: Option<&OrderId>,
        key: Option<&Secret>,
        due: Range<Timestamp>,
    ) -> Result<Vec<Schedule>, GatewayError> {
        let (mut seen, mut found) = (0, Vec::new());
        for number in 0..MAX_SCHEDULE_PAGES {
            let body = without_nulls(json!({
                "page": { "number": number, "size": SCHEDULES_A_PAGE },
                "filter": { "storeId": self.store_id, "billingKey": key.map(Secret::expose), "from": due.start, "until": due.end },
            }));
            let SchedulePage { items, page } = self
                .call(self.with_query_body(Method::GET, &["payment-schedules"], &body))
                .await?;
            seen += items.len();
            found.extend(
                items
                    .into_iter()
                    .filter(|item| order_id.is_none_or(|id| item.payment_id == id.as_str()))
                    .map(Schedule::from),
            );
            if (order_id.is_some() && !found.is_empty()) || seen >= page.total_count {
                return Ok(found);
            }
        }
        Err(GatewayError::Answered(
            API,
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
