//! Starts, renews and ends subscriptions.

use super::terms::{change_terms, record_terms, undo_upgrade};
use super::{WHILE_STOPPED, save_change};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::incident::IncidentCause;
use crate::domain::messages::{Incident, Resolution};
use crate::domain::mrr::Movement;
use crate::domain::named_ids::{CardId, CustomerId, LearnerId};
use crate::domain::terms::TermsCause;
use crate::rules::grant::Grant;
use crate::steps::{LockedOrder, incidents, seats};
use crate::store::entities::{grant, subscription};
use crate::store::{StoreError, Tx, queries};

/// Makes `ticket` the subscription's current period, creating the subscription if it is the first.
pub(in crate::steps) async fn start_period(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    ticket: &Grant,
) -> Result<(), StoreError> {
    let (Some((period, billing)), Some(start)) = (ticket.period, ticket.valid_from) else {
        return Err(StoreError::Missing("period"));
    };
    let product = locked.product()?.clone();
    let (mut subscription, event) = match &locked.order.subscription_id {
        Some(id) => (
            queries::subscription(tx.db(), id).await?,
            EventType::SubscriptionRenewed,
        ),
        None => (
            create(tx, locked, start).await?,
            EventType::SubscriptionStarted,
        ),
    };
    if let Some(next) = subscription
        .next_product
        .clone()
        .filter(|next| (&next.id, next.price) == (&product.id, product.price))
    {
        let terms = subscription.terms().on_plan(next);
        change_terms(tx, &mut subscription, TermsCause::Renewed, terms).await?;
    }
    if let Some(api) = locked
        .order
        .gateway
        .filter(|_| subscription.retry_at.is_some())
    {
        for subject in [&subscription.id, api.as_str()] {
            incidents::resolve(
                tx,
                &[IncidentCause::RenewalFailed],
                subject,
                &Resolution::RenewalPaid,
            )
            .await?;
        }
    }
    subscription = subscription::Model {
        status: SubscriptionStatus::Active,
        periods_paid: period,
        anchor: billing.anchor,
        months_paid: billing.months.cast_signed(),
        current_period_start: start,
        current_period_end: billing.time().ok_or(StoreError::Missing("period"))?,
        last_amount: locked.order.amount,
        has_paid: subscription.has_paid || locked.order.amount > 0,
        consent: None,
        held_days: 0,
        ..subscription
    };
    if subscription.failures > 0 {
        super::movements::record(tx, &subscription, Movement::Recovered, locked.order.amount)
            .await?;
    }
    subscription.clear_dunning();
    if event == EventType::SubscriptionRenewed {
        seats::follow_subscription(tx, &subscription).await?;
    }
    locked.order.subscription_id = Some(subscription.id.clone());
    save_change(tx, &mut subscription, event, Some(&locked.order.id)).await
}

/// A subscription with no period yet.
async fn create(
    tx: &Tx,
    locked: &LockedOrder,
    anchor: Timestamp,
) -> Result<subscription::Model, StoreError> {
    let order = locked.order.clone();
    let card_id = order
        .payment_method_id
        .ok_or(StoreError::Missing("payment method"))?;
    let blank = subscription::Model::new(
        order.id.subscription_id(),
        (
            CustomerId(&order.customer_id),
            LearnerId(&order.learner_id),
            CardId(&card_id),
        ),
        locked.product()?.clone(),
        tx.now,
        tx.by(),
    );
    let subscription = subscription::Model {
        coupon: order.coupon_terms,
        lesson_settings: order.lesson_settings,
        anchor,
        ..blank
    };
    tx.insert([subscription.clone()]).await?;
    record_terms(tx, &subscription, TermsCause::Started, None).await?;
    Ok(subscription)
}

/// The subscription ends with its current period's ticket, and loses an upgrade of that period
/// with the upgrade's. Earlier periods are over, and change nothing.
pub(in crate::steps) async fn on_ticket_ended(
    tx: &mut Tx,
    ticket: &grant::Model,
) -> Result<(), StoreError> {
    let Some(id) = &ticket.subscription_id else {
        return bring_billing_date_back(tx, ticket).await;
    };
    let mut subscription = queries::subscription(tx.db(), id).await?;
    let current = queries::current_ticket(tx.db(), &subscription).await?;
    let is_current = current.is_some_and(|current| {
        current.id == ticket.id || (ticket.is_upgrade() && current.created_at <= ticket.created_at)
    });
    match &ticket.order_id {
        _ if subscription.status.has_ended() || !is_current => Ok(()),
        Some(order_id) if ticket.is_upgrade() => {
            undo_upgrade(tx, &mut subscription, order_id).await
        }
        _ => end(tx, &mut subscription).await,
    }
}

/// A billing date that support had moved to the end of a package returns to the end of the
/// subscription's own ticket when the package goes. Only a person can tell another billing system.
async fn bring_billing_date_back(tx: &mut Tx, ticket: &grant::Model) -> Result<(), StoreError> {
    if !ticket.package {
        return Ok(());
    }
    for mut subscription in queries::subscriptions(tx.db(), &ticket.learner_id).await? {
        let date = Some(subscription.current_period_end);
        if subscription.status.has_ended() || subscription.product.subject_or_id() != ticket.subject
        {
            continue;
        }
        if let Some(order_id) = &ticket.order_id
            && subscription.billed_externally
            && subscription.waits_until > Some(tx.now)
        {
            let incident = Incident::PackageEndedElsewhere {
                subscription_id: subscription.id.clone(),
            };
            incidents::open(tx, order_id.as_str(), Some(order_id), incident).await?;
        }
        if !(ticket.sold_end()..=ticket.valid_until).contains(&date) {
            continue;
        }
        let own = queries::current_ticket(tx.db(), &subscription).await?;
        if let Some(end) = own
            .and_then(|own| own.valid_until)
            .filter(|&end| Some(end) < date)
        {
            subscription.restart_period(end);
            save_change(tx, &mut subscription, EventType::SubscriptionUpdated, None).await?;
        }
    }
    Ok(())
}

/// Ends it at someone's request, unless it has ended.
pub(crate) async fn cancel_now(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    reason: Option<&str>,
) -> Result<(), StoreError> {
    if subscription.status.has_ended() {
        return Ok(());
    }
    subscription.record_cancel(tx.now, reason);
    incidents::resolve(
        tx,
        WHILE_STOPPED,
        &subscription.id,
        &Resolution::SubscriptionCancelled,
    )
    .await?;
    end(tx, subscription).await
}

/// Its paid ticket runs on.
pub(crate) async fn end(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<(), StoreError> {
    (subscription.status, subscription.paused_until) = (SubscriptionStatus::Canceled, None);
    save_change(tx, subscription, EventType::SubscriptionCanceled, None).await
}

/// Within the paid period the billing day stays. After it, a new period and billing day start now.
pub(crate) async fn resume(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
) -> Result<(), StoreError> {
    (subscription.status, subscription.paused_until) = (SubscriptionStatus::Active, None);
    if subscription.renews_at() < tx.now {
        subscription.restart_period(tx.now);
    }
    save_change(tx, subscription, EventType::SubscriptionResumed, None).await
}
