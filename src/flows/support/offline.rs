//! Records money that came outside any gateway, for one order or for several.

use std::collections::BTreeSet;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::Case;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Complaint, ErrorCode, Failure, SupportAction};
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::payment::{Decision, GatewayApi, Method};
use crate::domain::report::Report;
use crate::flows::{App, Error, checkout};
use crate::steps::support::Action;
use crate::steps::{LockedOrder, access, facts, lock_learner, payments};
use crate::store::entities::{order, payment};
use crate::store::job::Task;
use crate::store::{Tx, marks};

pub(crate) struct OfflinePayment {
    /// For all of its orders together.
    pub amount: i64,
    pub method: Method,
    /// What finds it on the merchant's bank statement, or among its receipts.
    pub reference: String,
    pub paid_at: Option<Timestamp>,
}

/// Safe to repeat. We cannot send such money back, so what a validator rejects is refused instead, and
/// then none of the orders is paid.
pub(crate) async fn record(
    app: &App,
    case: &Case<'_>,
    ids: &[OrderId],
    paid: &OfflinePayment,
) -> Result<(), Error> {
    let mut orders = Vec::new();
    for id in ids {
        orders.push(app.order(id).await?);
    }
    let mut tx = app.store.begin(case.actor).await?;
    // In one order, as whatever else locks several people takes them.
    for learner_id in orders
        .iter()
        .map(|order| &order.learner_id)
        .collect::<BTreeSet<_>>()
    {
        lock_learner(&tx, learner_id).await?;
    }
    tx.lock_named("offline payments").await?;
    if is_repeat(&tx, ids, paid).await? {
        return Ok(());
    }
    if paid.paid_at > Some(tx.now) {
        return Err(Error::invalid("paid_at", "must not be in the future"));
    }
    if let [order] = orders.as_slice() {
        pay(
            app,
            &mut tx,
            case,
            order,
            paid,
            (paid.reference.clone(), paid.amount),
        )
        .await?;
        return Ok(tx.commit().await?);
    }
    check_total(&orders, paid.amount)?;
    for order in &orders {
        let part = (format!("{} ({})", paid.reference, order.id), order.amount);
        let of_order = |error| match error {
            Error::Conflict(why) => Error::Conflict(Failure::OfOrder {
                order_id: order.id.clone(),
                why: Box::new(why),
            }),
            other => other,
        };
        (pay(app, &mut tx, case, order, paid, part).await).map_err(of_order)?;
    }
    Ok(tx.commit().await?)
}

/// Refuses a reference that is on record for anything else.
async fn is_repeat(tx: &Tx, ids: &[OrderId], paid: &OfflinePayment) -> Result<bool, Error> {
    let known = payment::Entity::find().filter(payment::Column::Reference.eq(&paid.reference));
    let known = known.all(tx.db()).await?;
    let Some(first) = known.first() else {
        return Ok(false);
    };
    let is_same = known.len() == ids.len()
        && (known.iter()).all(|part| ids.contains(&part.order_id) && part.method == paid.method)
        && known.iter().map(|part| part.amount).sum::<i64>() == paid.amount;
    if is_same {
        return Ok(true);
    }
    Err(Error::Conflict(Failure::ReferenceUsed {
        amount: first.total(),
        order_id: first.order_id.clone(),
    }))
}

fn check_total(orders: &[order::Model], amount: i64) -> Result<(), Error> {
    let totals = orders.iter().map(|order| Some(order.total()));
    let total = totals.reduce(|sum, next| sum?.checked_add(next?)).flatten();
    match total {
        Some(total) if total.minor() == amount => Ok(()),
        Some(total) => Err(Error::unusable(
            ErrorCode::AmountMismatch,
            "amount",
            Complaint::NotTheTotal { total },
        )),
        None => Err(Error::invalid(
            "order_ids",
            "are in several currencies, or come to more than the largest amount",
        )),
    }
}

/// Pays one order with its own part of `paid`: a transaction id, and an amount.
async fn pay(
    app: &App,
    tx: &mut Tx,
    case: &Case<'_>,
    order: &order::Model,
    paid: &OfflinePayment,
    (transaction_id, amount): (String, i64),
) -> Result<(), Error> {
    let mut locked = LockedOrder::lock(tx, order).await?;
    if locked.order.status == OrderStatus::Confirming {
        let order_id = order.id.clone();
        return Err(Error::Conflict(Failure::PaymentInProgress { order_id }));
    }
    let (live, amount) = (app.config.is_live(), Money::new(amount, order.currency));
    let report = Report {
        paid_at: paid.paid_at,
        any_method: true,
        ..Report::vouched(GatewayApi::Bank, transaction_id, amount, paid.method, live)
    };
    let facts = facts::of_payment(tx, &locked, live, &report).await?;
    if let Some(why) = checkout::objection(app, &facts)? {
        return Err(Error::Conflict(match why {
            Failure::OrderClosed { status } => Failure::NeedsNewOrder { status },
            why => why,
        }));
    }

    let reference = paid.reference.clone();
    let mut payment = payment::Model {
        reference: Some(reference.clone()),
        ..payments::row(tx, &locked, &report, live)
    };
    payments::decide(tx, &mut locked, &mut payment, Decision::Granted).await?;
    marks::set(tx, marks::RECONCILED, vec![&payment.id]).await?;
    access::grant(tx, &mut locked, Some(&payment), app.rules.plan(&facts)?).await?;
    // Its checkout can still be paid. This closes a virtual account, and keeps the sweep looking.
    if let Some(api) = locked.order.gateway {
        locked.order.asked_at = Some(tx.now);
        tx.enqueue_now(Task::Sync.job(&order.id, api));
    }
    let action = match paid.method {
        Method::Transfer => SupportAction::RecordedPayment { amount, reference },
        method => SupportAction::RecordedAtDesk {
            amount,
            method,
            reference,
        },
    };
    Action {
        action,
        customer_id: &order.customer_id,
        order_id: Some(&order.id),
        reason: case.reason,
    }
    .record(tx);
    Ok(locked.save(tx).await?)
}
