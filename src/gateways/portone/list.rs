//! The payments whose status changed within a span of time.

use std::ops::Range;

use chrono::TimeDelta;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::payment::Payment;
use super::schedules::Page;
use super::{API, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::line::Line;
use crate::gateways::{GatewayError, Sink};

const PAGE_SIZE: usize = 100;
/// PortOne pages no further than this into one list.
const MAX_LISTED: usize = 60_000;

#[derive(Deserialize)]
struct PaymentPage {
    items: Vec<Payment>,
    page: Page,
}

impl PortOne {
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
                let line = |payment: Payment| {
                    Line::of_report(payment.id.clone(), payment.report(&self.store_id).ok())
                };
                if sink
                    .send(items.into_iter().map(line).collect())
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
