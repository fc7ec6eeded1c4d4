//! Mends what a sync can, and turns the suspicions that remain into findings.

use std::collections::BTreeSet;
use std::fmt;

use super::Outcome;
use super::matching::{Matcher, Suspect};
use crate::domain::ids::OrderId;
use crate::domain::language::Phrase;
use crate::domain::line::Entry;
use crate::domain::messages::Difference;
use crate::domain::money::Money;
use crate::domain::payment::{Decision, GatewayApi};
use crate::domain::report::Stage;
use crate::domain::text::storable_text;
use crate::flows::sync::{Answer, MAX_INQUIRIES, sync, sync_to_compare};
use crate::flows::{App, Error};
use crate::gateways::capabilities;
use crate::store::entities::{order, payment, refund};
use crate::store::{joins, queries};

pub(crate) struct Finding {
    pub(super) order_id: String,
    pub(super) is_our_order: bool,
    pub(super) difference: Difference,
}

impl Finding {
    fn new(order_id: &str, is_our_order: bool, difference: Difference) -> Self {
        Self {
            order_id: storable_text(order_id),
            is_our_order,
            difference,
        }
    }

    pub(super) fn not_in_file(Suspect { line, .. }: Suspect) -> Self {
        let (order_id, amount) = (line.order_id.clone(), Money::won(line.entry.signed()));
        Self::new(
            &line.order_id,
            true,
            Difference::NotInFile { order_id, amount },
        )
    }

    pub(super) fn subject(&self) -> String {
        format!("{}:{}", self.difference.kind(), self.order_id)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = storable_text(&self.difference.in_english());
        write!(f, "{} {words}", self.difference.kind())
    }
}

/// For a gateway's own list: its answer to an inquiry decides.
pub(super) async fn by_inquiry(
    app: &App,
    matcher: &mut Matcher<'_>,
    suspects: Vec<Suspect>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let asked: BTreeSet<_> = suspects
        .into_iter()
        .filter_map(|suspect| Some((suspect.line.order_id, suspect.api?)))
        .collect();
    for (order_id, listed_by) in asked {
        let Some(order) = readable_order(app, &order_id).await? else {
            continue;
        };
        let Some(order) = order else {
            let reports = app.gateways.get(listed_by)?.inquire(&order_id, &[]).await?;
            if let Some(report) = reports
                .iter()
                .find(|report| report.unreturned() > 0 && report.live == app.config.is_live())
            {
                let difference = Difference::NoOrder {
                    order_id: order_id.clone(),
                    gateway: listed_by,
                    amount: report.amount,
                };
                outcome
                    .findings
                    .push(Finding::new(&order_id, false, difference));
            }
            continue;
        };
        let Some(api) = api_for(app, &order, Some(listed_by)).await? else {
            continue;
        };
        let findings = differences(app, matcher, &order.id, api).await?;
        outcome.mended +=
            u64::from(findings.is_empty() && app.order(&order.id).await?.version != order.version);
        outcome.findings.extend(findings);
    }
    Ok(())
}

/// For a settlement statement: it is the PG's own word, and may know better than the gateway.
pub(super) async fn by_statement(
    app: &App,
    matcher: &mut Matcher<'_>,
    suspects: Vec<Suspect>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    for Suspect { api, line } in suspects {
        let Some(order) = readable_order(app, &line.order_id).await? else {
            continue;
        };
        let (order_id, entry) = (line.order_id.clone(), line.entry);
        let mut has_payment = false;
        if let Some(order) = &order {
            if let Some(api) = api_for(app, order, api).await?.or(order.gateway) {
                sync(app, &order.id, api).await?;
            }
            if matcher.check(api, vec![line]).await?.is_empty() {
                outcome.mended += 1;
                continue;
            }
            has_payment = !queries::payments(app.store.reader(), &order.id)
                .await?
                .is_empty();
        }
        let (id, amount) = (order_id.clone(), Money::won(entry.signed()));
        let difference = match entry {
            Entry::Refund(won) => Difference::RefundNotBooked {
                order_id,
                amount: Money::won(won),
            },
            _ if has_payment => Difference::OtherSale { order_id, amount },
            _ => Difference::SaleNotBooked { order_id, amount },
        };
        outcome
            .findings
            .push(Finding::new(&id, order.is_some(), difference));
    }
    Ok(())
}

/// The order that a gateway calls `id`, if it is ours. Outermost `None` if its row cannot be read,
/// which becomes an incident of its own.
async fn readable_order(app: &App, id: &str) -> Result<Option<Option<order::Model>>, Error> {
    match app.order_named(id).await {
        Err(Error::Store(error)) if error.is_unreadable() => {
            app.store.unreadable.add("orders", id.to_owned());
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The API to ask about an order that `listed_by` listed. `None` for an order that went through
/// PortOne and shows up at Toss, since PortOne's Toss channel can share our Toss account.
async fn api_for(
    app: &App,
    order: &order::Model,
    listed_by: Option<GatewayApi>,
) -> Result<Option<GatewayApi>, Error> {
    let payments = queries::payments(app.store.reader(), &order.id).await?;
    let mut used = payments
        .iter()
        .map(|payment| payment.gateway)
        .chain(order.gateway);
    Ok(match listed_by {
        None => used.next(),
        Some(api) if used.clone().any(|used| used == api) => Some(api),
        Some(api) => used
            .find(|used| used.provider() == api.provider())
            .or(Some(api).filter(|&api| !capabilities::of(api).shares_account)),
    })
}

pub(super) async fn differences(
    app: &App,
    matcher: &Matcher<'_>,
    id: &OrderId,
    api: GatewayApi,
) -> Result<Vec<Finding>, Error> {
    let (Answer { reports, .. }, mut payments, refunds) = inquire_with_rows(app, id, api).await?;
    payments.retain(|payment| payment.gateway == api && payment.decision != Decision::Reversed);
    let (mut findings, mut agreed) = (Vec::new(), Vec::new());
    let mut found = |difference| findings.push(Finding::new(id.as_str(), true, difference));
    for payment in &payments {
        let theirs = reports.iter().find(|report| {
            report.transaction_id == payment.transaction_id && report.stage == Stage::Captured
        });
        let ours = (payment.total(), kept(payment, &refunds));
        match theirs.map(|report| (report.amount, report.kept())) {
            None => found(Difference::NotAtGateway {
                order_id: id.to_string(),
                gateway: api,
                amount: ours.0,
            }),
            Some(theirs) if theirs == ours => agreed.push(payment.id.as_str()),
            Some((amount, kept)) => found(Difference::OtherAmounts {
                order_id: id.to_string(),
                gateway: api,
                took: amount,
                keeps: Money::new(kept, amount.currency()),
                booked: ours.0,
                left: Money::new(ours.1, payment.currency),
            }),
        }
    }
    for report in reports
        .iter()
        .filter(|report| report.api == api && report.kept() > 0 && report.own_store)
    {
        if payments
            .iter()
            .all(|payment| payment.transaction_id != report.transaction_id)
        {
            found(Difference::NotBooked {
                order_id: id.to_string(),
                gateway: api,
                amount: report.amount,
            });
        }
    }
    matcher.confirm(agreed).await?;
    Ok(findings)
}

/// The gateway's answer, and rows that have not moved since.
async fn inquire_with_rows(
    app: &App,
    id: &OrderId,
    api: GatewayApi,
) -> Result<(Answer, Vec<payment::Model>, Vec<refund::Model>), Error> {
    for _ in 0..MAX_INQUIRIES {
        let answer = sync_to_compare(app, id, api).await?;
        let (payments, refunds) = joins::payments_and_refunds(app.store.reader(), id).await?;
        if !answer.is_behind(&app.order(id).await?) {
            return Ok((answer, payments, refunds));
        }
    }
    Err(Error::Busy)
}

/// What the gateway should still have, once the cancels that it has accepted are through.
fn kept(payment: &payment::Model, refunds: &[refund::Model]) -> i64 {
    let at_gateway = |refund: &&refund::Model| {
        refund.payment_id == payment.id
            && refund.cancel_id.is_some()
            && refund.failure.is_none()
            && refund.transfer.is_none()
    };
    payment.amount
        - refunds
            .iter()
            .filter(at_gateway)
            .map(|refund| refund.amount)
            .sum::<i64>()
}
