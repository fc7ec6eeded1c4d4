//! Brings back a subscription whose every retry failed.

use super::plans::reserve_seat;
use super::{find, lock};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::event::EventType;
use crate::domain::messages::Failure;
use crate::flows::cards::{OfferedCard, check_tax, verify};
use crate::flows::{App, Error, catalog};
use crate::steps::{seats, subscriptions};
use crate::store::entities::subscription::Model;
use crate::store::queries;
use sea_orm::ConnectionTrait;

/// It is past due again, and `offered` is tried once. Safe to repeat.
pub(crate) async fn restart(
    app: &App,
    actor: &Actor,
    id: &str,
    offered: OfferedCard,
) -> Result<(), Error> {
    let known = find(app, id).await?;
    if !known.status.has_ended() {
        return Ok(());
    }
    check(app.store.reader(), &known).await?;
    let verified = verify(app, actor, &known.customer_id, offered, None).await?;
    let (mut tx, failed) = lock(app, actor, id).await?;
    if !failed.status.has_ended() {
        return Ok(());
    }
    check(tx.db(), &failed).await?;
    seats::lock(&tx, failed.products().map(|plan| &plan.id)).await?;
    for plan in failed.products() {
        reserve_seat(&tx, id, &catalog::product(&tx, &plan.id).await?).await?;
    }
    let mut card = verified.keep(app, &mut tx).await?;
    card.chosen_at = Some(tx.now);
    tx.update(&card).await?;
    check_tax(&tx, card.route.as_deref(), card.gateway, failed.products())?;
    // Its failures stay counted, so that one more ends it again.
    let mut restarted = Model {
        status: SubscriptionStatus::PastDue,
        payment_method_id: card.id,
        retry_at: Some(tx.now),
        extra_try_at: None,
        on_backup: false,
        ended_at: None,
        ..failed
    };
    subscriptions::save_change(
        &mut tx,
        &mut restarted,
        EventType::SubscriptionRestarted,
        None,
    )
    .await?;
    Ok(tx.commit().await?)
}

/// Gives the amount that a restart charges, or why there can be none.
pub(crate) async fn check(db: &impl ConnectionTrait, ended: &Model) -> Result<i64, Error> {
    let subject = ended.product.subject_or_id();
    let mut later = queries::subscriptions(db, &ended.learner_id).await?;
    later.retain(|other| {
        other.product.subject_or_id() == subject && ended.created_at < other.created_at
    });
    if later.iter().any(|other| !other.status.has_ended()) {
        let subject = subject.to_owned();
        return Err(Error::Conflict(Failure::SubscribedAlready { subject }));
    }
    // A later one may have paid for the days that this would buy.
    let renewal = ended.renewal();
    let can_return =
        ended.status == SubscriptionStatus::Failed && later.is_empty() && !renewal.is_stopped;
    let Some((plan, amount)) = renewal.next_terms().filter(|_| can_return) else {
        let status = ended.status;
        return Err(Error::Conflict(Failure::SubscriptionEnded { status }));
    };
    (queries::products(db, [&plan.id]).await?.iter()).try_for_each(catalog::check_on_sale)?;
    Ok(amount)
}
