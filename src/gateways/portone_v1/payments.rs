//! Inquiries and cancels.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payment::Payment;
use super::{API, Answer, PortOneV1, failed};
use crate::domain::calendar::Timestamp;
use crate::domain::contact::BuyerDetail;
use crate::domain::ids::OrderId;
use crate::domain::line::Line;
use crate::domain::report::Report;
use crate::gateways::Buyer;
use crate::gateways::transport::without_nulls;
use crate::gateways::{Accepted, Blame, CancelRequest, Gateway, GatewayError, Outcome, Sale, Sink};

/// Some clients report this code, under HTTP 200, for a payment that does not exist.
const UNKNOWN_PAYMENT: i64 = -1;

const PAGE_SIZE: i64 = 100;

#[derive(Deserialize)]
struct PaymentPage {
    total: i64,
    /// 0 after the last page.
    next: i64,
    list: Option<Vec<Payment>>,
}

impl PortOneV1 {
    async fn find(
        &self,
        path: &[&str],
        query: (&str, &str),
    ) -> Result<Option<Payment>, GatewayError> {
        match self
            .call(|| self.transport.request(Method::GET, path).query(&[query]))
            .await?
        {
            Answer::Done(payment) => Ok(Some(payment)),
            Answer::NotFound | Answer::Refused(UNKNOWN_PAYMENT) => Ok(None),
            Answer::Refused(code) => Err(GatewayError::Answered(API, format!("code {code}"))),
        }
    }
}

#[async_trait]
impl Gateway for PortOneV1 {
    /// No order is routed to V1: it only charges keys that exist.
    fn checkout(&self, _: &Sale<'_>) -> Value {
        Value::Null
    }

    /// Its keys do not say which PG will charge them.
    fn missing_details(&self, _: Option<&str>, _: &Buyer, _: bool) -> Vec<BuyerDetail> {
        Vec::new()
    }

    fn check_room(&self) -> Result<(), GatewayError> {
        self.transport.check_room()
    }

    /// One order id can have many payments, and a search shows one. So it asks for the newest, for
    /// the oldest that is paid, and for each that is known.
    async fn inquire(&self, order_id: &str, known: &[String]) -> Result<Vec<Report>, GatewayError> {
        let Some(newest) = self
            .find(&["payments", "find", order_id], ("sorting", "-started"))
            .await?
        else {
            return Ok(Vec::new());
        };
        let oldest_paid = self
            .find(
                &["payments", "find", order_id, "paid"],
                ("sorting", "started"),
            )
            .await?;
        let mut found: Vec<_> = oldest_paid
            .filter(|paid| paid.imp_uid != newest.imp_uid)
            .into_iter()
            .chain([newest])
            .collect();
        if found.iter().any(|payment| payment.merchant_uid != order_id) {
            return Err(GatewayError::Answered(
                API,
                "about another order".to_owned(),
            ));
        }
        for imp_uid in known {
            if found.iter().all(|payment| payment.imp_uid != *imp_uid) {
                let payment = self
                    .find(&["payments", imp_uid], ("include_sandbox", "true"))
                    .await?;
                // An unsigned webhook can name another order's.
                found.extend(payment.filter(|payment| payment.merchant_uid == order_id));
            }
        }
        found.into_iter().map(Payment::report).collect()
    }

    async fn list(&self, span: Range<Timestamp>, sink: Sink) -> Result<(), GatewayError> {
        let (mut number, mut expected) = (1, None);
        while number > 0 {
            let query = [
                ("from", span.start.timestamp()),
                ("to", span.end.timestamp()),
                ("limit", PAGE_SIZE),
                ("page", number),
            ];
            let request = || {
                self.transport
                    .request(Method::GET, &["payments", "status", "all"])
                    .query(&query)
                    .query(&[("sorting", "started")])
            };
            let Answer::Done(PaymentPage { total, next, list }) = self.call(request).await? else {
                return Err(GatewayError::Answered(API, "without its list".to_owned()));
            };
            if expected.replace(total) > Some(total) {
                return Err(GatewayError::Inconclusive(
                    API,
                    "with a list that changed while it was read".to_owned(),
                ));
            }
            let taken = list.into_iter().flatten().filter(Payment::was_paid);
            let lines = taken.map(|payment| {
                Line::of_report(payment.merchant_uid.clone(), payment.report().ok())
            });
            number = if sink.send(lines.collect()).await.is_ok() && next > number {
                next
            } else {
                0
            };
        }
        Ok(())
    }

    /// The checksum is all that keeps a repeat from cancelling twice. An amount of 0 would cancel
    /// everything, and no refund has that amount.
    async fn cancel(&self, request: &CancelRequest<'_>) -> Outcome<Accepted> {
        let account = request.account.as_ref();
        let body = without_nulls(json!({
            "imp_uid": request.payment.transaction_id,
            "amount": request.amount,
            "tax_free": request.tax_free_amount,
            "checksum": request.payment.balance,
            "reason": request.tagged_reason(),
            "refund_bank": account.map(|account| account.bank.code()),
            "refund_account": account.map(|account| account.number.expose()),
            "refund_holder": account.map(|account| &account.holder),
        }));
        let report = match self
            .call::<Payment>(|| {
                self.transport
                    .request(Method::POST, &["payments", "cancel"])
                    .json(&body)
            })
            .await
        {
            Ok(Answer::Done(payment)) => payment.report(),
            Ok(Answer::NotFound) => return Outcome::refused(Blame::Declined, "no such payment"),
            Ok(Answer::Refused(code)) => {
                return Outcome::refused(Blame::Declined, format!("code {code}"));
            }
            Err(error) => return failed(error),
        };
        let ours = report.map(|report| {
            report
                .cancels
                .into_iter()
                .find(|cancel| cancel.reason == request.tagged_reason())
        });
        match ours {
            Ok(Some(cancel)) => Outcome::Done(Accepted {
                cancel_id: cancel.id,
                state: cancel.state,
            }),
            Ok(None) => Outcome::Unknown(GatewayError::Inconclusive(
                API,
                "without our cancel".to_owned(),
            )),
            Err(error) => Outcome::Unknown(error),
        }
    }

    async fn close_account(&self, _: &OrderId, _: &Report) -> Outcome<()> {
        Outcome::refused(Blame::Request, "no account is issued through V1")
    }
}
