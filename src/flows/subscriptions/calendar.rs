//! What time alone does to a subscription: a pause ends, consent is asked for, a last period runs out.

use super::lock;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::day_of;
use crate::domain::event::EventType;
use crate::domain::notice::NoticeKind;
use crate::flows::{App, Error, Next};
use crate::steps::{notices, subscriptions};
use crate::store::entities::subscription;
use crate::store::{StoreError, Tx};

pub(crate) async fn apply_due_changes(app: &App, id: &str) -> Result<Next, Error> {
    let (mut tx, mut subscription) = lock(app, &Actor::System, id).await?;
    if subscription.billed_externally || subscription.status.has_ended() {
        return Ok(Next::Done);
    }
    subscriptions::refresh_if_stale(&mut tx, &mut subscription).await?;
    let (now, paused) = (tx.now, subscription.status == SubscriptionStatus::Paused);
    if paused && subscription.paused_until.is_some_and(|until| until <= now) {
        subscriptions::resume(&mut tx, &mut subscription).await?;
    }
    let unagreed = subscription.status != SubscriptionStatus::Paused
        && subscription.renewal().next_terms().is_none();
    let is_due = subscription.renews_at() <= now;
    if (subscription.cancel_at_period_end && subscription.current_period_end <= now)
        || (unagreed && is_due)
    {
        subscriptions::end(&mut tx, &mut subscription).await?;
    } else if subscription.billing_stopped
        && subscription.status == SubscriptionStatus::Active
        && is_due
    {
        subscription.status = SubscriptionStatus::PastDue;
        subscriptions::save_change(
            &mut tx,
            &mut subscription,
            EventType::SubscriptionBecamePastDue,
            None,
        )
        .await?;
    }
    remind(&mut tx, &mut subscription).await?;
    tx.commit().await?;
    Ok(subscriptions::wake_up_times(&subscription)
        .filter(|&at| now < at)
        .min()
        .map_or(Next::Done, Next::At))
}

/// The notice of a last free period also asks for consent, so it goes first and counts as a request.
async fn remind(tx: &mut Tx, subscription: &mut subscription::Model) -> Result<(), StoreError> {
    let (now, asked_before) = (tx.now, subscription.consent_asked);
    let notice = subscription.renewal().last_period_notice();
    if let Some(notice) = notice.filter(|notice| notice.at <= now && now < subscription.renews_at())
    {
        let occasion = format!("{}:{}", day_of(subscription.renews_at()), notice.amount);
        if notices::of_subscription(tx, subscription, notice.kind, &occasion, notice.amount).await?
            && notice.kind == NoticeKind::FreePeriodEnding
        {
            subscription.consent_asked = subscription.renewal().asked_after(now);
        }
    }
    let request = subscription.renewal().consent_request();
    if let Some(request) =
        request.filter(|request| request.at <= now && !subscription.cancel_at_period_end)
    {
        let occasion = format!("{}:{}", now.timestamp(), request.amount);
        notices::of_subscription(tx, subscription, request.kind, &occasion, request.amount).await?;
        subscription.consent_asked = subscription.renewal().asked_after(now);
    }
    if subscription.consent_asked != asked_before {
        tx.update(subscription).await?;
    }
    Ok(())
}
