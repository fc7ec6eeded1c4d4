//! Inquiries, cancels and virtual accounts.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::payment::{Cancellation, Payment};
use super::pg::{PgRules, Quirk};
use super::{API, PortOne};
use crate::domain::calendar::Timestamp;
use crate::domain::contact::BuyerDetail;
use crate::domain::ids::OrderId;
use crate::domain::refund::RefundCause;
use crate::domain::report::Report;
use crate::domain::text::storable_text;
use crate::gateways::{
    Accepted, Blame, Buyer, CancelRequest, Gateway, GatewayError, Outcome, Sale, Sink,
};

const MAX_REASON_CHARS: usize = 40;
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

impl PortOne {
    pub(super) fn report(&self, payment: Payment) -> Result<Report, GatewayError> {
        let route = self.route_with(
            payment
                .channel
                .as_ref()
                .and_then(|channel| channel.key.as_deref()),
        );
        payment.report(&self.store_id, route)
    }
}

/// Why the money goes back, for a PG that asks for the truth. Its buyer can read this.
fn true_reason(request: &CancelRequest<'_>) -> String {
    let why = match request.cause {
        RefundCause::Policy => "구매자 요청".to_owned(),
        // Without underscores, what was typed cannot hold the id of another refund.
        RefundCause::Manual | RefundCause::Gateway => request
            .reason
            .chars()
            .filter(|&c| c != '_')
            .take(MAX_REASON_CHARS)
            .collect(),
        RefundCause::Automatic => "상품 제공 불가".to_owned(),
    };
    format!("{why} ({})", request.tagged_reason())
}

#[async_trait]
impl Gateway for PortOne {
    fn checkout(&self, sale: &Sale<'_>) -> Value {
        self.browser_request(sale)
    }

    fn missing_details(
        &self,
        route: Option<&str>,
        buyer: &Buyer,
        for_key: bool,
    ) -> Vec<BuyerDetail> {
        self.contract(route).missing_details(buyer, for_key)
    }

    fn check_room(&self) -> Result<(), GatewayError> {
        self.transport.check_room()
    }

    async fn inquire(&self, order_id: &str, _: &[String]) -> Result<Vec<Report>, GatewayError> {
        match self
            .call::<Payment>(self.on_store(Method::GET, &["payments", order_id]))
            .await
        {
            Ok(payment) if payment.id == order_id => Ok(vec![self.report(payment)?]),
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
        // The payment names its PG, so this holds even where the channel's is not configured.
        let rules = PgRules::of_provider(payment.pg.as_deref());
        let needs_phone = rules.has(Quirk::PhoneWithRefund) && request.account.is_some();
        let phone = request.buyer.phone().filter(|_| needs_phone);
        if needs_phone && phone.is_none() {
            return Outcome::refused(Blame::Request, "the PG needs the customer's phone number");
        }
        // Whether a card issuer's discount is part of the balance is unconfirmed. Cancelling all
        // that is left needs no figure, and cannot happen twice.
        let with_figures = !(payment.discounted && request.amount == payment.unreturned());
        let body = json!({
            "storeId": self.store_id,
            "reason": if rules.has(Quirk::TrueCancelReason) { true_reason(request) } else { request.tagged_reason() },
            "requester": if request.cause == RefundCause::Policy { "CUSTOMER" } else { "ADMIN" },
            "amount": with_figures.then_some(request.amount),
            "taxFreeAmount": request.tax_free_amount,
            "currentCancellableAmount": with_figures.then_some(payment.balance),
            "refundAccount": request.account.as_ref().map(|account| json!({
                "bank": account.bank.at_portone(), "number": account.number.expose(), "holderName": account.holder,
                "holderPhoneNumber": phone,
            })),
        });
        let path = ["payments", request.order_id, "cancel"];
        match self.call(self.post(&path, &request.tag, body)).await {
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
