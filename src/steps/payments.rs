//! Records money that a gateway took, with its decision and its posting.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};

use super::{LockedOrder, cash_receipts, incidents};
use crate::domain::ids::new_id_at;
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::Posting;
use crate::domain::messages::{Failure, Note, Resolution, StatusReason};
use crate::domain::order::Change;
use crate::domain::payment::Decision;
use crate::domain::report::Report;
use crate::domain::seller::{Freelancers, SellerKind, priced_at};
use crate::store::entities::{payment, seller_terms};
use crate::store::{StoreError, Tx};

const BRAKE_ERRORS: u64 = 5;
const BRAKE_WINDOW: TimeDelta = TimeDelta::minutes(10);

/// The row for the payment in `report`: the known one, or a new one that is not written yet.
pub(crate) fn row(tx: &Tx, locked: &LockedOrder, report: &Report, live: bool) -> payment::Model {
    let known = locked.payment_in(report);
    known
        .filter(|known| known.decision != Decision::Reversed)
        .cloned()
        .unwrap_or_else(|| payment::Model {
            id: known.map_or_else(|| new_id_at("pay", tx.now), |reversed| reversed.id.clone()),
            order_id: locked.order.id.clone(),
            provider: report.api.provider(),
            gateway: report.api,
            transaction_id: report.transaction_id.clone(),
            reference: None,
            decision: Decision::Held,
            method: report.method,
            currency: report.amount.currency(),
            amount: report.amount.minor(),
            // The right total is booked as it was sold, however the gateway has taxed it.
            tax_free_amount: report
                .tax_free_amount
                .filter(|_| report.amount != locked.order.total())
                .unwrap_or(locked.order.tax_free_amount)
                .min(report.amount.minor()),
            refunded_amount: 0,
            booked: report.live == live,
            freelancers: None,
            grant_failed_at: None,
            paid_at: report.paid_at.unwrap_or(tx.now),
            created_at: tx.now,
        })
}

/// Writes a new or held payment under `decision`, and books it.
pub(crate) async fn decide(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &mut payment::Model,
    decision: Decision,
) -> Result<(), StoreError> {
    let was_held = locked.payments().any(|known| known.id == payment.id);
    if was_held && decision == Decision::Held {
        return Ok(());
    }
    payment.decision = decision;
    if decision == Decision::Granted {
        payment.freelancers = freelancers(tx, locked, payment).await?;
    }
    locked.put_payment(tx, payment).await?;
    let note = Note::Decided {
        amount: payment.total(),
        gateway: payment.gateway,
        transaction_id: payment.transaction_id.clone(),
        decision,
    };
    tx.note(&locked.order.id, &note);
    if was_held {
        incidents::resolve(
            tx,
            &[IncidentCause::PaymentHeld],
            &payment.id,
            &Resolution::By { note },
        )
        .await?;
    }
    match (was_held, decision) {
        (false, _) => tx.post(&first_posting(locked, payment), payment, None),
        (true, Decision::Granted) => super::refunds::book_late_sale(tx, locked, payment).await?,
        (true, _) => {}
    }
    cash_receipts::plan(tx, locked, payment).await
}

/// By the terms that were in force when it was paid.
async fn freelancers(
    tx: &Tx,
    locked: &LockedOrder,
    payment: &payment::Model,
) -> Result<Option<Freelancers>, StoreError> {
    let sellers: BTreeSet<_> = (locked.items.iter())
        .filter_map(|item| item.product.seller_id.as_ref())
        .collect();
    let (at, mut ids) = (priced_at(payment.paid_at, payment.created_at), Vec::new());
    for id in sellers {
        let terms = tx.seller_terms(id).await?;
        if seller_terms::in_force(&terms, at)
            .is_some_and(|terms| terms.kind == SellerKind::Freelancer)
        {
            ids.push(id.clone());
        }
    }
    Ok((!ids.is_empty()).then_some(Freelancers(ids)))
}

/// Marks a new or held payment for return. The caller opens its refund in the same commit.
pub(crate) async fn reject(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: &mut payment::Model,
    failure: Failure,
    reason: StatusReason,
) -> Result<(), StoreError> {
    decide(tx, locked, payment, Decision::Rejected).await?;
    // A payment too many leaves a granted order as it is.
    if locked.order.paid_at.is_some() {
        tx.note(&locked.order.id, &Note::ExtraPaymentRejected { reason });
        return Ok(());
    }
    locked.order.failure = Some(failure);
    super::orders::advance(tx, locked, Change::Reject, reason)
        .await
        .map(drop)
}

/// Takes a payment of which nothing has gone back off the books.
pub(crate) async fn reverse(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    mut payment: payment::Model,
) -> Result<(), StoreError> {
    tx.post(&first_posting(locked, &payment).reversed(), &payment, None);
    payment.decision = Decision::Reversed;
    cash_receipts::follow(tx, &payment);
    incidents::resolve(
        tx,
        &[IncidentCause::PaymentHeld],
        &payment.id,
        &Resolution::DepositReversed,
    )
    .await?;
    locked.put_payment(tx, &payment).await
}

fn first_posting(locked: &LockedOrder, payment: &payment::Model) -> Posting {
    match payment.decision {
        Decision::Granted => Posting::sale(&payment.account(), &locked.shares_after(&[])),
        _ => Posting::capture(payment.provider, payment.amount),
    }
}

/// Whether grants have failed so often, in any process, that the fault is probably a bad deploy.
pub(crate) async fn too_many_grant_errors(tx: &Tx) -> Result<bool, StoreError> {
    tx.lock_named("brake").await?;
    let recent =
        payment::Entity::find().filter(payment::Column::GrantFailedAt.gt(tx.now - BRAKE_WINDOW));
    Ok(recent.count(tx.db()).await? >= BRAKE_ERRORS)
}
