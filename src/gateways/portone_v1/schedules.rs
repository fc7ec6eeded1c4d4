//! An old system's schedules, which a cut-over revokes. hanbeon books none on V1.

use std::ops::Range;

use chrono::TimeDelta;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{API, Answer, PortOneV1};
use crate::domain::calendar::Timestamp;
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::gateways::transport::optional;
use crate::gateways::{GatewayError, Schedule, ScheduleState};

const PAGE_SIZE: u16 = 1_000;
const MAX_PAGES: i64 = 10_000;
/// V1's lists span 90 days at most.
const WINDOW: TimeDelta = TimeDelta::days(85);

#[derive(Deserialize)]
struct Booked {
    customer_uid: Secret,
    merchant_uid: String,
    schedule_at: i64,
    schedule_status: String,
    payment_status: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    amount: Option<i64>,
}

impl From<Booked> for Schedule {
    fn from(booked: Booked) -> Self {
        let state = match (
            booked.schedule_status.as_str(),
            booked.payment_status.as_deref(),
        ) {
            ("scheduled", _) => ScheduleState::Waiting,
            ("revoked", _) => ScheduleState::Revoked,
            (_, Some("failed")) => ScheduleState::Failed,
            _ => ScheduleState::Started,
        };
        let id = storable_text(&booked.merchant_uid);
        Self {
            payment_id: id.clone(),
            amount: booked.amount,
            id,
            at: Timestamp::from_timestamp(booked.schedule_at, 0).unwrap_or(Timestamp::MAX_UTC),
            state,
        }
    }
}

impl PortOneV1 {
    /// Every schedule that is due within `due`, with its key. The list has no filter by key.
    pub(crate) async fn schedules(
        &self,
        due: Range<Timestamp>,
    ) -> Result<Vec<(Secret, Schedule)>, GatewayError> {
        let mut found = Vec::new();
        for from in std::iter::successors(Some(due.start), |&from| Some(from + WINDOW))
            .take_while(|&from| from < due.end)
        {
            for page in 1..=MAX_PAGES {
                let query = [
                    ("schedule_from", from.timestamp() - 1),
                    ("schedule_to", (from + WINDOW).timestamp()),
                    ("page", page),
                    ("limit", PAGE_SIZE.into()),
                ];
                let listed: Vec<Booked> = match self
                    .call(|| {
                        self.transport
                            .request(Method::GET, &["subscribe", "payments", "schedule"])
                            .query(&query)
                    })
                    .await?
                {
                    Answer::Done(listed) => listed,
                    Answer::NotFound | Answer::Refused(0) => Vec::new(),
                    Answer::Refused(code) => {
                        return Err(GatewayError::Answered(API, format!("code {code}")));
                    }
                };
                let is_last = listed.len() < PAGE_SIZE.into();
                found.extend(
                    listed
                        .into_iter()
                        .map(|booked| (booked.customer_uid.clone(), booked.into())),
                );
                if is_last {
                    break;
                }
            }
        }
        Ok(found)
    }

    pub(crate) async fn get_schedule(&self, id: &str) -> Result<Schedule, GatewayError> {
        match self
            .call::<Booked>(|| {
                self.transport
                    .request(Method::GET, &["subscribe", "payments", "schedule", id])
            })
            .await?
        {
            Answer::Done(booked) => Ok(booked.into()),
            _ => Err(GatewayError::Answered(
                API,
                "without a schedule that it had listed".to_owned(),
            )),
        }
    }

    /// A refusal may only mean that there was none, so the caller looks at the schedules afterwards.
    pub(crate) async fn revoke_schedules(&self, key: &Secret) -> Result<(), GatewayError> {
        let body = json!({ "customer_uid": key.expose() });
        self.call::<IgnoredAny>(|| {
            self.transport
                .request(Method::POST, &["subscribe", "payments", "unschedule"])
                .json(&body)
        })
        .await
        .map(drop)
    }
}
