//! What time alone does to a subscription: a pause ends, consent is asked for, a last period runs out.

use super::lock;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::notice::NoticeKind;
use crate::flows::{App, Error, Next};
use crate::steps::{notices, subscriptions};

pub(crate) async fn apply_due_changes(app: &App, id: &str) -> Result<Next, Error> {
    let (mut tx, mut subscription) = lock(app, &Actor::System, id).await?;
    if subscription.billed_externally {
        return Ok(Next::Done);
    }
    let (now, paused) = (tx.now, subscription.status == SubscriptionStatus::Paused);
    if paused && subscription.paused_until.is_some_and(|until| until <= now) {
        subscriptions::resume(&mut tx, &mut subscription).await?;
    }
    let unagreed = subscription.status != SubscriptionStatus::Paused
        && subscription.renewal().next_terms().is_none();
    let runs_out =
        (subscription.cancel_at_period_end || unagreed) && !subscription.status.has_ended();
    if runs_out && subscription.current_period_end <= now {
        subscriptions::end(&mut tx, &mut subscription).await?;
    }
    if let Some(amount) = subscription.renewal().consent_needed()
        && subscription.renewal().consent_opens_at() <= now
        && !subscription.cancel_at_period_end
    {
        let occasion = format!("{}:{amount}", subscription.periods_paid);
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
