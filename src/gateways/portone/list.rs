//! The payments whose status changed within a span of time.

use std::ops::Range;

use chrono::TimeDelta;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payment::Payment;
use super::schedules::Page;
use super::{API, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::line::Line;
use crate::domain::report::Report;
use crate::gateways::{GatewayError, Sink};

const PAGE_SIZE: usize = 100;
/// PortOne pages no further than this into one list.
const MAX_LISTED: usize = 60_000;

#[derive(Deserialize)]
struct PaymentPage {
    /// Each is read apart, so that one odd payment does not hide the rest.
    items: Vec<Value>,
    page: Page,
}

impl PortOne {
    fn listed_report(&self, item: Value) -> Option<Report> {
        self.report(Payment::deserialize(item).ok()?).ok()
    }

    /// One page of the newest payments and attempts, whatever became of them.
    pub(crate) async fn latest_payments(&self) -> Result<Vec<Report>, GatewayError> {
        let filter =
            json!({ "storeId": self.store_id, "sortBy": "REQUESTED_AT", "sortOrder": "DESC" });
        let body = json!({ "page": { "number": 0, "size": PAGE_SIZE }, "filter": filter });
        let PaymentPage { items, .. } = self
            .call(self.with_query_body(Method::GET, &["payments"], &body))
            .await?;
        Ok(items
            .into_iter()
            .filter_map(|item| self.listed_report(item))
            .collect())
    }

    /// Whether the bounds are inclusive is unconfirmed, so each span starts a second early. A line
    /// that comes twice matches twice.
    pub(super) async fn list_payments(
        &self,
        span: Range<Timestamp>,
        sink: &Sink,
    ) -> Result<(), GatewayError> {
        let mut spans = vec![span];
        while let Some(Range { start, end }) = spans.pop() {
            let (mut expected, mut seen) = (None, 0);
            for number in 0.. {
                let filter = json!({
                    "storeId": self.store_id, "timestampType": "STATUS_CHANGED_AT", "from": start - TimeDelta::seconds(1), "until": end,
                    "status": ["PAID", "PARTIAL_CANCELLED", "CANCELLED"], "sortBy": "REQUESTED_AT", "sortOrder": "ASC",
                });
                let body =
                    json!({ "page": { "number": number, "size": PAGE_SIZE }, "filter": filter });
                let PaymentPage { items, page } = self
                    .call(self.with_query_body(Method::GET, &["payments"], &body))
                    .await?;
                if page.total_count > MAX_LISTED && end - start > TimeDelta::seconds(10) {
                    let middle = start + (end - start) / 2;
                    spans.extend([middle..end, start..middle]);
                    break;
                }
                // A payment that leaves the list moves another onto a page that has been read.
                seen += items.len();
                if expected.replace(page.total_count) > Some(page.total_count)
                    || (items.is_empty() && seen < page.total_count)
                {
                    return Err(GatewayError::Inconclusive(
                        API,
                        "with a list that changed while it was read".to_owned(),
                    ));
                }
                let line = |item: Value| {
                    let id = item.get("id").and_then(Value::as_str).map(str::to_owned);
                    let id =
                        id.ok_or_else(|| GatewayError::Unreadable(API, "items.id".to_owned()))?;
                    Ok(Line::of_report(id, self.listed_report(item)))
                };
                if sink
                    .send(
                        items
                            .into_iter()
                            .map(line)
                            .collect::<Result<_, GatewayError>>()?,
                    )
                    .await
                    .is_err()
                    || seen >= page.total_count
                {
                    break;
                }
            }
        }
        Ok(())
    }
}
