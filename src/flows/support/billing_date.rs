//! Moves a subscription's next charge, and with it the billing day.

use chrono::TimeDelta;

use super::Case;
use crate::domain::access::{GrantKind, SubscriptionStatus};
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::messages::{Complaint, SupportAction};
use crate::flows::subscriptions::{check_not_charging, lock_billed};
use crate::flows::{App, Error};
use crate::steps::support::Action;
use crate::steps::{access, subscriptions};
use crate::store::entities::{grant, subscription};
use crate::store::{Tx, queries};

const MAX_AHEAD: TimeDelta = TimeDelta::days(366);

/// Safe to repeat. The days up to a later date are free. An earlier one takes such days back, and
/// never days that were paid for: the next ticket starts when those end.
pub(crate) async fn move_to(
    app: &App,
    case: &Case<'_>,
    id: &str,
    at: Timestamp,
) -> Result<(), Error> {
    let (mut tx, mut subscription) = lock_billed(app, case.actor, id).await?;
    let before = subscription.renews_at();
    if at == before {
        return Ok(());
    }
    if at <= tx.now.max(subscription.current_period_start) || at > before.max(tx.now) + MAX_AHEAD {
        return Err(Error::invalid("at", Complaint::NotABillingDate));
    }
    if let Some(time) = subscription.waits_until.filter(|&end| at < end) {
        return Err(Error::invalid("at", Complaint::NotAfter { time }));
    }
    check_not_charging(&tx, id).await?;
    move_tickets(&mut tx, &subscription, at).await?;
    access::follow_changes(&mut tx, &subscription.learner_id).await?;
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

/// Makes the access that lasts until the billing date last until `at`.
async fn move_tickets(
    tx: &mut Tx,
    subscription: &subscription::Model,
    at: Timestamp,
) -> Result<(), Error> {
    let grants = queries::grants(tx.db(), &subscription.learner_id).await?;
    let before = subscription.renews_at();
    let is_last_of_package = |ticket: &&grant::Model| {
        ticket.package
            && ticket.revoked_at.is_none()
            && ticket.subject == subscription.product.subject_or_id()
            && ticket.valid_until >= Some(before)
    };
    let tickets = match grants
        .iter()
        .rfind(is_last_of_package)
        .filter(|ticket| ticket.valid_from < before)
    {
        Some(last) => vec![last],
        None => subscription.current_tickets(&grants),
    };
    for ticket in tickets {
        let is_extended = grants.iter().any(|other| {
            other.kind == GrantKind::Extension
                && other.revoked_at.is_none()
                && other.rests_on.as_ref() == Some(&ticket.id)
        });
        let until = ticket.sold_end().map_or(at, |sold| sold.max(at));
        let takes_back = ticket.valid_until == Some(before) && until < before && !is_extended;
        if ticket.valid_until < Some(until) || takes_back {
            access::add_free_days(tx, &mut ticket.clone(), until).await?;
        }
    }
    Ok(())
}
