//! What time alone does to a subscription: a pause ends, consent is asked for, a last period runs out.

use super::lock;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::day_of;
use crate::domain::event::EventType;
use crate::domain::notice::NoticeKind;
use crate::flows::{App, Error, Next};
use crate::steps::{notices, subscriptions};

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
    if let Some(amount) = subscription.renewal().consent_needed()
        && subscription.renewal().consent_opens_at() <= now
        && !subscription.cancel_at_period_end
    {
        // A package can put the period off for longer than a consent lasts.
        let put_off = subscription
            .waits_until
            .map(|end| format!(":{}", day_of(end)))
            .unwrap_or_default();
        let occasion = format!("{}:{amount}{put_off}", subscription.periods_paid);
        notices::of_subscription(
            &mut tx,
            &subscription,
            NoticeKind::ConsentNeeded,
            &occasion,
            amount,
        )
        .await?;
    }
    tx.commit().await?;
    Ok(subscriptions::wake_up_times(&subscription)
        .filter(|&at| now < at)
        .min()
        .map_or(Next::Done, Next::At))
}
