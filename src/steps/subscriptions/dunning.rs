//! What follows when a renewal ends unpaid. Every path that fails an order comes through here, so
//! dunning starts once and in the same way, whoever found the failure.

use std::sync::Arc;

use chrono::TimeDelta;

use super::plan::{align_schedule, backup_card, replan};
use super::{of_order, save_change};
use crate::config::OptionalNotice;
use crate::domain::access::SubscriptionStatus;
use crate::domain::cadence::SCHEDULE_LEAD;
use crate::domain::incident::IncidentCause;
use crate::domain::notice::NoticeKind;
use crate::domain::order::{CARD_DELETED, DECLINED, GATEWAY_ERROR, NOT_CHARGED, OrderStatus};
use crate::domain::payment::GatewayApi;
use crate::steps::{LockedOrder, incidents, notices};
use crate::store::entities::{order, subscription};
use crate::store::{StoreError, Tx};

const A_DAY: TimeDelta = TimeDelta::days(1);
const AFTER_OUR_ERROR: TimeDelta = TimeDelta::hours(1);

pub(in crate::steps) async fn on_renewal_failed(
    tx: &mut Tx,
    locked: &LockedOrder,
) -> Result<(), StoreError> {
    let renewal = &locked.order;
    let mut subscription = of_order(tx, renewal).await?;
    let code = renewal.failure.as_ref().map_or("", |failure| &failure.code);
    let due_at = renewal.due_at.unwrap_or(tx.now);
    // The money may have come some other way than by its schedule, which would still be waiting.
    if renewal.by_schedule && renewal.status == OrderStatus::Refunding {
        align_schedule(tx, renewal);
    }
    let never_tried = renewal.status == OrderStatus::Refunding && tx.now < due_at - SCHEDULE_LEAD;
    if renewal.withdrawn || never_tried || subscription.renewal().next_due().is_none() {
        replan(tx, &mut subscription, Some(&renewal.id)).await?;
        return tx.update(&subscription).await;
    }

    let on_own_card = renewal.payment_method_id.as_ref() == Some(&subscription.payment_method_id);
    // Whatever became of the backup, the subscription's own card did say no.
    let backup_failed = subscription.on_backup && renewal.status == OrderStatus::Failed;
    let cards_fault = [DECLINED, CARD_DELETED].contains(&code) || backup_failed;
    subscription.on_backup =
        cards_fault && on_own_card && backup_card(tx, &subscription).await?.is_some();
    if !subscription.on_backup {
        subscription.extra_try_at = None;
    }
    let event = match code {
        _ if subscription.on_backup => "updated",
        _ if cards_fault && due_at < subscription.renewal().regular_due() => "updated",
        _ if cards_fault => count_failure(tx, &mut subscription, locked).await?,
        GATEWAY_ERROR | NOT_CHARGED if tx.now > subscription.current_period_end + A_DAY => {
            subscription.retry_at = Some(tx.now + A_DAY);
            report(
                tx,
                &subscription.id,
                renewal,
                "It is over a day late. It is tried again daily, and no retry is used up",
            )
            .await?;
            "updated"
        }
        GATEWAY_ERROR | NOT_CHARGED => {
            subscription.retry_at = Some(
                subscription
                    .renewal()
                    .regular_due()
                    .max(tx.now + AFTER_OUR_ERROR),
            );
            // One alert for a gateway's outage, not one for each subscriber.
            let api = renewal.gateway.map_or("", GatewayApi::as_str);
            report(
                tx,
                api,
                renewal,
                "It is tried again every hour, and no retry is \
                 used up. Other renewals may be affected",
            )
            .await?;
            "updated"
        }
        // Trying again would charge and refund the buyer in a loop, or undo what an operator did.
        _ => {
            subscription.status = SubscriptionStatus::PastDue;
            subscription.billing_stopped = true;
            report(
                tx,
                &subscription.id,
                renewal,
                "Its billing has stopped. Mend the cause and call its `pay` route, or cancel it",
            )
            .await?;
            "became_past_due"
        }
    };
    save_change(tx, &mut subscription, event, Some(&renewal.id)).await
}

/// Gives the event.
async fn count_failure(
    tx: &mut Tx,
    subscription: &mut subscription::Model,
    locked: &LockedOrder,
) -> Result<&'static str, StoreError> {
    let settings = Arc::clone(&tx.settings);
    let dunning = &settings.dunning;
    subscription.failures += 1;
    if i64::from(subscription.failures) > dunning.retries.into() {
        (subscription.status, subscription.retry_at) = (SubscriptionStatus::Failed, None);
        if settings
            .notices
            .optional
            .contains(&OptionalNotice::SubscriptionFailed)
        {
            notices::about(tx, locked, NoticeKind::SubscriptionFailed, tx.now).await?;
        }
        return Ok("failed");
    }
    // From the due time, so that retries keep their hour. After downtime they do not bunch up.
    let every = TimeDelta::hours(dunning.retry_every_hours.into());
    let usual = subscription.renewal().regular_due() + every;
    subscription.retry_at = Some(if usual > tx.now + every / 2 {
        usual
    } else {
        tx.now + every
    });
    for (failures, kind) in [
        (&dunning.alimtalk_on, NoticeKind::RenewalFailed),
        (&dunning.sms_on, NoticeKind::CheckCard),
    ] {
        if failures.contains(&subscription.failures) {
            notices::about(tx, locked, kind, tx.now).await?;
        }
    }
    let before = std::mem::replace(&mut subscription.status, SubscriptionStatus::PastDue);
    Ok(if before == SubscriptionStatus::PastDue {
        "retry_failed"
    } else {
        "became_past_due"
    })
}

async fn report(
    tx: &mut Tx,
    subject: &str,
    renewal: &order::Model,
    what_now: &str,
) -> Result<(), StoreError> {
    let summary = format!(
        "The renewal of {} for customer {} ({}) was not paid: {}. {what_now}.",
        renewal.subscription_id.as_deref().unwrap_or_default(),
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
        subject,
        Some(&renewal.id),
        &summary,
    )
    .await
}
