//! Toss's transactions and settlements. Neither list has a total, so each is read to a short page.

use std::ops::{Range, RangeInclusive};

use chrono::NaiveDate;
use reqwest::Method;
use serde::Deserialize;

use super::Toss;
use crate::domain::calendar::{Timestamp, in_seoul};
use crate::domain::line::{Clearing, Entry, Line};
use crate::domain::text::storable_text;
use crate::gateways::{GatewayError, Sink};

const PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transaction {
    transaction_key: String,
    payment_key: String,
    order_id: String,
    status: String,
    amount: i64,
}

/// A refund's figures are negative.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settlement {
    payment_key: String,
    order_id: String,
    amount: i64,
    pay_out_amount: i64,
    paid_out_date: NaiveDate,
}

impl Toss {
    pub(super) async fn transactions(
        &self,
        span: Range<Timestamp>,
        sink: &Sink,
    ) -> Result<(), GatewayError> {
        let [start, end] = [span.start, span.end].map(|time| format!("{:?}", in_seoul(time)));
        let mut after = None;
        loop {
            let request = self
                .transport
                .request(Method::GET, &["v1", "transactions"])
                .query(&[("startDate", &start), ("endDate", &end)]);
            let page: Vec<Transaction> = self
                .call_with(
                    &self.list_key,
                    request
                        .query(&[("limit", PAGE_SIZE)])
                        .query(&[("startingAfter", &after)]),
                )
                .await?;
            let last = page
                .last()
                .filter(|_| page.len() == PAGE_SIZE)
                .map(|row| row.transaction_key.clone());
            if last.is_some() && last == after {
                return Err(self.about_another());
            }
            // The sign of a cancel's amount is unconfirmed.
            let entry = |row: &Transaction| match row.status.as_str() {
                "READY" | "IN_PROGRESS" | "ABORTED" | "EXPIRED" => None,
                "DONE" => Some(Entry::Sale(row.amount)),
                "CANCELED" | "PARTIAL_CANCELED" => Some(Entry::Refund(row.amount.saturating_abs())),
                _ => Some(Entry::Unclear),
            };
            let lines = page
                .iter()
                .filter_map(|row| Some(line(&row.order_id, &row.payment_key, entry(row)?, None)));
            if sink.send(lines.collect()).await.is_err() || last.is_none() {
                return Ok(());
            }
            after = last;
        }
    }

    /// What was paid into our bank account on `days`. The fee is what the payout falls short by,
    /// since not every reply itemises it.
    pub(crate) async fn deposits(
        &self,
        days: RangeInclusive<NaiveDate>,
        sink: Sink,
    ) -> Result<(), GatewayError> {
        for number in 1..=1_000_000 {
            let request = self
                .transport
                .request(Method::GET, &["v1", "settlements"])
                .query(&[("startDate", days.start()), ("endDate", days.end())]);
            let page: Vec<Settlement> = self
                .call_with(
                    &self.list_key,
                    request
                        .query(&[("dateType", "paidOutDate")])
                        .query(&[("page", number), ("size", PAGE_SIZE)]),
                )
                .await?;
            let lines = page.iter().map(|row| {
                let clearing = Clearing {
                    fee: row.amount.saturating_sub(row.pay_out_amount),
                    on: Some(row.paid_out_date),
                };
                line(
                    &row.order_id,
                    &row.payment_key,
                    Entry::of(row.amount),
                    Some(clearing),
                )
            });
            if sink.send(lines.collect()).await.is_err() || page.len() < PAGE_SIZE {
                return Ok(());
            }
        }
        Err(GatewayError::Answered(
            self.transport.api,
            "with a list that does not end".to_owned(),
        ))
    }
}

fn line(order_id: &str, payment_key: &str, entry: Entry, clearing: Option<Clearing>) -> Line {
    Line {
        order_id: storable_text(order_id),
        transaction_id: Some(storable_text(payment_key)),
        entry,
        clearing,
    }
}
