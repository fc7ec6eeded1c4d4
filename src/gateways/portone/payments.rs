//! Inquiries, cancels and virtual accounts.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payment::{Cancellation, Payment};
use super::{API, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::order::storable_text;
use crate::domain::report::Report;
use crate::gateways::{Accepted, CancelRequest, Gateway, GatewayError, Outcome, Sale, Sink};

const CANCEL_REFUSALS: &[&str] = &[
    "PG_PROVIDER",
    "PAYMENT_NOT_FOUND",
    "PAYMENT_NOT_PAID",
    "PAYMENT_ALREADY_CANCELLED",
    "CANCELLABLE_AMOUNT_CONSISTENCY_BROKEN",
    "CANCEL_AMOUNT_EXCEEDS_CANCELLABLE_AMOUNT",
    "CANCEL_TAX_FREE_AMOUNT_EXCEEDS_CANCELLABLE_TAX_FREE_AMOUNT",
    "CANCEL_TAX_AMOUNT_EXCEEDS_CANCELLABLE_TAX_AMOUNT",
    "MAX_CANCEL_COUNT_REACHED",
    "NEGATIVE_PROMOTION_ADJUSTED_CANCEL_AMOUNT",
    "PROMOTION_DISCOUNT_RETAIN_OPTION_SHOULD_NOT_BE_CHANGED",
];

#[derive(Deserialize)]
struct Cancelled {
    cancellation: Cancellation,
}

#[async_trait]
impl Gateway for PortOne {
    fn checkout(&self, sale: &Sale<'_>) -> Value {
        self.browser_request(sale)
    }

    fn check_room(&self) -> Result<(), GatewayError> {
        self.transport.check_room()
    }

    async fn inquire(&self, order_id: &str, _: &[String]) -> Result<Vec<Report>, GatewayError> {
        match self
            .call::<Payment>(self.on_store(Method::GET, &["payments", order_id]))
            .await
        {
            Ok(payment) if payment.id == order_id => Ok(vec![payment.report(&self.store_id)?]),
            Ok(_) => Err(GatewayError::Answered(
                API,
                "about another order".to_owned(),
            )),
            Err(error) if error.is("PAYMENT_NOT_FOUND") => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }

    async fn list(&self, span: Range<Timestamp>, sink: Sink) -> Result<(), GatewayError> {
        self.list_payments(span, &sink).await
    }

    async fn cancel(&self, request: &CancelRequest<'_>) -> Outcome<Accepted> {
        let payment = request.payment;
        // Whether a card issuer's discount is part of the balance is unconfirmed. Cancelling all
        // that is left needs no figure, and cannot happen twice.
        let with_figures = !(payment.discounted && request.amount == payment.held());
        let body = json!({
            "storeId": self.store_id,
            "reason": request.reason,
            "amount": with_figures.then_some(request.amount),
            "taxFreeAmount": request.tax_free_amount,
            "currentCancellableAmount": with_figures.then_some(payment.balance),
            "refundAccount": request.account.as_ref().map(|account| json!({
                "bank": account.bank.at_portone(), "number": account.number.expose(), "holderName": account.holder,
            })),
        });
        let path = ["payments", request.order_id, "cancel"];
        match self
            .call(self.post(&path, &request.idempotency_key, body))
            .await
        {
            Ok(Cancelled { cancellation }) => Outcome::Done(Accepted {
                state: cancellation.state(),
                cancel_id: storable_text(&cancellation.id),
            }),
            Err(error) => error.outcome(CANCEL_REFUSALS),
        }
    }

    async fn close_account(&self, order_id: &OrderId, _: &Report) -> Outcome<()> {
        let path = ["payments", order_id.as_str(), "virtual-account", "close"];
        match self.call(self.on_store(Method::POST, &path)).await {
            Ok(IgnoredAny) => Outcome::Done(()),
            Err(error) => error.outcome(&[
                "PAYMENT_NOT_WAITING_FOR_DEPOSIT",
                "PAYMENT_NOT_FOUND",
                "PG_PROVIDER",
            ]),
        }
    }
}
