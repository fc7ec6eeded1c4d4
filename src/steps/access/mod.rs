//! Makes grants from a processor's plan, changes them, and takes them back.

pub(crate) mod carry_over;
mod days;
mod ending;
pub(crate) mod history;
pub(crate) mod holds;
pub(crate) mod lessons;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde_json::json;

pub(crate) use self::days::{add_free_days, reschedule};
pub(super) use self::ending::end_or_unfreeze;
pub(crate) use self::ending::{end, freeze, revoke_all, revoke_items};
use super::{LockedOrder, orders, subscriptions};
use crate::domain::access::GrantKind;
use crate::domain::event::EventType;
use crate::domain::grant_history::ChangeKind;
use crate::domain::messages::{Count, StatusReason};
use crate::domain::order::Change;
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::rules::grant::Grant;
use crate::store::entities::{grant, payment};
use crate::store::job::Job;
use crate::store::resources::Entitlement;
use crate::store::{StoreError, Tx, queries};

/// The `cancel_reason` of a subscription that a package has replaced.
const REPLACED: &str = "replaced_by_package";

/// Gives everything in `plan` and marks the order paid. `payment` is `None` for a free order.
pub(crate) async fn grant(
    tx: &mut Tx,
    locked: &mut LockedOrder,
    payment: Option<&payment::Model>,
    plan: Vec<Grant>,
) -> Result<(), StoreError> {
    let delayed = plan.iter().find_map(|grant| grant.delays.clone());
    let mut rows = match payment.filter(|payment| payment.method == Method::VirtualAccount) {
        Some(deposit) => restore(tx, locked, deposit, &plan).await?,
        None => Vec::new(),
    };
    if rows.is_empty() {
        rows = create(tx, locked, payment, plan).await?;
    }
    if let Some(id) = &locked.order.replaces_subscription {
        let mut replaced = queries::subscription(tx.db(), id).await?;
        subscriptions::cancel_now(tx, &mut replaced, Some(REPLACED)).await?;
    }
    locked.order.paid_at = Some(payment.map_or(tx.now, |payment| payment.paid_at));
    holds::move_new(tx, locked, &mut rows).await?;
    for row in &rows {
        tx.emit(
            EventType::AccessGranted,
            &row.learner_id,
            Entitlement::new(row, tx.now),
        );
        days::add_extension(tx, row).await?;
    }
    if let Some(id) = delayed {
        let mut subscription = queries::subscription(tx.db(), &id).await?;
        subscriptions::refresh(tx, &mut subscription).await?;
    }
    if rows.iter().any(|row| row.is_queued() || row.is_upgrade()) {
        follow_changes(tx, &locked.order.learner_id).await?;
    }
    let reason = StatusReason::Granted {
        grants: counted(&rows),
    };
    if orders::advance(tx, locked, Change::Grant, reason).await? {
        Ok(())
    } else {
        Err(StoreError::Moved("order"))
    }
}

/// A deposit that comes again gets back the very grants that its reversal took. If their days have
/// been sold meanwhile, or a hold had moved them, they take those of `plan`.
async fn restore(
    tx: &mut Tx,
    locked: &LockedOrder,
    deposit: &payment::Model,
    plan: &[Grant],
) -> Result<Vec<grant::Model>, StoreError> {
    let owned = queries::grants(tx.db(), &locked.order.learner_id).await?;
    let (mut rows, others): (Vec<_>, Vec<_>) = owned
        .into_iter()
        .partition(|row| row.payment_id.as_ref() == Some(&deposit.id));
    let is_resold = |row: &grant::Model| {
        others.iter().any(|other| {
            other.revoked_at.is_none()
                && (other.package || other.period.is_some())
                && other.subject == row.subject
                && other.shares_days_with(row)
        })
    };
    let lines = history::of_grants(tx, rows.iter().map(|row| &row.id)).await?;
    let must_move = lines.iter().any(|line| line.kind.is_by_hold())
        || rows
            .iter()
            .any(|row| row.kind == GrantKind::Extension || (row.package && is_resold(row)));
    for (at, row) in rows.iter_mut().enumerate() {
        row.revoked_at = None;
        history::record(tx, row, ChangeKind::Restored).await?;
        if let Some((from, until)) = plan
            .get(at)
            .filter(|_| must_move)
            .and_then(|planned| planned.valid_from.zip(planned.valid_until))
        {
            history::move_end(tx, row, ChangeKind::Rescheduled, until, None).await?;
            (row.valid_from, row.sold_until) = (from, None);
        }
        tx.update(row).await?;
    }
    Ok(rows)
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

/// Writes a grant that has changed, and says so.
pub(crate) async fn update(tx: &mut Tx, row: &grant::Model) -> Result<(), StoreError> {
    tx.emit(
        EventType::AccessUpdated,
        &row.learner_id,
        Entitlement::new(row, tx.now),
    );
    tx.update(row).await
}

/// Cancels the bookings that a change to the learner's access has left uncovered, and carries over
/// what is due. It reads and writes their grants, so any copy of one is out of date afterwards.
pub(crate) async fn follow_changes(tx: &mut Tx, learner_id: &str) -> Result<(), StoreError> {
    let mut grants = queries::grants(tx.db(), learner_id).await?;
    lessons::cancel_uncovered(tx, learner_id, &mut grants).await?;
    if let Some(at) = carry_over::apply(tx, grants).await? {
        let learner_id = learner_id.to_owned();
        tx.enqueue(Job::CarryOver { learner_id }, at);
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

pub(crate) async fn in_force(
    tx: &Tx,
    locked: &LockedOrder,
) -> Result<Vec<grant::Model>, StoreError> {
    let mut rows = of_order(tx, locked).await?;
    rows.retain(|row| row.revoked_at.is_none());
    Ok(rows)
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
        // A free trial cannot be made to last longer by the learner.
        hold_days: if grant.trial { 0 } else { blank.hold_days },
        order_id: Some(locked.order.id.clone()),
        item: Some(grant.item),
        payment_id: payment.map(|payment| payment.id.clone()),
        subscription_id: locked.order.subscription_id.clone(),
        period: grant.period.map(|(number, _)| number),
        previous_id: grant.previous_id,
        rests_on: grant.rests_on,
        trial: grant.trial,
        package: grant.package,
        pack: grant.pack,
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
