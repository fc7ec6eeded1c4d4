//! Confirms, inquiries and cancels.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::Toss;
use super::error::{self, CANCEL_LATER, CANCEL_REFUSALS, DECLINES};
use super::payment::{CLOSING_REASON, Payment};
use crate::domain::calendar::Timestamp;
use crate::domain::contact::BuyerDetail;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::money::Money;
use crate::domain::report::Report;
use crate::gateways::Buyer;
use crate::gateways::error::CallError;
use crate::gateways::{
    Accepted, Blame, CancelRequest, Confirming, Gateway, GatewayError, Outcome, Sale, Sink,
};

impl Toss {
    pub(super) fn about_another(&self) -> GatewayError {
        GatewayError::Answered(self.transport.api, "about another payment".to_owned())
    }

    async fn by_order(&self, order_id: &str) -> Result<Option<Payment>, GatewayError> {
        match self
            .call(
                self.transport
                    .request(Method::GET, &["v1", "payments", "orders", order_id]),
            )
            .await
        {
            Ok(payment) => Ok(Some(payment)),
            Err(error) if error.is("NOT_FOUND_PAYMENT") => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The key came from a browser. One that is no key at all must not look like an outage.
    async fn by_key(&self, key: &str) -> Result<Option<Payment>, GatewayError> {
        let reply = self
            .send(
                self.transport
                    .request(Method::GET, &["v1", "payments", key]),
            )
            .await?;
        match reply.status {
            StatusCode::OK => reply.json().map(Some),
            StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
                Ok(None)
            }
            _ => Err(error::read(&reply).into()),
        }
    }

    async fn post_cancel(
        &self,
        payment: &Report,
        idempotency_key: &str,
        body: Value,
    ) -> Result<Report, CallError> {
        let path = ["v1", "payments", &payment.transaction_id, "cancel"];
        let reply: Payment = self.call(self.post(&path, idempotency_key, body)).await?;
        if reply.payment_key != payment.transaction_id {
            return Err(self.about_another().into());
        }
        Ok(reply.report(self.live, self.is_widget)?)
    }
}

#[async_trait]
impl Gateway for Toss {
    fn checkout(&self, sale: &Sale<'_>) -> Value {
        self.browser_request(sale)
    }

    fn missing_details(&self, _: Option<&str>, _: &Buyer, _: bool) -> Vec<BuyerDetail> {
        Vec::new()
    }

    fn check_room(&self) -> Result<(), GatewayError> {
        self.transport.check_room()
    }

    /// A second tab can open another payment under the same order id, and which of them Toss then
    /// shows is unconfirmed. So the one that we confirmed is also asked for by its key.
    async fn inquire(&self, order_id: &str, known: &[String]) -> Result<Vec<Report>, GatewayError> {
        let shown = self.by_order(order_id).await?;
        if shown
            .as_ref()
            .is_some_and(|payment| payment.order_id != order_id)
        {
            return Err(self.about_another());
        }
        let mut found: Vec<_> = shown.into_iter().collect();
        for key in known {
            if found.iter().all(|payment| payment.payment_key != *key) {
                // It may be another order's.
                found.extend(
                    self.by_key(key)
                        .await?
                        .filter(|payment| payment.order_id == order_id),
                );
            }
        }
        found
            .into_iter()
            .rev()
            .map(|payment| payment.report(self.live, self.is_widget))
            .collect()
    }

    async fn list(&self, span: Range<Timestamp>, sink: Sink) -> Result<(), GatewayError> {
        self.transactions(span, &sink).await
    }

    async fn cancel(&self, request: &CancelRequest<'_>) -> Outcome<Accepted> {
        let body = json!({
            "cancelReason": request.tagged_reason(),
            "cancelAmount": request.amount,
            "taxFreeAmount": request.tax_free_amount,
            "refundableAmount": request.payment.balance,
            "refundReceiveAccount": request.account.as_ref().map(|account| json!({
                "bank": account.bank.at_toss(), "accountNumber": account.number.expose(), "holderName": account.holder,
            })),
        });
        match self.post_cancel(request.payment, &request.tag, body).await {
            Ok(report) => match report
                .cancels
                .into_iter()
                .rfind(|cancel| cancel.reason == request.tagged_reason())
            {
                Some(cancel) => Outcome::Done(Accepted {
                    cancel_id: cancel.id,
                    state: cancel.state,
                }),
                None => Outcome::Unknown(self.about_another()),
            },
            Err(error) => match CANCEL_LATER.iter().find(|code| error.is(code)) {
                Some(code) => Outcome::refused(Blame::Timing, code),
                None => error.outcome(CANCEL_REFUSALS),
            },
        }
    }

    /// If the deposit has just come, Toss refuses this for want of an account to refund to.
    async fn close_account(&self, _: &OrderId, account: &Report) -> Outcome<()> {
        match self
            .post_cancel(
                account,
                &new_id("close"),
                json!({ "cancelReason": CLOSING_REASON }),
            )
            .await
        {
            Ok(_) => Outcome::Done(()),
            Err(error) => error.outcome(CANCEL_REFUSALS),
        }
    }
}

#[async_trait]
impl Confirming for Toss {
    async fn inspect_payment(
        &self,
        transaction_id: &str,
    ) -> Result<Option<(String, Report)>, GatewayError> {
        let found = self.by_key(transaction_id).await?;
        found
            .map(|payment| {
                Ok((
                    payment.order_id.clone(),
                    payment.report(self.live, self.is_widget)?,
                ))
            })
            .transpose()
    }

    async fn confirm(
        &self,
        order_id: &OrderId,
        transaction_id: &str,
        amount: Money,
    ) -> Outcome<()> {
        let body =
            json!({ "paymentKey": transaction_id, "orderId": order_id, "amount": amount.minor() });
        // An order is confirmed with one payment at most, so its id names the attempt.
        let request = self.post(
            &["v1", "payments", "confirm"],
            &format!("confirm-{order_id}"),
            body,
        );
        match self.call::<Payment>(request).await {
            Ok(reply)
                if reply.payment_key == transaction_id
                    && reply.order_id == order_id.as_str()
                    && reply.total_amount == amount.minor() =>
            {
                Outcome::Done(())
            }
            Ok(_) => Outcome::Unknown(self.about_another()),
            Err(error) => error.outcome(DECLINES),
        }
    }
}
