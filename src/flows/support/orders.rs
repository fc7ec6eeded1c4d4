//! Settles an order that no gateway will.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::Case;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Failure, SupportAction};
use crate::domain::money::Money;
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::{Decision, GatewayApi, Method, Provider};
use crate::domain::report::Report;
use crate::flows::sync::sync;
use crate::flows::{App, Error, checkout};
use crate::steps::support::Action;
use crate::steps::{access, facts, orders, payments};
use crate::store::entities::payment;
use crate::store::job::Task;
use crate::store::marks;

pub(crate) struct OfflinePayment {
    pub amount: i64,
    /// What finds it on the merchant's bank statement.
    pub reference: String,
    pub paid_at: Option<Timestamp>,
}

/// Safe to repeat. We cannot send such money back, so what a validator rejects is refused instead.
pub(crate) async fn record_payment(
    app: &App,
    case: &Case<'_>,
    id: &OrderId,
    paid: OfflinePayment,
) -> Result<(), Error> {
    let (mut tx, mut locked) = app.lock(case.actor, &app.order(id).await?).await?;
    tx.lock_named("offline payments").await?;
    let same = payment::Entity::find()
        .filter(payment::Column::Provider.eq(Provider::Bank))
        .filter(payment::Column::TransactionId.eq(&paid.reference));
    match same.one(tx.db()).await? {
        Some(known) if (&known.order_id, known.amount) == (id, paid.amount) => return Ok(()),
        Some(known) => {
            return Err(Error::Conflict(Failure::ReferenceUsed {
                amount: known.total(),
                order_id: known.order_id,
            }));
        }
        None => {}
    }
    if locked.order.status == OrderStatus::Confirming {
        return Err(Error::Conflict(Failure::PaymentInProgress {
            order_id: id.clone(),
        }));
    }
    if paid.paid_at > Some(tx.now) {
        return Err(Error::invalid("paid_at", "must not be in the future"));
    }
    let live = app.config.is_live();
    let report = Report {
        paid_at: paid.paid_at,
        ..Report::vouched(
            GatewayApi::Bank,
            paid.reference,
            Money::new(paid.amount, locked.order.currency),
            Method::Transfer,
            live,
        )
    };
    let facts = facts::of_payment(&tx, &locked, live, &report).await?;
    if let Some(why) = checkout::objection(app, &facts)? {
        return Err(Error::Conflict(why));
    }

    let mut payment = payments::row(&tx, &locked, &report, live);
    payments::decide(&mut tx, &mut locked, &mut payment, Decision::Granted).await?;
    marks::set(&tx, marks::RECONCILED, vec![&payment.id]).await?;
    access::grant(
        &mut tx,
        &mut locked,
        Some(&payment),
        app.rules.plan(&facts)?,
    )
    .await?;
    // Its checkout can still be paid. This closes a virtual account, and keeps the sweep looking.
    if let Some(api) = locked.order.gateway {
        locked.order.asked_at = Some(tx.now);
        tx.enqueue_now(Task::Sync.job(id, api));
    }
    Action {
        action: SupportAction::RecordedPayment {
            amount: payment.total(),
            reference: payment.transaction_id,
        },
        customer_id: &locked.order.customer_id,
        order_id: Some(id),
        reason: case.reason,
    }
    .record(&mut tx);
    Ok(locked.commit(tx).await?)
}

/// Safe to repeat. `reference` is the gateway's for its word that nothing was charged.
pub(crate) async fn fail(
    app: &App,
    case: &Case<'_>,
    id: &OrderId,
    reference: &str,
) -> Result<(), Error> {
    let order = app.order(id).await?;
    if let Some(api) = order
        .gateway
        .filter(|_| order.status == OrderStatus::Confirming)
    {
        // A gateway that does not answer is the usual reason for being here.
        sync(app, id, api).await.ok();
    }
    let (mut tx, mut locked) = app.lock(case.actor, &order).await?;
    match locked.order.status {
        OrderStatus::Failed => return Ok(()),
        OrderStatus::Confirming if locked.payment_that_is(Decision::Held).is_none() => {}
        OrderStatus::Confirming => {
            return Err(Error::Conflict(Failure::HasHeldPayment));
        }
        status => {
            return Err(Error::Conflict(Failure::NotStuck { status }));
        }
    }
    if let Some(api) = order.gateway.filter(|_| order.by_schedule) {
        tx.enqueue_now(Task::Schedule.job(id, api));
    }
    orders::fail(
        &mut tx,
        &mut locked,
        Change::Decline,
        Failure::ConfirmedUncharged,
    )
    .await?;
    Action {
        action: SupportAction::FailedOrder {
            reference: reference.to_owned(),
        },
        customer_id: &order.customer_id,
        order_id: Some(id),

        reason: case.reason,
    }
    .record(&mut tx);
    Ok(locked.commit(tx).await?)
}
