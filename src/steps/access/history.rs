//! Changes a grant's current values, and keeps each change. The caller writes the grant.

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::domain::calendar::Timestamp;
use crate::domain::grant_history::{Change, ChangeKind, History};
use crate::domain::usage::{Sold, Usage};
use crate::store::entities::grant_change::{ActiveModel, Column, Entity, Model};
use crate::store::entities::{grant, lesson_use};
use crate::store::{StoreError, Tx, queries};

fn line(
    tx: &Tx,
    grant: &grant::Model,
    kind: ChangeKind,
    amount: i32,
    reference: Option<&str>,
) -> ActiveModel {
    ActiveModel {
        grant_id: Set(grant.id.clone()),
        kind: Set(kind),
        amount: Set(amount),
        reference: Set(reference.map(str::to_owned)),
        at: Set(tx.now),
        actor: Set(tx.by()),
        ..Default::default()
    }
}

/// For a change that has no figure.
pub(super) async fn record(
    tx: &Tx,
    grant: &grant::Model,
    kind: ChangeKind,
) -> Result<(), StoreError> {
    tx.append(line(tx, grant, kind, 0, None)).await
}

/// Writes a grant that no processor planned, with what was used of it before we had it.
pub(crate) async fn insert_as_found(tx: &Tx, grant: &grant::Model) -> Result<(), StoreError> {
    tx.insert([grant.clone()]).await?;
    for (kind, amount) in [
        (ChangeKind::LessonsAdjusted, -grant.written_off),
        (ChangeKind::Progress, grant.progress),
    ] {
        if amount != 0 {
            tx.append(line(tx, grant, kind, amount, None)).await?;
        }
    }
    Ok(())
}

pub(crate) async fn change_lessons(
    tx: &Tx,
    ticket: &mut grant::Model,
    kind: ChangeKind,
    change: i32,
) -> Result<(), StoreError> {
    ticket.lessons_left += change;
    tx.append(line(tx, ticket, kind, change, None)).await
}

/// The same for one `lesson`, which is being taken or given back.
pub(super) async fn change_lesson(
    tx: &Tx,
    ticket: &mut grant::Model,
    lesson: &lesson_use::Model,
    change: i32,
) -> Result<(), StoreError> {
    let kind = if lesson.given_back {
        ChangeKind::LessonGivenBack
    } else {
        ChangeKind::LessonUsed
    };
    ticket.lessons_left += change;
    tx.append(ActiveModel {
        lesson_at: Set(lesson.lesson_at.filter(|&at| tx.now < at)),
        ..line(tx, ticket, kind, change, Some(&lesson.lesson_id))
    })
    .await
}

pub(crate) async fn set_progress(
    tx: &Tx,
    enrollment: &mut grant::Model,
    percent: u8,
) -> Result<(), StoreError> {
    enrollment.progress = percent.into();
    tx.append(line(
        tx,
        enrollment,
        ChangeKind::Progress,
        percent.into(),
        None,
    ))
    .await
}

/// Only [`ChangeKind::Rescheduled`] moves the end that a refund goes by. `cause_id` is the extension
/// or the hold whose days these are.
pub(super) async fn move_end(
    tx: &Tx,
    grant: &mut grant::Model,
    kind: ChangeKind,
    until: Timestamp,
    cause_id: Option<&str>,
) -> Result<(), StoreError> {
    let before = grant.valid_until.replace(until);
    grant.sold_until = match kind {
        ChangeKind::Rescheduled => grant
            .sold_until
            .zip(before)
            .map(|(sold, before)| sold + (until - before)),
        _ => grant.sold_until.or(before),
    };
    tx.append(ActiveModel {
        until_before: Set(before),
        until_after: Set(Some(until)),
        ..line(tx, grant, kind, 0, cause_id)
    })
    .await
}

/// Oldest first.
pub(crate) async fn of_grants<'a>(
    tx: &Tx,
    ids: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<Model>, StoreError> {
    Ok(Entity::find()
        .filter(Column::GrantId.is_in(ids))
        .order_by_asc(Column::Id)
        .all(tx.db())
        .await?)
}

/// A learner's `grants`, each with its history.
pub(crate) async fn usage(tx: &Tx, grants: &[grant::Model]) -> Result<Usage, StoreError> {
    let lines = of_grants(tx, grants.iter().map(|grant| &grant.id)).await?;
    let was_held = lines.iter().any(|line| line.kind.is_by_hold());
    let holds = match grants.first().filter(|_| was_held) {
        Some(grant) => queries::holds(tx.db(), &grant.learner_id).await?,
        None => Vec::new(),
    };
    let sold = |grant: &grant::Model| {
        let own = || lines.iter().filter(|line| line.grant_id == grant.id);
        let happened = own().filter(|line| line.lesson_at <= Some(tx.now));
        let changes = happened.map(|line| Change {
            kind: line.kind,
            amount: line.amount,
            at: line.lesson_at.unwrap_or(line.at),
        });
        let moved_by = (holds.iter())
            .filter(|hold| own().any(|line| line.reference.as_ref() == Some(&hold.id)));
        Sold {
            id: grant.id.clone(),
            kind: grant.kind,
            rests_on: grant.rests_on.clone(),
            valid_from: grant.valid_from,
            sold_until: grant.sold_end().or(grant.lesson_at),
            revoked_at: grant.revoked_at,
            created_at: grant.created_at,
            holds: moved_by.map(|hold| hold.span()).collect(),
            history: History {
                lessons_sold: grant.lessons_sold().into(),
                changes: changes.collect(),
            },
        }
    };
    let mut all: Vec<_> = grants.iter().map(sold).collect();
    all.sort_by_key(|grant| grant.created_at);
    Ok(Usage(all))
}
