//! Moves a subscription's next charge, and with it the billing day.

use chrono::TimeDelta;
use sea_orm::ColumnTrait;

use super::Case;
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::messages::{Complaint, Failure, SupportAction};
use crate::domain::order::OrderStatus;
use crate::flows::subscriptions::lock_billed;
use crate::flows::{App, Error};
use crate::steps::support::Action;
use crate::steps::{access, orders, subscriptions};
use crate::store::entities::order;
use crate::store::queries;

const MAX_AHEAD: TimeDelta = TimeDelta::days(366);

/// Safe to repeat. The days up to a later date are free, and an earlier one shortens no ticket.
pub(crate) async fn move_to(
    app: &App,
    case: &Case<'_>,
    id: &str,
    at: Timestamp,
) -> Result<(), Error> {
    let (mut tx, mut subscription) = lock_billed(app, case.actor, id).await?;
    let before = subscription.current_period_end;
    if at == before {
        return Ok(());
    }
    if at <= tx.now.max(subscription.current_period_start) || at > before.max(tx.now) + MAX_AHEAD {
        return Err(Error::invalid("at", Complaint::NotABillingDate));
    }
    let open = orders::still_open(&tx, order::Column::SubscriptionId.eq(id)).await?;
    if let Some(charge) = open
        .iter()
        .find(|order| order.status == OrderStatus::Confirming || order.due_at <= Some(tx.now))
    {
        return Err(Error::Conflict(Failure::PaymentInProgress {
            order_id: charge.id.clone(),
        }));
    }
    if let Some(ticket) = queries::current_ticket(tx.db(), &subscription)
        .await?
        .filter(|ticket| ticket.valid_until < Some(at))
    {
        access::update(&mut tx, &ticket.prolonged(at)).await?;
    }
    subscription.anchor = at;
    subscription.months_paid = 0;
    subscription.current_period_end = at;
    subscription.clear_dunning();
    if subscription.status == SubscriptionStatus::PastDue && !subscription.billing_stopped {
        subscription.status = SubscriptionStatus::Active;
    }
    subscriptions::save_change(
        &mut tx,
        &mut subscription,
        EventType::SubscriptionUpdated,
        None,
    )
    .await?;
    Action {
        action: SupportAction::MovedBillingDate {
            id: id.to_owned(),
            from: before,
            to: at,
        },
        customer_id: &subscription.customer_id,
        order_id: None,
        reason: case.reason,
    }
    .record(&mut tx);
    Ok(tx.commit().await?)
}
