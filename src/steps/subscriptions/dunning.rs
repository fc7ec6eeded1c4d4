//! What follows when a renewal ends unpaid. Every path that fails an order comes through here, so
//! dunning starts once and in the same way, whoever found the failure.

use std::sync::Arc;

use chrono::TimeDelta;

use super::plan::{align_schedule, backup_card, replan};
use super::{of_order, save_change, surge};
use crate::config::OptionalNotice;
use crate::domain::access::SubscriptionStatus;
use crate::domain::cadence::SCHEDULE_LEAD;
use crate::domain::event::EventType;
use crate::domain::messages::{Failure, Incident};
use crate::domain::mrr::Movement;
use crate::domain::notice::NoticeKind;
use crate::domain::order::OrderStatus;
use crate::domain::payment::GatewayApi;
use crate::steps::{LockedOrder, incidents, notices};
use crate::store::entities::{payment, subscription};
use crate::store::{StoreError, Tx};

const A_DAY: TimeDelta = TimeDelta::days(1);
const AFTER_OUR_ERROR: TimeDelta = TimeDelta::hours(1);

pub(in crate::steps) async fn on_renewal_failed(
    tx: &mut Tx,
    locked: &LockedOrder,
) -> Result<(), StoreError> {
    let renewal = &locked.order;
    let mut subscription = of_order(tx, renewal).await?;
    let why = (renewal.failure.clone()).ok_or(StoreError::Missing("failure"))?;
    let due_at = renewal.due_at.unwrap_or(tx.now);
    // The money may have come some other way than by its schedule, which would still be waiting.
    if renewal.by_schedule && renewal.status == OrderStatus::Refunding {
        align_schedule(tx, renewal);
    }
    let never_tried = renewal.status == OrderStatus::Refunding && tx.now < due_at - SCHEDULE_LEAD;
    if renewal.withdrawn
        || never_tried
        || why == Failure::CoveredByPackage
        || subscription.renewal().next_due().is_none()
    {
        replan(tx, &mut subscription, Some(&renewal.id)).await?;
        return tx.update(&subscription).await;
    }

    let on_own_card = renewal.payment_method_id.as_ref() == Some(&subscription.payment_method_id);
    // Whatever became of the backup, the subscription's own card did say no.
    let backup_failed = subscription.on_backup && renewal.status == OrderStatus::Failed;
    let cards_fault = why.is_the_card_s() || backup_failed;
    subscription.on_backup =
        cards_fault && on_own_card && backup_card(tx, &subscription).await?.is_some();
    if !subscription.on_backup {
        subscription.extra_try_at = None;
    }
    let (subscription_id, customer_id, amount) = (
        subscription.id.clone(),
        renewal.customer_id.clone(),
        renewal.total(),
    );
    let event = if subscription.on_backup
        || (cards_fault && due_at < subscription.renewal().regular_due())
    {
        EventType::SubscriptionUpdated
    } else if cards_fault {
        if surge::is_part_of_one(tx, renewal, &why).await? {
            retry_later(tx, &mut subscription)
        } else {
            count_failure(tx, &mut subscription, locked).await?
        }
    } else if why.is_ours() && tx.now > subscription.renews_at() + A_DAY {
        subscription.retry_at = Some(tx.now + A_DAY);
        let incident = Incident::RenewalRetriedDaily {
            subscription_id,
            customer_id,
            amount,
            why,
        };
        incidents::open(tx, &subscription.id, Some(&renewal.id), incident).await?;
        EventType::SubscriptionUpdated
    } else if why.is_ours() {
        subscription.retry_at = Some(
            subscription
                .renewal()
                .regular_due()
                .max(tx.now + AFTER_OUR_ERROR),
        );
        // One alert for a gateway's outage, not one for each subscriber.
        let api = renewal.gateway.map_or("", GatewayApi::as_str);
        let incident = Incident::RenewalRetriedHourly {
            subscription_id,
            customer_id,
            amount,
            why,
        };
        incidents::open(tx, api, Some(&renewal.id), incident).await?;
        EventType::SubscriptionUpdated
    } else {
        // Trying again would charge and refund the buyer in a loop, or undo what an operator did.
        subscription.status = SubscriptionStatus::PastDue;
        subscription.billing_stopped = true;
        let incident = Incident::BillingStopped {
            subscription_id,
            customer_id,
            amount,
            why,
        };
        incidents::open(tx, &subscription.id, Some(&renewal.id), incident).await?;
        EventType::SubscriptionBecamePastDue
    };
    save_change(tx, &mut subscription, event, Some(&renewal.id)).await
}

/// Gives the event.
async fn count_failure(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    locked: &LockedOrder,
) -> Result<EventType, StoreError> {
    let settings = Arc::clone(&tx.settings);
    let dunning = &settings.dunning;
    subscription.failures += 1;
    if subscription.failures == 1 {
        super::movements::record(tx, subscription, Movement::FellPastDue, locked.order.amount)
            .await?;
    }
    if i64::from(subscription.failures) > dunning.retries.into() {
        (subscription.status, subscription.retry_at) = (SubscriptionStatus::Failed, None);
        if settings
            .notices
            .optional
            .contains(&OptionalNotice::SubscriptionFailed)
        {
            notices::about(tx, locked, NoticeKind::SubscriptionFailed, tx.now).await?;
        }
        return Ok(EventType::SubscriptionFailed);
    }
    for (failures, kind) in [
        (&dunning.alimtalk_on, NoticeKind::RenewalFailed),
        (&dunning.sms_on, NoticeKind::CheckCard),
    ] {
        if failures.contains(&subscription.failures) {
            notices::about(tx, locked, kind, tx.now).await?;
        }
    }
    Ok(retry_later(tx, subscription))
}

/// Gives the event.
fn retry_later(tx: &Tx, subscription: &mut subscription::Model) -> EventType {
    // From the due time, so that retries keep their hour. After downtime they do not bunch up.
    let every = TimeDelta::hours(tx.settings.dunning.retry_every_hours.into());
    let usual = subscription.renewal().regular_due() + every;
    subscription.retry_at = Some(if usual > tx.now + every / 2 {
        usual
    } else {
        tx.now + every
    });
    match std::mem::replace(&mut subscription.status, SubscriptionStatus::PastDue) {
        SubscriptionStatus::PastDue => EventType::SubscriptionRetryFailed,
        _ => EventType::SubscriptionBecamePastDue,
    }
}

/// A payment of the subscription was disputed or charged back. Its card is not charged again until
/// a person says so.
pub(crate) async fn stop_after_dispute(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    payment: &payment::Model,
) -> Result<(), StoreError> {
    let incident = Incident::ChargedBack {
        subscription_id: subscription.id.clone(),
        customer_id: subscription.customer_id.clone(),
        amount: payment.total(),
    };
    incidents::open(tx, &subscription.id, Some(&payment.order_id), incident).await?;
    // One that has failed is stopped too, or its buyer could restart it.
    if subscription.status == SubscriptionStatus::Canceled || subscription.billing_stopped {
        return Ok(());
    }
    subscription.billing_stopped = true;
    save_change(tx, subscription, EventType::SubscriptionUpdated, None).await
}
