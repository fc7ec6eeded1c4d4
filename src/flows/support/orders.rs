//! Fails an order whose gateway will not say what became of it.

use super::Case;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Failure, SupportAction};
use crate::domain::order::{Change, OrderStatus};
use crate::domain::payment::Decision;
use crate::flows::sync::sync;
use crate::flows::{App, Error};
use crate::steps::orders;
use crate::steps::support::Action;
use crate::store::job::Task;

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
