//! Starts, renews and ends subscriptions. Each paid period plans the next charge in its own commit,
//! so the chain cannot break between them.

use sea_orm::ColumnTrait;

use super::{OrderFile, incidents, orders};
use crate::domain::access::SubscriptionStatus;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::order::OrderStatus;
use crate::domain::product::order_type;
use crate::rules::grant::Grant;
use crate::store::entities::{order, subscription};
use crate::store::job::Task;
use crate::store::{StoreError, Tx, queries, resources};

/// Makes `ticket` the subscription's current period, creating the subscription if it is the first.
pub(super) async fn start_period(
    tx: &mut Tx,
    file: &mut OrderFile,
    ticket: &Grant,
) -> Result<(), StoreError> {
    let (Some(period), Some(start), Some(end)) =
        (ticket.period, ticket.valid_from, ticket.valid_until)
    else {
        return Err(StoreError::Missing("period"));
    };
    let order = &mut file.order;
    let subscription = if let Some(id) = &order.subscription_id {
        let mut renewed = queries::subscription(tx.db(), id).await?;
        (
            renewed.status,
            renewed.periods_paid,
            renewed.current_period_end,
        ) = (SubscriptionStatus::Active, period, end);
        renewed.charges_planned += 1;
        save(tx, &mut renewed, "subscription.renewed").await?;
        renewed
    } else {
        let started = subscription::Model {
            id: order.id.subscription_id(),
            status: SubscriptionStatus::Active,
            customer_id: order.customer_id.clone(),
            learner_id: order.learner_id.clone(),
            product: file
                .items
                .first()
                .ok_or(StoreError::Missing("order item"))?
                .product
                .clone(),
            payment_method_id: order
                .payment_method_id
                .clone()
                .ok_or(StoreError::Missing("payment method"))?,
            lesson_settings: order.lesson_settings.clone(),
            anchor: start,
            periods_paid: period,
            charges_planned: 1,
            current_period_end: end,
            cancel_at_period_end: false,
            created_at: tx.now,
            updated_at: tx.now,
            updated_by: tx.by(),
        };
        tx.insert([started.clone()]).await?;
        tx.emit(
            "subscription.started",
            &started.customer_id,
            resources::Subscription::from(&started),
        );
        order.subscription_id = Some(started.id.clone());
        started
    };
    plan_renewal(tx, &subscription, order).await
}

/// Opens the order for the subscription's latest planned charge, on the route of the `last` one.
async fn plan_renewal(
    tx: &mut Tx,
    subscription: &subscription::Model,
    last: &order::Model,
) -> Result<(), StoreError> {
    let id = OrderId::of_renewal(&subscription.id, subscription.charges_planned);
    let product = (subscription.product.clone(), subscription.product.price);
    let (draft, items) = orders::draft(
        tx,
        id,
        &subscription.customer_id,
        &subscription.learner_id,
        vec![product],
    );
    let renewal = order::Model {
        order_type: order_type::BILLING.to_owned(),
        status: OrderStatus::Scheduled,
        subscription_id: Some(subscription.id.clone()),
        period: Some(subscription.periods_paid + 1),
        gateway: last.gateway,
        route: last.route.clone(),
        payment_method_id: Some(subscription.payment_method_id.clone()),
        due_at: Some(subscription.current_period_end),
        ..draft
    };
    orders::open(tx, &renewal, &items).await?;
    align_schedule(tx, &renewal);
    Ok(())
}

/// A renewal ended without being granted.
pub(super) async fn lapse(tx: &mut Tx, renewal: &order::Model) -> Result<(), StoreError> {
    let Some(id) = &renewal.subscription_id else {
        return Ok(());
    };
    // The money may have come some other way than by its schedule, which would still be waiting.
    if renewal.status == OrderStatus::Refunding {
        align_schedule(tx, renewal);
    }
    let mut subscription = queries::subscription(tx.db(), id).await?;
    if subscription.status.has_ended() {
        return Ok(());
    }
    subscription.status = SubscriptionStatus::PastDue;
    save(tx, &mut subscription, "subscription.became_past_due").await?;
    let summary = format!(
        "The renewal of subscription {id} for customer {} ({}) was not paid: {}. It is past due, and no further charge is planned.",
        renewal.customer_id,
        renewal.total(),
        renewal
            .failure
            .as_ref()
            .map_or("no reason given", |failure| &failure.message),
    );
    incidents::open(
        tx,
        IncidentCause::RenewalFailed,
        id,
        Some(&renewal.id),
        &summary,
    )
    .await
}

/// A period's ticket was revoked. If it was the latest, the subscription ends with it.
pub(super) async fn end_with_period(tx: &mut Tx, id: &str, period: i32) -> Result<(), StoreError> {
    let mut subscription = queries::subscription(tx.db(), id).await?;
    if period < subscription.periods_paid || subscription.status.has_ended() {
        return Ok(());
    }
    subscription.status = SubscriptionStatus::Canceled;
    save(tx, &mut subscription, "subscription.canceled").await?;
    // The renewal stays open until the gateway confirms that its schedule is gone.
    for renewal in orders::still_open(tx, order::Column::SubscriptionId.eq(id)).await? {
        align_schedule(tx, &renewal);
    }
    Ok(())
}

pub(crate) async fn save(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    event: &str,
) -> Result<(), StoreError> {
    (subscription.updated_at, subscription.updated_by) = (tx.now, tx.by());
    tx.emit(
        event,
        &subscription.customer_id,
        resources::Subscription::from(&*subscription),
    );
    tx.update(subscription).await
}

fn align_schedule(tx: &mut Tx, renewal: &order::Model) {
    if let Some(gateway) = renewal.gateway {
        tx.enqueue_now(Task::Schedule.job(&renewal.id, gateway));
    }
}
