//! Adopts the payment by which an old system sold the current period, so that it can be refunded.
//! Its sale is in the old system's books, so it and its refunds stay out of the ledger.

use serde::{Deserialize, Serialize};

use crate::domain::calendar::Timestamp;
use crate::domain::ids::{OrderId, new_id};
use crate::domain::messages::{Note, OwnReason};
use crate::domain::money::Currency;
use crate::domain::named_ids::{CustomerId, LearnerId};
use crate::domain::order::OrderStatus;
use crate::domain::payment::{Decision, GatewayApi, Method};
use crate::domain::product::{Product, order_type};
use crate::domain::refund::{RefundCause, RefundStatus, Shares};
use crate::domain::report::{CancelState, PaidBy, Report};
use crate::flows::{App, Error};
use crate::sheets::import::SubscriptionRow;
use crate::steps::{orders, refunds};
use crate::store::Tx;
use crate::store::entities::{grant, order, payment, refund, subscription};

#[derive(Serialize, Deserialize)]
pub(crate) struct LastPayment {
    id: String,
    transaction_id: String,
    method: Method,
    amount: i64,
    tax_free_amount: Option<i64>,
    paid_at: Option<Timestamp>,
    receipt_url: Option<String>,
    /// The id, amount and tax-free part of each.
    cancels: Vec<(String, i64, i64)>,
}

pub(super) enum Found {
    Payment(LastPayment),
    /// With the reason to doubt that it paid for this subscriber's current period.
    Doubtful(&'static str),
}

pub(super) async fn find(
    app: &App,
    row: &SubscriptionRow,
    id: &str,
    not_before: Timestamp,
) -> Result<Found, Error> {
    let bad = |problem: &str| Error::invalid("last_payment_id", format!("`{id}` {problem}"));
    let reports = app.gateways.get(row.api)?.inquire(id, &[]).await?;
    let is_ours = |report: &&Report| {
        report.unreturned() > 0
            && report.own_store
            && report.live == app.config.is_live()
            && report.api == row.api
            && report.amount.currency() == Currency::KRW
    };
    let report = match reports
        .iter()
        .filter(is_ours)
        .collect::<Vec<_>>()
        .as_slice()
    {
        &[report] => report,
        [] => {
            return Err(bad(&format!(
                "is no payment in won for which {} holds money, in this store and mode",
                row.api
            )));
        }
        _ => {
            return Err(bad(
                "was paid more than once; cancel the extra payment first",
            ));
        }
    };
    if report.kept() != report.unreturned() {
        return Err(bad("has a cancel under way; import it once that has ended"));
    }
    if matches!(&report.paid_by, PaidBy::Key(Some(key)) if !row.key.matches(key.expose())) {
        return Ok(Found::Doubtful("was paid with another card"));
    }
    if report.paid_at.is_some_and(|at| at < not_before) {
        return Ok(Found::Doubtful("was paid well before the current period"));
    }
    if report.amount.minor() > row.price {
        return Ok(Found::Doubtful("is for more than the price"));
    }
    let cancels = report
        .cancels
        .iter()
        .filter(|cancel| cancel.state == CancelState::Succeeded);
    Ok(Found::Payment(LastPayment {
        id: id.to_owned(),
        transaction_id: report.transaction_id.clone(),
        method: report.method,
        amount: report.amount.minor(),
        tax_free_amount: report.tax_free_amount,
        paid_at: report.paid_at,
        receipt_url: report.receipt_url.clone(),
        cancels: cancels
            .map(|cancel| (cancel.id.clone(), cancel.amount, cancel.tax_free_amount))
            .collect(),
    }))
}

impl LastPayment {
    /// Writes a paid order for it, and makes that the source of `ticket`, which the caller writes.
    pub(super) async fn adopt(
        self,
        tx: &mut Tx,
        subscription: &subscription::Model,
        api: GatewayApi,
        ticket: &mut grant::Model,
    ) -> Result<(), Error> {
        let tax_free = self
            .tax_free_amount
            .map_or(subscription.product.tax_free, |part| part == self.amount);
        let product = Product {
            tax_free,
            seller_id: None,
            ..subscription.product.clone()
        };
        let (draft, items) = orders::draft(
            tx,
            OrderId::random(),
            CustomerId(&subscription.customer_id),
            LearnerId(&subscription.learner_id),
            vec![(product, self.amount)],
        );
        let refunded_amount = self.cancels.iter().map(|(_, amount, _)| amount).sum();
        let paid_at = self.paid_at.unwrap_or(ticket.valid_from);
        let order = order::Model {
            order_type: order_type::BILLING.to_owned(),
            status: if refunded_amount > 0 {
                OrderStatus::PartiallyRefunded
            } else {
                OrderStatus::Paid
            },
            version: 1,
            subscription_id: Some(subscription.id.clone()),
            period: ticket.period,
            refunded_amount,
            gateway: Some(api),
            payment_method_id: Some(subscription.payment_method_id.clone()),
            external_id: Some(self.id.clone()),
            receipt_url: self.receipt_url,
            paid_at: Some(paid_at),
            ..draft
        };
        let payment = payment::Model {
            reference: None,
            id: new_id("pay"),
            order_id: order.id.clone(),
            provider: api.provider(),
            gateway: api,
            transaction_id: self.transaction_id,
            decision: Decision::Granted,
            method: self.method,
            currency: order.currency,
            amount: order.amount,
            tax_free_amount: order.tax_free_amount,
            refunded_amount,
            booked: false,
            freelancers: None,
            grant_failed_at: None,
            paid_at,
            created_at: tx.now,
        };
        let refunds = self
            .cancels
            .into_iter()
            .map(|(id, amount, tax_free)| refund::Model {
                status: RefundStatus::Succeeded,
                shares: Shares(vec![amount]),
                cancel_id: Some(id),
                finished_at: Some(tx.now),
                ..refunds::draft(
                    tx,
                    &payment,
                    RefundCause::Gateway,
                    OwnReason::BeforeImport.as_str(),
                    amount,
                    tax_free,
                )
            });
        let refunds: Vec<_> = refunds.collect();
        ticket.order_id = Some(order.id.clone());
        ticket.item = Some(0);
        ticket.payment_id = Some(payment.id.clone());
        tx.note(
            &order.id,
            &Note::PaymentImported {
                payment_id: self.id,
                amount: order.total(),
            },
        );
        tx.insert([order]).await?;
        tx.insert(items).await?;
        tx.insert([payment]).await?;
        Ok(tx.insert(refunds).await?)
    }
}
