//! Applies a processor's plan, and takes access back.

use chrono::TimeDelta;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde_json::json;

use super::{LockedOrder, incidents, orders, subscriptions};
use crate::domain::access::GrantKind;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::messages::{Count, Incident, Note, StatusReason};
use crate::domain::order::Change;
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::domain::refund::RefundStatus;
use crate::rules::grant::Grant;
use crate::store::entities::{grant, payment, refund};
use crate::store::resources::Entitlement;
use crate::store::{StoreError, Tx, queries};

/// Gives everything in `plan` and marks the order paid. `payment` is `None` for a free order.
pub(crate) async fn grant(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: Option<&payment::Model>,
    plan: Vec<Grant>,
) -> Result<(), StoreError> {
    // A deposit that comes again gets back the very grants that its reversal took.
    let returning = payment.is_some_and(|payment| payment.method == Method::VirtualAccount);
    let mut rows = if returning {
        of_order(tx, locked).await?
    } else {
        Vec::new()
    };
    rows.retain(|row| row.payment_id.as_ref() == payment.map(|payment| &payment.id));
    for row in &mut rows {
        row.revoked_at = None;
        tx.update(row).await?;
    }
    if rows.is_empty() {
        rows = create(tx, locked, payment, plan).await?;
    }
    for row in &rows {
        tx.emit(
            EventType::AccessGranted,
            &row.learner_id,
            Entitlement::new(row, tx.now),
        );
        let now = tx.now;
        move_extended(tx, row, |end, days| end.max(now) + days).await?;
    }
    let reason = StatusReason::Granted {
        grants: counted(&rows),
    };
    locked.order.paid_at = Some(payment.map_or(tx.now, |payment| payment.paid_at));
    if orders::advance(tx, locked, Change::Grant, reason).await? {
        Ok(())
    } else {
        Err(StoreError::Moved("order"))
    }
}

async fn create(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: Option<&payment::Model>,
    plan: Vec<Grant>,
) -> Result<Vec<grant::Model>, StoreError> {
    if let Some(ticket) = plan.iter().find(|grant| grant.period.is_some()) {
        subscriptions::start_period(tx, locked, ticket).await?;
    } else if locked.order.order_type == order_type::UPGRADE {
        subscriptions::upgrade(tx, locked).await?;
    }
    let mut rows: Vec<grant::Model> = Vec::with_capacity(plan.len());
    for grant in plan {
        let mut row = row(tx, locked, payment, grant)?;
        if row.kind == GrantKind::Ticket {
            let before = rows
                .iter()
                .rfind(|before| before.kind == row.kind && before.item == row.item);
            row.previous_id = row.previous_id.or_else(|| Some(before?.id.clone()));
        }
        rows.push(row);
    }
    tx.insert(rows.clone()).await?;
    Ok(rows)
}

/// If `row` is an extension, gives what it extends a `new_end` from the old one and its own days.
async fn move_extended(
    tx: &mut Tx,
    row: &grant::Model,
    new_end: impl FnOnce(Timestamp, TimeDelta) -> Timestamp,
) -> Result<(), StoreError> {
    let (GrantKind::Extension, Some(id), Some(until)) =
        (row.kind, &row.previous_id, row.valid_until)
    else {
        return Ok(());
    };
    let mut extended = grant::Entity::find_by_id(id)
        .one(tx.db())
        .await?
        .ok_or(StoreError::Missing("grant"))?;
    extended.valid_until = extended
        .valid_until
        .map(|end| new_end(end, until - row.valid_from));
    update(tx, &extended).await
}

/// Ends all access that the order gave. `note` says why, given what was ended.
pub(crate) async fn revoke_all(
    tx: &mut Tx,
    locked: &LockedOrder,
    note: impl FnOnce(Vec<Count>) -> Note,
) -> Result<(), StoreError> {
    revoke(tx, locked, in_force(tx, locked).await?, note).await
}

/// Keeps the access of these `items` from being used until `refund_id` has succeeded or failed.
pub(crate) async fn freeze(
    tx: &mut Tx,
    locked: &LockedOrder,
    items: &[i32],
    refund_id: &str,
) -> Result<(), StoreError> {
    let mut rows = in_force(tx, locked).await?;
    rows.retain(|row| row.item.is_some_and(|item| items.contains(&item)));
    set_frozen(tx, rows, Some(refund_id)).await
}

/// Ends what `refund` froze, or gives it back if the refund failed.
pub(super) async fn end_or_unfreeze(
    tx: &mut Tx,
    locked: &LockedOrder,
    refund: &refund::Model,
) -> Result<(), StoreError> {
    let mut rows = in_force(tx, locked).await?;
    rows.retain(|row| row.frozen_by.as_ref() == Some(&refund.id));
    match refund.status {
        RefundStatus::Succeeded => {
            revoke(tx, locked, rows, |grants| Note::RevokedByRefund {
                grants,
                refund_id: refund.id.clone(),
            })
            .await
        }
        _ => set_frozen(tx, rows, None).await,
    }
}

async fn set_frozen(
    tx: &mut Tx,
    rows: Vec<grant::Model>,
    refund_id: Option<&str>,
) -> Result<(), StoreError> {
    for mut row in rows {
        row.frozen_by = refund_id.map(str::to_owned);
        update(tx, &row).await?;
        move_extended(tx, &row, |end, days| {
            if refund_id.is_some() {
                end - days
            } else {
                end + days
            }
        })
        .await?;
        if let Some(id) = &row.subscription_id {
            let mut subscription = queries::subscription(tx.db(), id).await?;
            subscriptions::replan(tx, &mut subscription, None).await?;
            tx.update(&subscription).await?;
        }
    }
    Ok(())
}

pub(crate) async fn in_force(
    tx: &Tx,
    locked: &LockedOrder,
) -> Result<Vec<grant::Model>, StoreError> {
    let mut rows = of_order(tx, locked).await?;
    rows.retain(|row| row.revoked_at.is_none());
    Ok(rows)
}

async fn revoke(
    tx: &mut Tx,
    locked: &LockedOrder,
    mut rows: Vec<grant::Model>,
    note: impl FnOnce(Vec<Count>) -> Note,
) -> Result<(), StoreError> {
    for row in &mut rows {
        end(tx, row, Some(locked)).await?;
    }
    if !rows.is_empty() {
        tx.note(&locked.order.id, &note(counted(&rows)));
    }
    Ok(())
}

/// Revokes one grant, and ends what hangs on it. `locked` is its order, if it has one.
pub(crate) async fn end(
    tx: &mut Tx,
    row: &mut grant::Model,
    locked: Option<&LockedOrder>,
) -> Result<(), StoreError> {
    if row.frozen_by.take().is_none() {
        move_extended(tx, row, |end, days| end - days).await?;
    }
    row.revoked_at = Some(tx.now);
    tx.update(row).await?;
    tx.emit(
        EventType::AccessRevoked,
        &row.learner_id,
        Entitlement::new(row, tx.now),
    );
    report_orphans(tx, row).await?;
    match (row.subscription_id.as_ref().zip(row.period), locked) {
        (Some((id, period)), _) => subscriptions::end_with_period(tx, id, period).await,
        (None, Some(locked)) if locked.order.order_type == order_type::UPGRADE => {
            subscriptions::undo_upgrade(tx, locked).await
        }
        (None, _) => Ok(()),
    }
}

/// Writes a grant that has changed, and says so.
pub(crate) async fn update(tx: &mut Tx, row: &grant::Model) -> Result<(), StoreError> {
    tx.emit(
        EventType::AccessUpdated,
        &row.learner_id,
        Entitlement::new(row, tx.now),
    );
    tx.update(row).await
}

/// Once a grant is revoked, its extension buys nothing, and a package that was to follow it would
/// start after a gap.
async fn report_orphans(tx: &mut Tx, revoked: &grant::Model) -> Result<(), StoreError> {
    let is_orphan = |row: &grant::Model| {
        let follows = tx.now < row.valid_from && row.order_id != revoked.order_id;
        (row.kind == GrantKind::Extension || follows)
            && row.previous_id.as_ref() == Some(&revoked.id)
            && row.payment_id.is_some()
            && (row.revoked_at.is_none() && row.frozen_by.is_none())
            && row.valid_until.is_some_and(|end| tx.now < end)
    };
    let orphans: Vec<_> = queries::grants(tx.db(), &revoked.learner_id)
        .await?
        .into_iter()
        .filter(is_orphan)
        .collect();
    for orphan in orphans {
        incidents::open(
            tx,
            &orphan.id,
            orphan.order_id.as_ref(),
            Incident::AccessOrphaned {
                revoked_id: revoked.id.clone(),
            },
        )
        .await?;
    }
    Ok(())
}

pub(crate) async fn of_order(
    tx: &Tx,
    locked: &LockedOrder,
) -> Result<Vec<grant::Model>, StoreError> {
    let rows = grant::Entity::find().filter(grant::Column::OrderId.eq(&locked.order.id));
    Ok(rows
        .order_by_asc(grant::Column::ValidFrom)
        .all(tx.db())
        .await?)
}

fn row(
    tx: &Tx,
    locked: &LockedOrder,
    payment: Option<&payment::Model>,
    grant: Grant,
) -> Result<grant::Model, StoreError> {
    let item = locked
        .items
        .iter()
        .find(|item| item.position == grant.item)
        .ok_or(StoreError::Missing("order item"))?;
    let blank = grant::Model::new(
        grant.kind,
        &locked.order.learner_id,
        &item.product,
        tx.now,
        tx.by(),
    );
    Ok(grant::Model {
        order_id: Some(locked.order.id.clone()),
        item: Some(grant.item),
        payment_id: payment.map(|payment| payment.id.clone()),
        subscription_id: grant.period.and(locked.order.subscription_id.clone()),
        period: grant.period,
        previous_id: grant.previous_id,
        trial: grant.trial,

        level: grant.level,
        lesson_settings: grant.lesson_settings,
        lesson_at: grant.lesson_at,

        custom: grant
            .custom
            .map(|(name, data)| json!({ "name": name, "data": data })),
        valid_from: grant.valid_from.unwrap_or(tx.now),
        valid_until: grant.valid_until,
        ..blank.with_lessons(grant.lessons.unwrap_or(0), None)
    })
}

fn counted(rows: &[grant::Model]) -> Vec<Count> {
    Count::of(rows.iter().map(|row| row.kind))
}
