//! Keeps the record that a month's subscription report is added up from.

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::terms_of_period;
use crate::domain::access::SubscriptionStatus;
use crate::domain::event::EventType;
use crate::domain::mrr::{Movement, monthly_value};
use crate::store::entities::subscription;
use crate::store::entities::subscription_movement::{ActiveModel, Column, Entity};
use crate::store::{StoreError, Tx, queries};

/// For a change that is about to be saved as `event`. The caller writes `subscription` afterwards.
pub(super) async fn follow(
    tx: &Tx,
    subscription: &mut subscription::Model,
    event: EventType,
) -> Result<(), StoreError> {
    let (status, period, before) = (
        subscription.status,
        subscription.periods_paid,
        subscription.mrr,
    );
    let is_ending = status.has_ended()
        && subscription.ended_at.is_none()
        && event != EventType::SubscriptionImported;
    let counted = match (event, period) {
        (_, 0) if is_ending => Some(Movement::TrialLapsed),
        (EventType::SubscriptionStarted, 0) => Some(Movement::TrialStarted),
        (EventType::SubscriptionRenewed, 1) => Some(Movement::TrialConverted),
        _ => None,
    };
    if let Some(kind) = counted {
        record(tx, subscription, kind, 0).await?;
    }

    let price = match period {
        0 => 0,
        _ => terms_of_period(tx, subscription)
            .await?
            .price_of(&subscription.product, period),
    };
    // An import may be past due from its first moment.
    let is_found_overdue =
        event == EventType::SubscriptionImported && status == SubscriptionStatus::PastDue;
    let valued_as = if is_found_overdue {
        SubscriptionStatus::Active
    } else {
        status
    };
    subscription.mrr = monthly_value(
        valued_as,
        before,
        price,
        subscription.product.interval_months,
    );
    let kind = match subscription.mrr - before {
        0 if !is_ending => return Ok(()),
        ..=0 => Movement::down(status),
        _ if before > 0 => Movement::Upgraded,
        _ => Movement::up_from_nothing(last_in_subject(tx, subscription).await?),
    };
    record(tx, subscription, kind, subscription.mrr - before).await
}

pub(super) async fn record(
    tx: &Tx,
    subscription: &subscription::Model,
    kind: Movement,
    amount: i64,
) -> Result<(), StoreError> {
    tx.append(ActiveModel {
        subscription_id: Set(subscription.id.clone()),
        kind: Set(kind),
        currency: Set(subscription.product.currency),
        amount: Set(amount),
        at: Set(tx.now),
        ..Default::default()
    })
    .await
}

/// What last moved the MRR of this subscription, or of the learner's earlier ones to its subject.
async fn last_in_subject(
    tx: &Tx,
    subscription: &subscription::Model,
) -> Result<Option<Movement>, StoreError> {
    let mut theirs = queries::subscriptions(tx.db(), &subscription.learner_id).await?;
    theirs.retain(|other| {
        other.has_paid && other.product.subject_or_id() == subscription.product.subject_or_id()
    });
    if theirs.is_empty() {
        return Ok(None);
    }
    let moved = Entity::find()
        .filter(Column::SubscriptionId.is_in(theirs.iter().map(|other| &other.id)))
        .filter(Column::Kind.is_in(Movement::OF_MRR));
    Ok(moved
        .order_by_desc(Column::Id)
        .one(tx.db())
        .await?
        .map(|row| row.kind))
}
